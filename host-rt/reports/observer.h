// Feeds the statistics and the trace. Nothing here runs unless one of them is asked for.
#pragma once

#include <hostrpc/image.h>
#include <sys/types.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "host-rt/base/settings.h"
#include "host-rt/reports/statistics.h"
#include "host-rt/reports/trace.h"

namespace hostrpc {

// Records the calls of one call site in one context.
class SiteObserver {
 public:
  // One lane's time in the function. Recording leaves errno alone.
  class Call {
   public:
    Call(const SiteObserver &observer, const wire::Origin *origin);
    void end();

   private:
    const SiteObserver &observer_;
    Trace::Event event_;
  };

  SiteObserver(const CallSite &site, int device, Statistics *statistics, Trace *trace);

  void count_bytes(uint64_t to_host, uint64_t to_device) const;

 private:
  Statistics::Totals *totals_ = nullptr;
  Trace *trace_;
  const std::string *label_ = nullptr;
};

// The process's reports. They outlive the images, so a library that has been unloaded still shows.
class Reports {
 public:
  static Reports &instance();

  // Called once, before any host call.
  void start(const Settings &settings);
  // A trace has each lane send its block and thread, in this many words.
  uint32_t origin_words() const { return trace_ != nullptr ? wire::Origin::kWords : 0; }
  // Returns false if calls may have been missed already.
  bool ask_for_statistics();
  Statistics *statistics() const { return statistics_; }
  std::optional<SiteObserver> observe(const CallSite &site, int device) const;

  // Puts what has been traced so far in the file, in case the process is killed.
  void save();
  // Does nothing the second time, or in a forked process.
  void finish();

 private:
  std::atomic<pid_t> owner_ = 0;
  std::mutex start_mutex_;
  std::atomic<Statistics *> statistics_ = nullptr;
  bool prints_statistics_ = false;
  Trace *trace_ = nullptr;
};

}  // namespace hostrpc
