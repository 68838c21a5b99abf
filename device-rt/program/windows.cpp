#include "device-rt/program/windows.h"

#include <string.h>

namespace hostrpc::program {
namespace {

constexpr unsigned kWindows = 32;
// Another call may soon end a loan, and what is left has then been copied for nothing.
constexpr size_t kFirstInputBytes = 256;

Window windows[kWindows];
alignas(16) char storage[kWindows][Window::kBytes];
unsigned num_touched;  // The windows from here on are not in use.
unsigned next_victim;

// The host has taken a loan's first character itself, so reading only that needs no second call.
long input_used(const Window &window) { return window.next - window.bytes - 1; }

void give_back(Window &window) {
  if (window.output_end != nullptr && window.next != window.bytes)
    __hostrpc_host_return_output(window.stream, window.bytes, window.next - window.bytes);
  if (window.input_end != nullptr && input_used(window) != 0)
    __hostrpc_host_return_input(window.stream, input_used(window));
  window = {};
}

// The C library flushes such a stream when it has to wait for input.
bool is_line_buffered(const Window &window) {
  return window.output_end != nullptr && window.flusher != EOF;
}

Window &unused_window() {
  if (Window *window = find_window(nullptr)) return *window;
  if (num_touched < kWindows) return windows[num_touched++];
  Window &victim = windows[next_victim++ % kWindows];
  give_back(victim);
  return victim;
}

// Leaves the stream's window as it is if it goes the right way.
Window &window_for(FILE *stream, bool is_input) {
  Window *window = find_window(stream);
  if (window != nullptr && (window->input_end != nullptr) == is_input) return *window;
  if (window == nullptr) return unused_window();
  give_back(*window);
  return *window;
}

void take_back_text(FILE *stream) {
  if (has_published_text) has_published_text = __hostrpc_host_take_back_heap_stream(stream);
}

char *storage_of(const Window &window) { return storage[&window - windows]; }

void start_loan(Window &window, FILE *stream) {
  char *bytes = storage_of(window);
  window = {stream, bytes, nullptr, nullptr, EOF, Window::kNotAsked, Window::kNotAsked, bytes};
}

}  // namespace

bool has_published_text;
Window *last_input = windows;
Window *last_output = windows;

Window *find_window(FILE *stream) {
  for (unsigned i = 0; i < num_touched; ++i) {
    if (windows[i].stream == stream) return &windows[i];
  }
  return nullptr;
}

[[gnu::noinline]] Window *input_window(FILE *stream) {
  Window &window = *(last_input = &window_for(stream, true));
  if (window.input_left() != 0) return &window;
  for (unsigned i = 0; i < num_touched; ++i) {
    if (is_line_buffered(windows[i])) give_back(windows[i]);
  }
  const bool is_new = window.stream == nullptr;
  const long used = is_new ? 0 : input_used(window);
  window = {};  // A signal's handler may use it during the call, and then gives it back.
  const size_t count = __hostrpc_host_borrow_input(stream, used, storage_of(window),
                                                   is_new ? kFirstInputBytes : Window::kBytes);
  if (count == 0) return nullptr;
  start_loan(window, stream);
  window.input_end = window.bytes + count;
  return &window;
}

[[gnu::noinline]] size_t write_through_window(FILE *stream, const void *bytes, size_t size) {
  const LibraryLock lock(stream);
  if (size == 0) return 0;
  Window &window = *(last_output = &window_for(stream, false));
  if (size <= window.room() &&
      (window.flusher == EOF || memchr(bytes, window.flusher, size) == nullptr)) {
    memcpy(window.next, bytes, size);
    window.next += size;
    return size;
  }
  take_back_text(stream);
  const long answer =
      __hostrpc_host_borrow_output(stream, window.bytes, window.next - window.bytes, bytes, size);
  if (answer < 0) {
    window = {};
  } else {
    const size_t room = answer / 2;
    start_loan(window, stream);
    window.output_end = window.bytes + (room < Window::kBytes ? room : Window::kBytes);
    window.flusher = answer % 2 != 0 ? '\n' : EOF;
  }
  __hostrpc_take_signals();
  return answer < 0 ? -1 - answer : size;
}

}  // namespace hostrpc::program

[[gnu::noinline]] void __hostrpc_settle(FILE *stream) {
  using namespace hostrpc::program;
  take_back_text(stream);
  for (unsigned i = 0; i < num_touched; ++i) {
    Window &window = windows[i];
    if (window.stream == nullptr) continue;
    if (stream == nullptr || window.stream == stream || is_line_buffered(window)) give_back(window);
  }
}
