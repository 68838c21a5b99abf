#include "host-rt/runtime/ready_contexts.h"

#include <langinfo.h>

#include <algorithm>

#include "host-rt/memory/host_results.h"

namespace hostrpc {

ReadyContexts::Conditions ReadyContexts::begin_preparing() const {
  return {epoch_, {current_streams(), nl_langinfo(CODESET)}};
}

std::optional<uint64_t> ReadyContexts::current_if_ready(Api api, const Backend &backend) {
  const Thread &thread = threads_.own();
  // Nothing announces a change to the original of a kept result, so each launch has to look.
  if (thread.conditions != begin_preparing() || HostResults::are_any_kept()) return std::nullopt;
  // A thread that has not launched may have no context, and asking for its id would then fail.
  auto ready = std::ranges::find(thread.ready, api, &Ready::api);
  if (ready == thread.ready.end()) return std::nullopt;
  const std::optional<uint64_t> context = backend.current_id();
  if (!context) return std::nullopt;
  ready = std::ranges::find(ready, thread.ready.end(), *context, &Ready::context);
  if (ready == thread.ready.end() ||
      (ready->allocations && ready->allocations != allocations_.version()))
    return std::nullopt;
  return context;
}

void ReadyContexts::end_preparing(const Conditions &conditions, const std::optional<Ready> &ready) {
  {
    // The devices now have this thread's streams and locale, which need not be another thread's.
    const std::lock_guard lock(mutex_);
    if (std::exchange(last_prepared_, conditions.library) != conditions.library) outdate();
  }
  Thread &thread = threads_.own();
  if (std::exchange(thread.conditions, conditions) != conditions) thread.ready.clear();
  if (!ready) return;
  std::erase_if(thread.ready, [&](const Ready &old) { return old.context == ready->context; });
  thread.ready.push_back(*ready);
}

}  // namespace hostrpc
