#include "host-rt/backends/openmp/library.h"

#include <dlfcn.h>

#include "host-rt/base/fatal.h"

namespace hostrpc::openmp {

std::optional<Library> Library::load(const char *name) {
  void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return std::nullopt;
  const auto find = [&]<typename Function>(Function *&slot, const char *symbol) {
    slot = reinterpret_cast<Function *>(dlsym(handle, symbol));
    if (slot == nullptr) fatal(std::string(name) + " has no " + symbol);
  };
  Library library{};
  find(library.get_initial_device, "omp_get_initial_device");
  find(library.get_uid_from_device, "omp_get_uid_from_device");
  find(library.get_mapped_ptr, "omp_get_mapped_ptr");
  find(library.target_alloc, "omp_target_alloc");
  find(library.target_alloc_host, "llvm_omp_target_alloc_host");
  find(library.target_memcpy, "omp_target_memcpy");
  return library;
}

}  // namespace hostrpc::openmp
