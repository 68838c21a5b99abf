#include "host-rt/service/kernel_watch.h"

#include <bit>
#include <span>

namespace hostrpc {

// CUDA and HIP have the same two handles beside the null one.
uint64_t KernelWatch::name_of(Thread &thread, void *stream) {
  constexpr uint64_t kLegacy = 1;
  constexpr uint64_t kPerThread = 2;
  const auto handle = reinterpret_cast<uint64_t>(stream);
  if (handle != kPerThread) return handle == kLegacy ? 0 : handle;
  if (thread.own_stream == 0) thread.own_stream = kFirstOwnStream + own_streams_++;
  return thread.own_stream;
}

KernelWatch::Stream &KernelWatch::open(Thread &thread, uint32_t index) {
  thread.launching |= 1U << index;
  thread.streams[index].launched_at.store(kLaunching, std::memory_order_relaxed);
  return thread.streams[index];
}

void KernelWatch::begin_launch(uint64_t context, void *stream) {
  Thread &thread = threads_.own();
  const uint64_t name = name_of(thread, stream);
  for (uint32_t index = 0; index < thread.used; ++index) {
    if (thread.streams[index].name == name && thread.streams[index].context == context) {
      open(thread, index);
      return;
    }
  }
  open_another(thread, context, name);
}

// With too many streams open, one entry stands for several, and only a wait for their whole context
// closes it.
void KernelWatch::open_another(Thread &thread, uint64_t context, uint64_t name) {
  std::optional<uint32_t> same_context;
  for (uint32_t index = 0; index < thread.streams.size(); ++index) {
    if (thread.streams[index].launched_at == kNever) {
      if (index == thread.used) ++thread.used;
      Stream &stream = open(thread, index);
      stream.context = context;
      stream.name = name;
      return;
    }
    if (thread.streams[index].context == context) same_context = index;
  }
  if (!same_context) return expect_unseen_launches();
  open(thread, *same_context).name = kAnyStream;
}

void KernelWatch::end_launch(bool has_finished) {
  Thread &thread = threads_.own();
  const uint64_t now = has_finished ? kNever : clock_.load();
  for (; thread.launching != 0; thread.launching &= thread.launching - 1) {
    thread.streams[std::countr_zero(thread.launching)].launched_at.store(now,
                                                                         std::memory_order_release);
  }
}

void KernelWatch::begin_wait() {
  threads_.own().waits_since.store(++clock_, std::memory_order_relaxed);
}

void KernelWatch::end_wait(std::optional<uint64_t> context, std::optional<void *> stream) {
  Thread &thread = threads_.own();
  close(context, stream ? name_of(thread, *stream) : kAnyStream, thread.waits_since);
  end_wait();
}

// A launch that comes meanwhile changes the time, so the exchange leaves its stream open.
void KernelWatch::close(std::optional<uint64_t> context, uint64_t name, uint64_t launched_before) {
  // Each context has its own default streams, whereas any other handle names one stream.
  const bool needs_context = name == 0 || name >= kFirstOwnStream;
  threads_.for_each([&](Thread &thread) {
    for (Stream &stream : std::span(thread.streams).first(thread.used)) {
      uint64_t time = stream.launched_at;
      if (time != kNever && time < launched_before &&
          (!needs_context || stream.context.load() == context) &&
          (name == kAnyStream || stream.name == name))
        stream.launched_at.compare_exchange_strong(time, kNever);
    }
  });
}

Outlook KernelWatch::outlook() const {
  bool is_possible = has_unseen_launches_;
  bool is_awaited = false;
  threads_.for_each([&](const Thread &thread) {
    is_awaited |= thread.waits_since != kNever;
    for (const Stream &stream : std::span(thread.streams).first(thread.used)) {
      const uint64_t time = stream.launched_at;
      is_possible |= time != kNever;
      is_awaited |= time == kLaunching;
    }
  });
  if (!is_possible) return Outlook::kNoKernel;
  return is_awaited ? Outlook::kAwaited : Outlook::kPossible;
}

}  // namespace hostrpc
