// The runtime's part in exit.
#include <future>

#include "host-rt/base/threads.h"
#include "host-rt/runtime/runtime.h"

namespace hostrpc {

// On another thread, since a driver call cannot be given a time limit.
bool Runtime::wait_for_kernels(bool (*gives_up)()) {
  if (!may_have_kernels_.exchange(false)) return true;
  std::promise<void> promise;
  const std::future<void> have_ended = promise.get_future();
  start_helper_thread("hostrpc-exit", [this, promise = std::move(promise)]() mutable {
    for (const auto &context : contexts()) {
      if (context->has_images() && !context->is_gone())
        backend(context->api())->synchronise(context->name());
    }
    promise.set_value();
  });
  const auto deadline = Service::Clock::now() + settings_.exit_time;
  while (have_ended.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
    if (gives_up() || Service::Clock::now() >= deadline) return false;
  }
  after_failure();
  return true;
}

void Runtime::serve_what_is_sent() {
  const auto soon = [] { return Service::Clock::now() + std::chrono::seconds(1); };
  service_->drain(service_->channels(), soon());
  service_->halt();
  service_->wait_until_stopped(soon());
}

ExitPlan Runtime::exit_plan() const {
  return {is_forked_child() ? nullptr : service_.get(), settings_.stuck_time, settings_.exit_time};
}

}  // namespace hostrpc
