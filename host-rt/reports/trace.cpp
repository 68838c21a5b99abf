#include "host-rt/reports/trace.h"

#include <unistd.h>

#include <cerrno>
#include <charconv>

namespace hostrpc {
namespace {

void append_number(std::string &text, uint64_t number) {
  char digits[20];
  text.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
}

// The digits are written by hand, since printf's decimal point is the locale's.
void append_microseconds(std::string &text, std::chrono::nanoseconds time) {
  append_number(text, time.count() / 1000);
  const size_t point = text.size();
  append_number(text, 1000 + time.count() % 1000);
  text[point] = '.';
}

void append_index(std::string &text, const char *key, const uint32_t (&index)[3]) {
  text += key;
  for (const uint32_t part : index) {
    append_number(text, part);
    text += ',';
  }
  text.back() = ']';
}

}  // namespace

Trace::Trace(const std::string &file_name)
    : process_("\"pid\":" + std::to_string(getpid())), file_(file_name) {
  text_ = R"({"displayTimeUnit":"ns","traceEvents":[)"
          "\n"
          R"({"name":"process_name","ph":"M",)" +
          process_ + R"(,"args":{"name":)" + json_string(program_invocation_short_name) + "}}";
  save();
}

const std::string &Trace::label_for(const CallSite &site, int device) {
  const std::lock_guard lock(mutex_);
  return *labels_
              .insert(R"(,"name":)" + json_string(site.function) + R"(,"cat":"hostrpc",)" +
                      process_ + R"(,"args":{"location":)" + json_string(site.location) +
                      R"(,"device":)" + std::to_string(device))
              .first;
}

void Trace::begin(Event &event) {
  static thread_local const pid_t thread = gettid();
  event.thread = thread;
  const std::lock_guard lock(mutex_);
  unfinished_.push_back(&event);
}

void Trace::end(const Event &event, Clock::time_point now) {
  constexpr size_t kMostUnsavedBytes = 256 << 10;
  const std::lock_guard lock(mutex_);
  std::erase(unfinished_, &event);
  append(event, now, true);
  if (text_.size() < kMostUnsavedBytes) return;
  file_.append(text_);
  text_.clear();
}

void Trace::append(const Event &event, Clock::time_point end, bool has_returned) {
  if (named_threads_.insert(event.thread).second) {
    text_ +=
        ",\n"
        R"({"name":"thread_name","ph":"M",)" +
        process_ + R"(,"tid":)" + std::to_string(event.thread) +
        R"(,"args":{"name":"host calls"}})";
  }
  text_ +=
      ",\n"
      R"({"ph":"X","ts":)";
  append_microseconds(text_, event.start - start_);
  text_ += R"(,"dur":)";
  append_microseconds(text_, end - event.start);
  text_ += R"(,"tid":)";
  append_number(text_, event.thread);
  text_ += *event.label;
  append_index(text_, R"(,"block":[)", event.origin->block);
  append_index(text_, R"(,"thread":[)", event.origin->thread);
  text_ += has_returned ? "}}" : R"(,"returned":false}})";
}

void Trace::save() {
  const std::lock_guard lock(mutex_);
  if (!text_.empty()) file_.append(text_);
  text_.clear();
}

void Trace::finish() {
  // A signal may have come while this very thread held the lock.
  const std::unique_lock lock(mutex_, std::chrono::seconds(10));
  if (!lock) return;
  for (const Event *event : unfinished_) append(*event, Clock::now(), false);
  file_.append(text_);
  file_.close();
}

}  // namespace hostrpc
