#include "cpu-device/runtime/context/kernels.h"

#include "cpu-device/runtime/base/settings.h"
#include "cpu-device/runtime/context/runtime.h"

namespace hostrpc::cpu {

Kernels &Kernels::instance() {
  static auto *const kernels = new Kernels;
  return *kernels;
}

void Kernels::add(const void *image, const void *stub) {
  const std::lock_guard lock(mutex_);
  kernels_.emplace(stub, Kernel{image});
}

void Kernels::remove_image(const void *image) {
  const std::lock_guard lock(mutex_);
  std::erase_if(kernels_, [image](const auto &entry) { return entry.second.image == image; });
}

std::vector<const void *> Kernels::stubs_of(const void *image) {
  const std::lock_guard lock(mutex_);
  std::vector<const void *> stubs;
  for (const auto &[stub, kernel] : kernels_) {
    if (kernel.image == image) stubs.push_back(stub);
  }
  return stubs;
}

void Kernels::load(Context &context, const void *stub) {
  if (!loads_lazily()) return;
  std::unique_lock lock(mutex_);
  const auto found = kernels_.find(stub);
  if (found == kernels_.end() || !found->second.loaded_in.insert(context.id()).second) return;
  lock.unlock();
  context.streams().wait_for_all();
}

Symbol Kernels::use(Context &context, const void *stub) {
  load(context, stub);
  return Runtime::instance().symbol(stub, cudaErrorInvalidDeviceFunction);
}

}  // namespace hostrpc::cpu
