// Tells the service threads whether a kernel may be running, as they cannot ask the driver.
//
// A launch opens its stream, and a wait that began after the launch closes it. Each thread keeps
// the streams that it has opened, so a launch takes no lock and writes nothing that is shared.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "host-rt/base/thread_records.h"

namespace hostrpc {

enum class Outlook : uint8_t {
  kNoKernel,  // Each launch has been waited for.
  kPossible,  // A kernel may be running, or may have ended unseen.
  kAwaited,   // Likewise, and a thread is launching or waiting for the device.
};

class KernelWatch {
 public:
  // The calling thread's. A stream is the vendor's handle, and a context its id.
  void begin_launch(uint64_t context, void *stream);
  // Ends each launch that this thread has begun. With `has_finished`, so have their kernels.
  void end_launch(bool has_finished = false);
  // From now on a kernel may start at any time.
  void expect_unseen_launches() {
    if (!has_unseen_launches_) has_unseen_launches_ = true;
  }

  void begin_wait();
  // For a wait that has failed, or does not show which kernels have ended.
  void end_wait() { threads_.own().waits_since.store(kNever, std::memory_order_relaxed); }
  // The wait was for that stream, or for the whole of the thread's context, if it has one.
  void end_wait(std::optional<uint64_t> context, std::optional<void *> stream);
  // No kernel of the context will run again.
  void forget(uint64_t context) { close(context, kAnyStream, kLaunching); }

  Outlook outlook() const;

 private:
  // The clock counts the waits that have begun. These are before and after all its times.
  static constexpr uint64_t kNever = 0;
  static constexpr uint64_t kLaunching = UINT64_MAX;
  // A stream's name is its handle, or 0 for the legacy stream. No handle is as large as these.
  static constexpr uint64_t kFirstOwnStream = uint64_t{1} << 63;
  static constexpr uint64_t kAnyStream = UINT64_MAX;

  // Only its own thread opens a stream, and names it only while that is kLaunching.
  struct Stream {
    std::atomic<uint64_t> launched_at = kNever;
    std::atomic<uint64_t> context = 0;
    std::atomic<uint64_t> name = 0;
  };

  struct Thread {
    void on_thread_end() { own_stream = 0; }

    std::atomic<uint64_t> waits_since = kNever;
    uint64_t own_stream = 0;  // The name of its per-thread default stream, once it has one.
    uint32_t launching = 0;   // A bit for each stream.
    std::atomic<uint32_t> used = 0;
    std::array<Stream, 32> streams;
  };

  uint64_t name_of(Thread &thread, void *stream);
  void open_another(Thread &thread, uint64_t context, uint64_t name);
  static Stream &open(Thread &thread, uint32_t index);
  void close(std::optional<uint64_t> context, uint64_t name, uint64_t launched_before);

  ThreadRecords<Thread> threads_;
  std::atomic<bool> has_unseen_launches_ = false;
  std::atomic<uint64_t> own_streams_ = 0;
  alignas(128) std::atomic<uint64_t> clock_ = kNever + 1;
};

}  // namespace hostrpc
