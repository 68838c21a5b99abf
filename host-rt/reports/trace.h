// Writes an event for each call, in Chrome's trace format.
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/wire.h>

#include <chrono>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "host-rt/reports/trace_file.h"

namespace hostrpc {

class Trace {
 public:
  using Clock = std::chrono::steady_clock;

  struct Event {
    const std::string *label;
    const wire::Origin *origin;
    Clock::time_point start = {};
    pid_t thread = 0;
  };

  explicit Trace(const std::string &file_name);

  // The text that all of a site's events share. It lasts as long as the trace.
  const std::string &label_for(const CallSite &site, int device);

  // The event must not move between these two calls.
  void begin(Event &event);
  void end(const Event &event, Clock::time_point now);

  void save();
  // Adds the calls that have not returned. Later ones are left out.
  void finish();

 private:
  void append(const Event &event, Clock::time_point end, bool has_returned);

  const Clock::time_point start_ = Clock::now();
  const std::string process_;  // The "pid" field of each event.
  std::timed_mutex mutex_;
  TraceFile file_;
  std::set<std::string> labels_;
  std::set<pid_t> named_threads_;
  std::vector<const Event *> unfinished_;
  std::string text_;  // Not yet in the file.
};

}  // namespace hostrpc
