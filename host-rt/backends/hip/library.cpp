#include "host-rt/backends/hip/library.h"

#include "host-rt/base/fatal.h"
#include "host-rt/base/loader.h"

namespace hostrpc::hip {

std::optional<Library> Library::find() {
  // A second copy of the runtime would know nothing of the program's kernels.
  std::string path;
  for_each_loaded_object([&](const LoadedObject &object) {
    if (path.empty() && object.file().starts_with("libamdhip64")) path = object.path;
  });
  const auto loaded = path.empty() ? SharedLibrary{} : SharedLibrary::if_loaded(path.c_str());
  if (!loaded) return std::nullopt;
  const auto find = [&](auto &slot, const char *name) {
    if (!loaded.find(slot, name)) fatal(path + " has no " + name + "; HIP 5.2 or later is needed");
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
