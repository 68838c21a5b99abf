#include "compiler/link/image/platform.h"

#include "compiler/common/installation.h"

namespace hostrpc::link {

bool Platform::is_entry(const llvm::GlobalValue &value) const {
  if (const auto *function = dyn_cast<llvm::Function>(&value))
    return function->hasKernelCallingConv();
  const auto *variable = dyn_cast<llvm::GlobalVariable>(&value);
  return variable != nullptr && variable->getAddressSpace() != 0 &&
         (variable->isExternallyInitialized() || variable->isConstant() ||
          variable->hasExternalLinkage());
}

std::unique_ptr<Platform> platform_for(const Options &options, llvm::StringRef arch) {
  return is_amd_arch(arch) ? hip_platform(options) : cuda_platform(options, arch == kCpuArch);
}

}  // namespace hostrpc::link
