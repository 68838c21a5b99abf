#include "cpu-device/runtime/process/arena.h"

#include <sys/mman.h>
#include <boost/interprocess/managed_external_buffer.hpp>

#include "cpu-device/runtime/base/failure.h"

namespace hostrpc::cpu {
namespace {

namespace ipc = boost::interprocess;
constexpr uint64_t kModelGranule = 16;
using Allocator = ipc::basic_managed_external_buffer<
    char, ipc::rbtree_best_fit<ipc::null_mutex_family, void *, kModelGranule>, ipc::iset_index>;

}  // namespace

// The allocator keeps its records between the blocks, where a kernel's overrun would destroy them.
// So it works on a scale model in private memory, of which it touches only those records.
struct Arena::Model {
  explicit Model(uint64_t size)
      : bytes(size),
        start(static_cast<char *>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (start == MAP_FAILED) fail_to_start("map its allocator", errno);
    madvise(start, size, MADV_NOHUGEPAGE);
    allocator = Allocator(ipc::create_only, start, size);
  }
  ~Model() { munmap(start, bytes); }

  uint64_t bytes;
  char *start;
  Allocator allocator;
};

Arena::Arena(uint64_t start, uint64_t bytes, uint64_t granule)
    : start_(start),
      bytes_(bytes),
      scale_(granule / kModelGranule),
      model_(std::make_unique<Model>(bytes / scale_)) {}

Arena::~Arena() = default;

uint64_t Arena::allocate(uint64_t bytes) {
  require(bytes <= bytes_, cudaErrorMemoryAllocation);
  const std::lock_guard lock(mutex_);
  const auto *block =
      static_cast<char *>(model_->allocator.allocate((bytes + scale_ - 1) / scale_, std::nothrow));
  require(block != nullptr, cudaErrorMemoryAllocation);
  const uint64_t address = start_ + (block - model_->start) * scale_;
  sizes_[address] = bytes;
  return address;
}

void Arena::free(uint64_t address) {
  const std::lock_guard lock(mutex_);
  require(sizes_.erase(address) == 1);
  model_->allocator.deallocate(model_->start + (address - start_) / scale_);
}

uint64_t Arena::size_at(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto found = sizes_.find(address);
  require(found != sizes_.end());
  return found->second;
}

bool Arena::is_allocated(uint64_t address, uint64_t bytes) const {
  const std::lock_guard lock(mutex_);
  const auto after = sizes_.upper_bound(address);
  if (after == sizes_.begin()) return false;
  const auto [start, size] = *std::prev(after);
  return bytes <= size && address - start <= size - bytes;
}

uint64_t Arena::free_bytes() const {
  const std::lock_guard lock(mutex_);
  return model_->allocator.get_free_memory() * scale_;
}

}  // namespace hostrpc::cpu
