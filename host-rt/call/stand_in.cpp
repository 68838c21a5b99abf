#include "host-rt/call/stand_in.h"

#include <sys/mman.h>

#include "host-rt/base/recycling.h"
#include "host-rt/call/guards.h"

namespace hostrpc {

StandIn::StandIn(Range device, uint64_t most_reused)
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

void StandIn::Release::operator()(uint8_t *storage) const {
  if (is_mapped) {
    munmap(storage, size);
  } else {
    recycle_block(storage, size);
  }
}

std::optional<uint64_t> StandIn::to_device(uint64_t host_address) const {
  if (!is_near(host(), host_address)) return std::nullopt;
  return device_.begin + (host_address - host().begin);
}

bool StandIn::overrun() const { return !guards_are_intact(host()); }

}  // namespace hostrpc
