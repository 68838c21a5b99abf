#include "host-rt/backends/hip/library.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <string>

#include "host-rt/base/fatal.h"

namespace hostrpc::hip {
namespace {

// A second copy of the runtime would know nothing of the program's kernels.
std::string loaded_runtime() {
  std::string path;
  const auto look = [](dl_phdr_info *object, size_t /*size*/, void *found) {
    if (!std::string_view(basename(object->dlpi_name)).starts_with("libamdhip64")) return 0;
    *static_cast<std::string *>(found) = object->dlpi_name;
    return 1;
  };
  dl_iterate_phdr(look, &path);
  return path;
}

}  // namespace

std::optional<Library> Library::find() {
  const std::string path = loaded_runtime();
  void *handle = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (handle == nullptr) return std::nullopt;
  const auto find = [&]<typename Function>(Function *&slot, const char *name) {
    slot = reinterpret_cast<Function *>(dlsym(handle, name));
    if (slot == nullptr) fatal(path + " has no " + name + "; HIP 5.2 or later is needed");
  };
  Library library{};
  find(library.error_name, "hipGetErrorName");
#define HOSTRPC_HIP_FIND(member, name, parameters) find(library.member, #name);
  HOSTRPC_HIP_CALLS(HOSTRPC_HIP_FIND)
#undef HOSTRPC_HIP_FIND
  return library;
}

void Library::check(Status status, const char *action) const {
  if (status != kOk) fatal(std::string("cannot ") + action + ": " + error_name(status));
}

}  // namespace hostrpc::hip
