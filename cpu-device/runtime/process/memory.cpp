#include "cpu-device/runtime/process/memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "cpu-device/runtime/base/settings.h"
#include "cpu-device/runtime/process/bus_counter.h"

namespace hostrpc::cpu {
namespace {

constexpr uint64_t kAllocationGranule = 256;
constexpr uint64_t kMirrorBytes = kDeviceWindow.end() - kImageWindow.offset;
constexpr std::array kHostVisibleWindows{kManagedWindow, kPinnedWindow, kRegisteredWindow};
constexpr std::array kAllocatedWindows{kImageWindow, kDeviceWindow, kManagedWindow, kPinnedWindow};
constexpr int kReservation = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// The range is kept for the life of the process, so that no host object ever has a device address.
uint64_t reserved_range() {
  static const uint64_t base = [] {
    // Far from where Linux puts things, and so free in the device process too.
    void *hint = reinterpret_cast<void *>(0x2000'0000'0000);
    void *range = mmap(hint, kRangeBytes, PROT_NONE, kReservation, -1, 0);
    // ThreadSanitizer keeps those addresses for itself, and leaves the program these.
    if (range != hint && range != MAP_FAILED) {
      munmap(range, kRangeBytes);
      range = mmap(reinterpret_cast<void *>(0x10'0000'0000), kRangeBytes, PROT_NONE, kReservation,
                   -1, 0);
    }
    if (range == MAP_FAILED) fail_to_start("reserve its address range", errno);
    return reinterpret_cast<uint64_t>(range);
  }();
  return base;
}

char *map_file(uint64_t address, uint64_t bytes, int file, uint64_t offset) {
  void *mapped = mmap(reinterpret_cast<void *>(address), bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_NORESERVE | (address != 0 ? MAP_FIXED : 0), file,
                      static_cast<off_t>(offset));
  if (mapped == MAP_FAILED) fail_to_start("map its memory", errno);
  madvise(mapped, bytes, MADV_DONTDUMP);
  return static_cast<char *>(mapped);
}

void punch_hole(int file, uint64_t offset, uint64_t bytes) {
  fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(bytes));
}

Descriptor new_memory_file(const char *name) {
  Descriptor file(memfd_create(name, MFD_CLOEXEC), "create its memory");
  if (ftruncate(file.get(), kRangeBytes) != 0) fail_to_start("size its memory", errno);
  return file;
}

// The file lasts while any device has a context.
std::shared_ptr<Descriptor> common_memory_file() {
  static std::mutex mutex;
  static auto &known = *new std::weak_ptr<Descriptor>;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Descriptor> file = known.lock();
  if (!file) known = file = std::make_shared<Descriptor>(new_memory_file("hostrpc-cpu-pinned"));
  return file;
}

// The target is zero already, and pages left alone take no memory and no time.
void copy_to_new_pages(void *to, const void *from, uint64_t bytes) {
  static constexpr std::array<char, kPageBytes> kZeros{};
  for (uint64_t offset = 0; offset < bytes; offset += kPageBytes) {
    const char *page = static_cast<const char *>(from) + offset;
    if (std::memcmp(page, kZeros.data(), kPageBytes) != 0) {
      std::memcpy(static_cast<char *>(to) + offset, page, kPageBytes);
    }
  }
}

Window share_of(const Window &window, int device) {
  const uint64_t bytes = window.bytes / device_count() / kMiB * kMiB;
  return {window.offset + device * bytes, bytes};
}

}  // namespace

uint64_t device_memory_bytes() {
  return std::min<uint64_t>(share_of(kDeviceWindow, 0).bytes, sysconf(_SC_PHYS_PAGES) * kPageBytes);
}

VariableMemory &VariableMemory::instance() {
  static auto *const memory = new VariableMemory;
  return *memory;
}

VariableMemory::VariableMemory()
    : file_(common_memory_file()),
      arena_(reserved_range() + kVariableWindow.offset, kVariableWindow.bytes, kPageBytes) {}

uint64_t VariableMemory::allocate(uint64_t bytes) {
  bytes = round_up(bytes, kPageBytes);
  const uint64_t address = arena_.allocate(bytes);
  map_file(address, bytes, file_->get(), address - reserved_range());
  return address;
}

void VariableMemory::free(uint64_t address) {
  const uint64_t bytes = arena_.size_at(address);
  mprotect(reinterpret_cast<void *>(address), bytes, PROT_NONE);
  punch_hole(file_->get(), address - reserved_range(), bytes);
  arena_.free(address);
}

Memory::Memory(int ordinal)
    : ordinal_(ordinal),
      base_(reserved_range()),
      file_(new_memory_file("hostrpc-cpu-memory")),
      common_file_(common_memory_file()),
      images_(start_in(kImageWindow), share_of(kImageWindow, ordinal).bytes, kPageBytes),
      device_(start_in(kDeviceWindow), device_memory_bytes(), kAllocationGranule),
      managed_(start_in(kManagedWindow), device_memory_bytes(), kAllocationGranule),
      pinned_(start_in(kPinnedWindow), device_memory_bytes(), kAllocationGranule),
      registered_(start_in(kRegisteredWindow), share_of(kRegisteredWindow, ordinal).bytes,
                  kPageBytes) {
  for (const Window &window : kHostVisibleWindows) {
    const auto [offset, bytes] = share_of(window, ordinal_);
    map_file(base_ + offset, bytes, file_of(base_ + offset), offset);
  }
  // Every device has its tallies at the same address, so the host needs another.
  tallies_ =
      reinterpret_cast<BusTallies *>(map_file(0, kTallyWindow.bytes, file(), kTallyWindow.offset));
  mirror_ = map_file(0, kMirrorBytes, file(), kImageWindow.offset);
  BusCounter::instance().attach(*tallies_);
}

