// Offers libhostrpc as OpenMP's tool. A process has only one, so any other comes first.
#include <dlfcn.h>

#include <cstdlib>

#include "host-rt/api/openmp_entry_points.h"

extern "C" {

// The link asks for this file by this name.
[[gnu::visibility("hidden")]] char __hostrpc_openmp_offers_tool;

[[gnu::weak]] void *ompt_start_tool(unsigned version, const char *runtime) {
  const auto next = reinterpret_cast<decltype(&ompt_start_tool)>(dlsym(RTLD_NEXT, __func__));
  if (void *other = next != nullptr ? next(version, runtime) : nullptr) return other;
  const char *libraries = std::getenv("OMP_TOOL_LIBRARIES");
  return libraries != nullptr && *libraries != 0 ? nullptr : __hostrpc_openmp_tool();
}
}
