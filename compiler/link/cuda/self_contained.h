// A device link whose result is an object, for a host link that is not ours.
#pragma once

#include "compiler/link/image/host_link.h"

namespace hostrpc::link {

// Whether the link is for the CPU device, as its self-contained objects say; empty if it has none.
// `arch` is that of its other device code, if any.
llvm::Expected<std::optional<bool>> device_of_objects(const Inputs &inputs, llvm::StringRef arch);

// Joins `objects` and their imports into the object `output`.
llvm::Error write_self_contained(const Options &options, const Inputs &inputs,
                                 llvm::ArrayRef<std::string> objects, bool for_cpu_device,
                                 const std::string &output, llvm::LLVMContext &context);

}  // namespace hostrpc::link
