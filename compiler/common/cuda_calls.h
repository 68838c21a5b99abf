// The CUDA calls that a link redirects to the hooks.
#pragma once

#include <string>
#include <vector>

namespace hostrpc {

// A program that loads the driver itself may give the driver's names to its function pointers, so
// these are hooked only if it links the driver.
inline std::vector<std::string> hooked_cuda_calls(bool links_driver) {
  std::vector<std::string> calls{"__cudaRegisterFatBinary", "__cudaRegisterFunction",
                                 "__cudaRegisterFatBinaryEnd", "__cudaUnregisterFatBinary"};
  for (const std::string_view call : {
#define HOOK(kind, name, parameters, arguments) #name,
#include "common/hooked_calls/cuda.def"
#undef HOOK
       }) {
    if (links_driver || call.starts_with("cuda")) calls.emplace_back(call);
  }
  return calls;
}

}  // namespace hostrpc
