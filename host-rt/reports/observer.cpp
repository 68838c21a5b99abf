#include "host-rt/reports/observer.h"

#include <unistd.h>

#include "host-rt/base/address_space.h"
#include "host-rt/base/flush.h"

namespace hostrpc {
namespace {

// As a destructor, this runs after the exit handlers and destructors of all that links the library.
[[gnu::destructor]] void finish_reports() { Reports::instance().finish(); }

}  // namespace

SiteObserver::SiteObserver(const CallSite &site, int device, Statistics *statistics, Trace *trace)
    : trace_(trace) {
  if (statistics != nullptr) totals_ = &statistics->totals_of(site);
  if (trace != nullptr) label_ = &trace->label_for(site, device);
}

void SiteObserver::count_bytes(uint64_t to_host, uint64_t to_device) const {
  if (totals_ == nullptr) return;
  if (to_host != 0) totals_->bytes_to_host += to_host;
  if (to_device != 0) totals_->bytes_to_device += to_device;
}

// A call is counted at its start, so that one which never returns shows too.
SiteObserver::Call::Call(const SiteObserver &observer, const wire::Origin *origin)
    : observer_(observer), event_{observer.label_, origin} {
  const KeptErrno kept;
  if (observer.totals_ != nullptr) ++observer.totals_->calls;
  event_.start = Trace::Clock::now();
  if (observer.trace_ != nullptr) observer.trace_->begin(event_);
}

void SiteObserver::Call::end() {
  const KeptErrno kept;
  const Trace::Clock::time_point now = Trace::Clock::now();
  if (observer_.totals_ != nullptr) observer_.totals_->add_time(now - event_.start);
  if (observer_.trace_ != nullptr) observer_.trace_->end(event_, now);
}

Reports &Reports::instance() {
  static constinit Reports reports;  // Nothing is destroyed, as calls may outlast any destructor.
  return reports;
}

void Reports::start(const Settings &settings) {
  const std::lock_guard lock(start_mutex_);
  prints_statistics_ = settings.prints_statistics;
  if (prints_statistics_ && statistics_ == nullptr) statistics_ = new Statistics;
  if (!settings.trace_file.empty()) trace_ = new Trace(settings.trace_file);
  owner_ = getpid();
  set_flush_callback(finish_reports);
}

bool Reports::ask_for_statistics() {
  const std::lock_guard lock(start_mutex_);
  if (statistics_ == nullptr && owner_ == 0) statistics_ = new Statistics;
  return statistics_ != nullptr;
}

std::optional<SiteObserver> Reports::observe(const CallSite &site, int device) const {
  if (statistics_ == nullptr && trace_ == nullptr) return std::nullopt;
  return SiteObserver(site, device, statistics_, trace_);
}

void Reports::save() {
  if (owner_ == getpid() && trace_ != nullptr) trace_->save();
}

void Reports::finish() {
  if (owner_.exchange(0) != getpid()) return;
  if (trace_ != nullptr) trace_->finish();
  if (!prints_statistics_) return;
  flush_stream(stdout);
  std::fputs(statistics()->table().c_str(), stderr);
  flush_stream(stderr);
}

}  // namespace hostrpc
