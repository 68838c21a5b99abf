// OpenMP's environment variables. Their words may be in either case, and have spaces around them.
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host-rt/program/launcher.h"

namespace hostrpc::program {
namespace {

class Setting {
 public:
  Setting(const char *name, const char *allowed)
      : name_(name), allowed_(allowed), text_(getenv(name)), rest_(text_ != nullptr ? text_ : "") {
    skip_spaces();
  }

  bool is_given() const { return *rest_ != 0; }

  bool take(const char *word) {
    if (strncasecmp(rest_, word, strlen(word)) != 0) return false;
    rest_ += strlen(word);
    skip_spaces();
    return true;
  }

  long long take_number(long long least, long long most) {
    char *end = nullptr;
    const long long number = strtoll(rest_, &end, 10);
    if (end == rest_ || number < least || number > most) refuse();
    rest_ = end;
    skip_spaces();
    return number;
  }

  int take_count() { return static_cast<int>(take_number(1, INT_MAX)); }

  void end() const {
    if (is_given()) refuse();
  }

  [[noreturn]] void refuse() const {
    __hostrpc_fail(Message("%s must be %s, not '%.100s'", name_, allowed_, text_).text);
  }

 private:
  void skip_spaces() {
    while (isspace(static_cast<unsigned char>(*rest_)) != 0) ++rest_;
  }

  const char *name_;
  const char *allowed_;
  const char *text_;
  const char *rest_;
};

// The later numbers are for nested regions, which have one thread.
int read_threads() {
  Setting setting("OMP_NUM_THREADS", "a positive number, or a list of them");
  if (!setting.is_given()) return 0;
  const int threads = setting.take_count();
  while (setting.take(",")) setting.take_count();
  setting.end();
  return threads;
}

int read_number(const char *name, const char *allowed, int least) {
  Setting setting(name, allowed);
  const auto number = setting.is_given() ? setting.take_number(least, INT_MAX) : INT_MAX;
  setting.end();
  return static_cast<int>(number);
}

bool read_dynamic() {
  Setting setting("OMP_DYNAMIC", "true or false");
  const bool is_dynamic = setting.take("true") || setting.take("1");
  if (!is_dynamic && !setting.take("false")) setting.take("0");
  setting.end();
  return is_dynamic;
}

void read_schedule(Controls &controls) {
  Setting setting("OMP_SCHEDULE",
                  "static, dynamic, guided or auto, perhaps with a comma and a chunk");
  controls.schedule = static_cast<uint32_t>(Schedule::kStatic);
  controls.chunk = 1;
  if (!setting.is_given()) return;
  const bool is_monotonic = setting.take("monotonic");
  if ((is_monotonic || setting.take("nonmonotonic")) && !setting.take(":")) setting.refuse();
  const Schedule schedule = setting.take("static")    ? Schedule::kStatic
                            : setting.take("dynamic") ? Schedule::kDynamic
                            : setting.take("guided")  ? Schedule::kGuided
                                                      : Schedule::kAuto;
  if (schedule == Schedule::kAuto && !setting.take("auto")) setting.refuse();
  controls.schedule = static_cast<uint32_t>(schedule) | (is_monotonic ? kMonotonic : 0);
  controls.chunk = setting.take(",") ? setting.take_count() : 0;
  setting.end();
}

size_t read_stack_bytes() {
  Setting setting("OMP_STACKSIZE", "a positive number, perhaps followed by B, K, M or G");
  if (!setting.is_given()) return 0;
  constexpr size_t kMost = size_t{1} << 44;
  const size_t number = setting.take_number(1, kMost);
  const unsigned shift = setting.take("B")   ? 0
                         : setting.take("M") ? 20
                         : setting.take("G") ? 30
                                             : 10;
  if (shift == 10) setting.take("K");
  if (shift != 0) setting.take("B");
  setting.end();
  if (number > kMost >> shift) setting.refuse();
  return whole_pages(number << shift);
}

}  // namespace

size_t read_openmp_settings(Threads &threads) {
  threads.limit = read_number("OMP_THREAD_LIMIT", "a positive number", 1);
  threads.controls.threads = read_threads();
  threads.controls.is_dynamic = read_dynamic();
  threads.controls.allows_teams =
      read_number("OMP_MAX_ACTIVE_LEVELS", "a number from 0 up", 0) != 0;
  read_schedule(threads.controls);
  return read_stack_bytes();
}

}  // namespace hostrpc::program
