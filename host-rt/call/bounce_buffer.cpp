#include "host-rt/call/bounce_buffer.h"

#include <sys/mman.h>

namespace hostrpc {

BounceBuffer::BounceBuffer(Range device, uint64_t most_reused)
    : device_(device), storage_(nullptr, Release{}) {
  const uint64_t size = device.size() + 3 * kMargin;
  if (device.size() <= most_reused) {
    storage_ = {static_cast<uint8_t *>(take_block(size)), Release{size, false}};
  } else {
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    storage_ = {static_cast<uint8_t *>(memory), Release{size, true}};
  }
  const auto storage = reinterpret_cast<uint64_t>(storage_.get());
  start_ = storage_.get() + kMargin + (device.begin - storage) % kMargin;
  fill_guards(host());
}

void BounceBuffer::Release::operator()(uint8_t *storage) const {
  if (is_mapped) {
    munmap(storage, size);
  } else {
    recycle_block(storage, size);
  }
}

}  // namespace hostrpc
