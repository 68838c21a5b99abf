// The kernels of each image, by their host stubs, and CUDA's lazy loading of them.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "cpu-device/runtime/context/context.h"

namespace hostrpc::cpu {

class Kernels {
 public:
  // Never destroyed: programs launch kernels from their own destructors.
  static Kernels &instance();

  void add(const void *image, const void *stub);
  void remove_image(const void *image);
  std::vector<const void *> stubs_of(const void *image);

  // With CUDA_MODULE_LOADING=LAZY, a kernel's first use waits for the context's work, as it may on
  // a GPU.
  void load(Context &context, const void *stub);
  // Loads the kernel, and fails if `stub` is none.
  Symbol use(Context &context, const void *stub);

 private:
  struct Kernel {
    const void *image;
    std::set<uint64_t> loaded_in = {};  // Contexts, by id.
  };

  std::mutex mutex_;
  std::map<const void *, Kernel> kernels_;
};

}  // namespace hostrpc::cpu
