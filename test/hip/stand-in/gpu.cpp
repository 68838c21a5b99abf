#include "test/hip/stand-in/gpu.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <hostrpc/wire.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>
#include <utility>
#include <vector>

#include "test/hip/stand-in/launch.h"

namespace hostrpc::hip_stand_in {
namespace {

constexpr const char *kCopies = "/proc/self/fd/";

const char *setting(const char *name) {
  const char *value = std::getenv(name);
  if (value == nullptr) misuse(std::string(name) + " is not set");
  return value;
}

// From a copy of the file, so that each device has its own variables.
void *load_code() {
  const int file = open(setting("HIP_STAND_IN_CODE"), O_RDONLY);
  const int copy = memfd_create("device code", 0);
  while (sendfile(copy, file, nullptr, 1 << 30) > 0) continue;
  close(file);
  void *code = dlopen((kCopies + std::to_string(copy)).c_str(), RTLD_NOW | RTLD_DEEPBIND);
  if (code == nullptr) misuse(dlerror());
  return code;
}

}  // namespace

void misuse(const std::string &what) {
  std::fprintf(stderr, "stand-in: %s\n", what.c_str());
  std::_Exit(99);
}

void *Gpu::symbol(const std::string &name) {
  const std::lock_guard lock(mutex_);
  if (code_ == nullptr) code_ = load_code();
  return dlsym(code_, name.c_str());
}

void *Gpu::expose(const std::string &name) {
  void *variable = symbol(name);
  const std::lock_guard lock(mutex_);
  if (variable != nullptr) exposed_.insert(variable);
  return variable;
}

bool Gpu::can_copy(const void *memory, size_t size) {
  const std::lock_guard lock(mutex_);
  const auto is_known = [&](const void *byte) {
    Dl_info found{};
    return dladdr(byte, &found) == 0 || !std::string_view(found.dli_fname).starts_with(kCopies) ||
           exposed_.contains(found.dli_saddr);
  };
  return size == 0 || (is_known(memory) && is_known(static_cast<const char *>(memory) + size - 1));
}

// Here any memory would do for the ring and its state, so the kind has to be checked.
void Gpu::check_binding() {
  const auto *binding = static_cast<wire::Binding *>(symbol("__hostrpc_binding"));
  if (binding == nullptr || binding->state == 0) return;
  if (!has_pinned(reinterpret_cast<void *>(binding->pinned)))
    misuse("the ring is not pinned for this device");
  const std::lock_guard lock(mutex_);
  for (const auto &[memory, size] : pinned_) {
    char *page = static_cast<char *>(memory) - reinterpret_cast<uintptr_t>(memory) % getpagesize();
    if (msync(page, size, MS_ASYNC) != 0) misuse("registered memory has been unmapped");
  }
  if (!allocations_.contains(reinterpret_cast<void *>(binding->state)))
    misuse("the ring's state is not in this device's memory");
}

Gpu::Work Gpu::kernel(const std::string &name, dim3 grid, dim3 block, void **arguments,
                      size_t shared, bool is_cooperative) {
  std::vector<std::vector<char>> copies;
  for (const auto *size = static_cast<size_t *>(symbol(name + ".sizes")); *size != 0; ++size) {
    const auto *bytes = static_cast<char *>(arguments[copies.size()]);
    copies.emplace_back(bytes, bytes + *size);
  }
  return [=, this]() mutable {
    if (has_faulted_) return;
    check_binding();
    std::vector<void *> pointers(copies.size());
    std::ranges::transform(copies, pointers.begin(), [](auto &copy) { return copy.data(); });
    const auto run = reinterpret_cast<decltype(&stand_in_run)>(symbol("stand_in_run"));
    has_faulted_ = !run({reinterpret_cast<void (*)(void **)>(symbol(name + ".launch")),
                         pointers.data(),
                         {grid.x, grid.y, grid.z},
                         {block.x, block.y, block.z},
                         static_cast<uint32_t>(shared),
                         static_cast<uint32_t>(std::stoi(setting("HIP_STAND_IN_WAVE"))),
                         is_cooperative});
  };
}

void Gpu::enqueue(Work work) {
  const std::lock_guard lock(mutex_);
  std::packaged_task<void()> task([before = last_, work = std::move(work)] {
    if (before.valid()) before.wait();
    work();
  });
  last_ = task.get_future();
  std::thread(std::move(task)).detach();
}

hipError_t Gpu::wait() {
  std::unique_lock lock(mutex_);
  const std::shared_future<void> last = last_;
  lock.unlock();
  if (last.valid()) last.wait();
  return status();
}

void *Gpu::allocate(size_t size) {
  void *memory =
      mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  const std::lock_guard lock(mutex_);
  allocations_[memory] = size + 1;
  return memory;
}

bool Gpu::release(void *memory) {
  std::ignore = wait();
  const std::lock_guard lock(mutex_);
  const auto found = allocations_.extract(memory);
  return !found.empty() && munmap(memory, found.mapped()) == 0;
}

void Gpu::pin(void *memory, size_t size) {
  const std::lock_guard lock(mutex_);
  if (!pinned_.emplace(memory, size).second) misuse("memory is registered twice");
}

bool Gpu::unpin(void *memory) {
  std::ignore = wait();
  const std::lock_guard lock(mutex_);
  return pinned_.erase(memory) != 0;
}

bool Gpu::has_pinned(void *memory) {
  const std::lock_guard lock(mutex_);
  return pinned_.contains(memory);
}

void Gpu::reset() {
  std::ignore = wait();
  const std::lock_guard lock(mutex_);
  for (const auto &[memory, size] : std::exchange(allocations_, {})) munmap(memory, size);
  has_faulted_ = false;
}

}  // namespace hostrpc::hip_stand_in
