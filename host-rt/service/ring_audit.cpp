#include "host-rt/service/ring_audit.h"

#include <utility>

#include "host-rt/base/fatal.h"

namespace hostrpc {

void RingAudit::run(const Ring &ring, Clock::time_point now) {
  using namespace std::chrono_literals;
  due_ = now + (may_replay_ ? 10ms : 1s);
  const Ring::Audit found = ring.audit();
  if (may_replay_ && (found.is_overwritten || found.has_old_header)) {
    fatal(
        "a kernel with host calls is being replayed, and its calls cannot be. Give Nsight Compute "
        "the option --replay-mode application, or leave that kernel out with --kernel-name");
  }
  if (found.is_overwritten)
    fatal("the ring holds words that are no part of any message: a kernel overwrote the ring");

  if (!found.has_new_words) {
    hole_.reset();
  } else if (!hole_ || hole_->position != ring.position()) {
    hole_ = {ring.position(), now};
  } else if (now - hole_->since >= stuck_time_ && !std::exchange(hole_->is_reported, true)) {
    warn("a host call has been half sent for " + in_seconds(stuck_time_) +
         ", and later ones wait for it. Its kernel has faulted, which a synchronisation would "
         "report, or a debugger has stopped it, or it overwrote the ring");
  }
}

}  // namespace hostrpc