void Memory::release() {
  if (!mirror_) return;
  BusCounter::instance().detach(*tallies_);
  munmap(tallies_, kTallyWindow.bytes);
  munmap(std::exchange(mirror_, nullptr), kMirrorBytes);
  for (const Window &window : kHostVisibleWindows) {
    if (mmap(reinterpret_cast<void *>(start_in(window)), share_of(window, ordinal_).bytes,
             PROT_NONE, kReservation | MAP_FIXED, -1, 0) == MAP_FAILED) {
      std::perror("hostrpc CPU device: cannot unmap pinned memory");
    }
  }
  // Registered memory keeps one file alive for as long as the program has it mapped, and the other
  // devices keep the other.
  for (const Window &window : kAllocatedWindows) {
    discard(start_in(window), share_of(window, ordinal_).bytes);
  }
}

std::vector<Window> Memory::windows_of_other_devices() const {
  std::vector<Window> windows;
  for (int device = 0; device < device_count(); ++device) {
    if (device == ordinal_) continue;
    windows.push_back(share_of(kDeviceWindow, device));
    windows.push_back(share_of(kRegisteredWindow, device));
  }
  return windows;
}

int Memory::owner_of(uint64_t address) const {
  for (const Window &window : kAllocatedWindows) {
    for (int device = 0; device < device_count(); ++device) {
      if (share_of(window, device).holds(base_, address)) return device;
    }
  }
  return ordinal_;
}

uint64_t Memory::start_in(const Window &window) const {
  return base_ + share_of(window, ordinal_).offset;
}

bool Memory::is_common(uint64_t address) const {
  return kManagedWindow.holds(base_, address) || kPinnedWindow.holds(base_, address);
}

void Memory::discard(uint64_t address, uint64_t bytes) const {
  punch_hole(file_of(address), address - base_, bytes);
}

void Memory::free(Arena &arena, uint64_t address) {
  discard(address, arena.size_at(address));
  arena.free(address);
}

Memory::View Memory::view(uint64_t address, uint64_t bytes) {
  require(address != 0);
  if (address - base_ >= kRangeBytes) {
    return {reinterpret_cast<char *>(address),
            is_registered(address) ? Kind::kPinned : Kind::kPageable};
  }
  if (managed_or(pinned_, address).is_allocated(address, bytes) ||
      registered_.is_allocated(address, bytes) ||
      (kVariableWindow.holds(base_, address) &&
       VariableMemory::instance().is_allocated(address, bytes))) {
    return {reinterpret_cast<char *>(address), Kind::kPinned};
  }
  require(device_.is_allocated(address, bytes) || images_.is_allocated(address, bytes));
  return {mirror_ + (address - base_ - kImageWindow.offset), Kind::kDevice};
}

void Memory::register_host(void *start, uint64_t bytes) {
  const auto address = reinterpret_cast<uint64_t>(start);
  require(address != 0 && bytes != 0 && address - base_ >= kRangeBytes);
  const uint64_t lead = address % kPageBytes;
  require(msync(static_cast<char *>(start) - lead, lead + bytes, MS_ASYNC) == 0);
  require(!is_registered(address), cudaErrorHostMemoryAlreadyRegistered);
  const std::lock_guard lock(mutex_);
  const auto next = registrations_.lower_bound(address);
  require(next == registrations_.end() || next->first >= address + bytes,
          cudaErrorHostMemoryAlreadyRegistered);

  uint64_t shared = 0;
  // Other data on a shared page could change while the page is being replaced.
  if (lead == 0) {
    const uint64_t whole = round_up(bytes, kPageBytes);
    shared = registered_.allocate(whole);
    copy_to_new_pages(reinterpret_cast<void *>(shared), start, whole);
    map_file(address, whole, file(), shared - base_);
  }
  registrations_[address] = {address, bytes, shared};
}

void Memory::unregister_host(void *start) {
  const std::lock_guard lock(mutex_);
  const auto found = registrations_.find(reinterpret_cast<uint64_t>(start));
  require(found != registrations_.end(), cudaErrorHostMemoryNotRegistered);
  if (const uint64_t shared = found->second.shared) {
    const uint64_t whole = registered_.size_at(shared);
    void *pages = mmap(nullptr, whole, PROT_READ | PROT_WRITE, kReservation, -1, 0);
    require(pages != MAP_FAILED, cudaErrorMemoryAllocation);
    copy_to_new_pages(pages, reinterpret_cast<void *>(shared), whole);
    require(mremap(pages, whole, whole, MREMAP_MAYMOVE | MREMAP_FIXED, start) == start,
            cudaErrorOperatingSystem);
    free(registered_, shared);
  }
  registrations_.erase(found);
}

std::optional<Memory::Registration> Memory::registration_of(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto after = registrations_.upper_bound(address);
  if (after == registrations_.begin()) return std::nullopt;
  const Registration &last = std::prev(after)->second;
  return address - last.start < last.bytes ? std::optional(last) : std::nullopt;
}

uint64_t Memory::registered_address_of(uint64_t address) {
  const std::optional<Registration> range = registration_of(address);
  return range && range->shared != 0 ? range->shared + (address - range->start) : 0;
}

uint64_t Memory::device_address_of(const void *host_pointer) {
  const auto address = reinterpret_cast<uint64_t>(host_pointer);
  if (managed_or(pinned_, address).is_allocated(address, 1)) return address;
  const uint64_t shared = registered_address_of(address);
  if (shared == 0 && is_registered(address)) lacks("mapping host memory that starts inside a page");
  require(shared != 0);
  return shared;
}

}  // namespace hostrpc::cpu
