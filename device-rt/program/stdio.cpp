// The stream functions that work within a window.
#include <errno.h>
#include <string.h>
#include <sys/types.h>

#include "device-rt/program/windows.h"

using namespace hostrpc::program;

namespace {

// From here on, a window would only add a copy.
constexpr size_t kDirectBytes = 4096;

bool has_memstreams;

[[gnu::noinline]] int get_slowly(FILE *stream) {
  Window *window = input_window(stream);
  return window != nullptr ? static_cast<unsigned char>(*window->next++) : EOF;
}

[[gnu::noinline]] int put_slowly(unsigned char c, FILE *stream) {
  return write_through_window(stream, &c, 1) == 1 ? c : EOF;
}

// Up to and including `last`.
size_t length_up_to(const Window &window, int last, size_t most) {
  const size_t limit = window.input_left() < most ? window.input_left() : most;
  for (size_t at = 0; at < limit; ++at) {
    if (window.next[at] == static_cast<char>(last)) return at + 1;
  }
  return limit;
}

void take(Window &window, char *to, size_t size) {
  __builtin_memcpy(to, window.next, size);
  window.next += size;
}

[[gnu::always_inline]] inline int ask_once(FILE *stream, int Window::*answer, int (*ask)(FILE *)) {
  const LibraryLock lock(stream);
  Window *window = find_window(stream);
  if (window == nullptr) return ask(stream);
  if (window->*answer == Window::kNotAsked) window->*answer = ask(stream);
  return window->*answer;
}

// As glibc grows it, since the caller can see the capacity.
bool reserve(char **line, size_t *capacity, size_t needed) {
  if (needed <= *capacity) return true;
  if (needed < 2 * *capacity) needed = 2 * *capacity;
  auto *larger = static_cast<char *>(HOSTRPC_C(realloc)(*line, needed));
  if (larger == nullptr) return false;
  *line = larger;
  *capacity = needed;
  return true;
}

}  // namespace

