// Takes one device context's messages out of its ring, in order, and has them served.
//
// A call that did not wait may be ordered before any later one, so it runs before the next message
// is read. A call that waits leaves the ring to other threads.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>

#include "host-rt/call/fast_path.h"
#include "host-rt/service/posted_errnos.h"
#include "host-rt/service/ring_audit.h"
#include "host-rt/service/waiting_calls.h"

namespace hostrpc {

class Channel : public CallOwner {
 public:
  enum class Found : uint8_t { kMessage, kNothing, kAnotherReader };

  // `pool` is null for one thread.
  explicit Channel(uint32_t ring_shift = wire::kRingShift, const Settings &settings = {},
                   ThreadPool *pool = nullptr)
      : ring_(ring_shift, settings.wrap_after),
        pool_(pool),
        audit_(settings),
        log_(pool != nullptr),
        waiting_(*this, ring_, pool) {}

  const Ring &ring() const { return ring_; }

  // For kernels whose synchronisations no hook sees.
  void flush_before_answers() {
    ring_.set_flushing(pool_ != nullptr ? Flushing::kAtOnce : Flushing::kInBatches);
  }

  // One launching thread at a time adds and removes images.
  void add_image(uint32_t id, std::shared_ptr<const BoundImage> image);
  void add_image(uint32_t id, BoundImage image) {
    add_image(id, std::make_shared<BoundImage>(std::move(image)));
  }
  void remove_image(uint32_t id) { images_[id].store(nullptr, std::memory_order_release); }

  // Any thread may call this once the context's kernels are dead. poll() then passes over what they
  // left unfinished, and serves every message that is complete.
  void abandon() { is_abandoned_ = true; }

  // Handles one message on a service thread, if there is one.
  Found try_poll();
  bool poll() { return try_poll() == Found::kMessage; }
  // Checks the ring, on a service thread with nothing to do.
  void audit(bool only_if_due);

  // The thread that keeps others from the ring, if any.
  const Activity *reader() const { return reader_.load(std::memory_order_relaxed); }

 private:
  bool begin_reading();
  void end_reading() { reader_.store(nullptr, std::memory_order_release); }
  bool serve_next();
  bool salvage();
  bool start_call(const wire::Header &header, const BoundImage &bound);
  bool resume_call(const wire::Header &header, const BoundImage &bound);
  void dispatch(const wire::Header &header, ReceivedCall &call);
  void serve_posted(const ReceivedCall &call);
  void stage_bytes(const ReceivedCall &call, uint32_t byte_words);
  void update_errnos(const ReceivedCall &call);

  Ring ring_;
  ThreadPool *pool_;
  std::atomic<const Activity *> reader_ = nullptr;
  std::atomic<bool> is_abandoned_ = false;
  std::array<std::atomic<const BoundImage *>, wire::kMaxImages> images_{};
  std::array<std::atomic<bool>, wire::kMaxImages> was_bound_{};
  // An entry stays until its id is reused, as a service thread may be reading a removed one.
  std::map<uint32_t, std::shared_ptr<const BoundImage>> owned_images_;

  // Only the thread that is reading uses these.
  bool is_salvaged_ = false;
  std::optional<uint32_t> accepted_mailbox_;
  bool has_confirmed_ = false;
  RingAudit audit_;
  FastPlan plan_;
  FastCall fast_;
  std::array<wire::Reply, wire::kMaxLanes> results_;
  std::array<wire::Origin, wire::kMaxLanes> origins_{};
  std::array<int, wire::kMaxLanes> sent_errnos_{};
  PostedErrnos posted_errnos_;
  std::vector<uint64_t> byte_values_;
  std::vector<uint8_t> posted_bytes_;

  WriteLog log_;
  WaitingCalls waiting_;
};

}  // namespace hostrpc