extern "C" {

[[gnu::always_inline]] int HOSTRPC_C(getc)(FILE *stream) {
  const LibraryLock lock(stream);
  Window &window = *last_input;
  if (window.stream == stream && window.next < window.input_end) [[likely]]
    return static_cast<unsigned char>(*window.next++);
  return get_slowly(stream);
}

[[gnu::always_inline]] int HOSTRPC_C(putc)(int given, FILE *stream) {
  const LibraryLock lock(stream);
  const auto c = static_cast<unsigned char>(given);
  Window &window = *last_output;
  if (window.stream != stream || window.next >= window.output_end || c == window.flusher)
      [[unlikely]]
    return put_slowly(c, stream);
  *window.next++ = static_cast<char>(c);
  return c;
}

int HOSTRPC_C(fgetc)(FILE *stream) { return HOSTRPC_C(getc)(stream); }
int HOSTRPC_C(getchar)() { return HOSTRPC_C(getc)(HOSTRPC_C(stdin)); }
int HOSTRPC_C(fputc)(int c, FILE *stream) { return HOSTRPC_C(putc)(c, stream); }
int HOSTRPC_C(putchar)(int c) { return HOSTRPC_C(putc)(c, HOSTRPC_C(stdout)); }

int HOSTRPC_C(ungetc)(int c, FILE *stream) {
  const LibraryLock lock(stream);
  if (c == EOF) return EOF;
  Window *window = find_window(stream);
  if (window == nullptr || window->input_end == nullptr || window->next == window->bytes ||
      window->next[-1] != static_cast<char>(c)) {
    return ungetc(c, stream);
  }
  return static_cast<unsigned char>(*--window->next);
}

int HOSTRPC_C(feof)(FILE *stream) {
  return ask_once(stream, &Window::has_ended, __hostrpc_host_feof);
}

int HOSTRPC_C(ferror)(FILE *stream) {
  return ask_once(stream, &Window::has_failed, __hostrpc_host_ferror);
}

char *HOSTRPC_C(fgets)(char *line, int size, FILE *stream) {
  const LibraryLock lock(stream);
  if (size <= 0) return nullptr;
  size_t length = 0;
  for (const size_t most = size - 1; length < most && (length == 0 || line[length - 1] != '\n');) {
    Window *window = input_window(stream);
    if (window == nullptr) {
      if (length == 0 || (feof(stream) == 0 && errno != EAGAIN)) return nullptr;
      break;
    }
    const size_t piece = length_up_to(*window, '\n', most - length);
    take(*window, line + length, piece);
    length += piece;
  }
  line[length] = 0;
  return line;
}

ssize_t HOSTRPC_C(getdelim)(char **line, size_t *capacity, int last, FILE *stream) {
  const LibraryLock lock(stream);
  constexpr size_t kFirstCapacity = 120;
  if (line == nullptr || capacity == nullptr) {
    errno = EINVAL;
    return -1;
  }
  if (HOSTRPC_C(ferror)(stream) != 0) return -1;
  if (*line == nullptr || *capacity == 0) {
    *capacity = kFirstCapacity;
    *line = static_cast<char *>(HOSTRPC_C(malloc)(kFirstCapacity));
    if (*line == nullptr) return -1;
  }
  size_t length = 0;
  while (length == 0 || (*line)[length - 1] != static_cast<char>(last)) {
    Window *window = input_window(stream);
    if (window == nullptr) break;
    const size_t piece = length_up_to(*window, last, SIZE_MAX);
    if (!reserve(line, capacity, length + piece + 1)) return -1;
    take(*window, *line + length, piece);
    length += piece;
  }
  if (length == 0) return -1;
  (*line)[length] = 0;
  return static_cast<ssize_t>(length);
}

ssize_t HOSTRPC_C(getline)(char **line, size_t *capacity, FILE *stream) {
  return HOSTRPC_C(getdelim)(line, capacity, '\n', stream);
}

size_t HOSTRPC_C(fread)(char *items, size_t size, size_t count, FILE *stream) {
  const LibraryLock lock(stream);
  const size_t wanted = size * count;
  if (wanted == 0) return 0;
  if (wanted >= kDirectBytes) return fread(items, 1, wanted, stream) / size;
  for (size_t done = 0; done < wanted;) {
    Window *window = input_window(stream);
    if (window == nullptr) return done / size;
    const size_t piece =
        window->input_left() < wanted - done ? window->input_left() : wanted - done;
    take(*window, items + done, piece);
    done += piece;
  }
  return count;
}

size_t HOSTRPC_C(fwrite)(const void *items, size_t size, size_t count, FILE *stream) {
  return size * count != 0 ? write_through_window(stream, items, size * count) / size : 0;
}

int HOSTRPC_C(fputs)(const char *text, FILE *stream) {
  const size_t length = strlen(text);
  return write_through_window(stream, text, length) == length ? 1 : EOF;
}

int HOSTRPC_C(puts)(const char *text) {
  const LibraryLock lock(HOSTRPC_C(stdout));
  const Window *window = find_window(HOSTRPC_C(stdout));
  // The line would take two calls to a terminal.
  if (window != nullptr && window->flusher != EOF) return puts(text);
  const size_t length = strlen(text);
  const bool is_written = write_through_window(HOSTRPC_C(stdout), text, length) == length &&
                          HOSTRPC_C(putchar)('\n') != EOF;
  return is_written ? static_cast<int>(length + 1) : EOF;
}

FILE *HOSTRPC_C(open_memstream)(char **buffer, size_t *size) {
  const LibraryLock lock;
  has_memstreams = true;
  return __hostrpc_host_open_heap_stream(buffer, size);
}

int HOSTRPC_C(fflush)(FILE *stream) {
  const LibraryLock lock(stream);
  const int result = fflush(stream);
  if (!has_memstreams) return result;
  __hostrpc_host_publish_heap_stream(stream, false);
  has_published_text = true;
  return result;
}

int HOSTRPC_C(fclose)(FILE *stream) {
  const LibraryLock lock(stream);
  const int result = fclose(stream);
  if (has_memstreams) __hostrpc_host_publish_heap_stream(stream, true);
  return result;
}
}
