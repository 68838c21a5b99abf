#include "compiler/pass/ir/target.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace hostrpc::pass {

using namespace llvm;

namespace {

constexpr DeviceTarget kNvptxTarget{
    .name = "nvptx",
    .global_space = NVPTXAS::ADDRESS_SPACE_GLOBAL,
    .shared_space = NVPTXAS::ADDRESS_SPACE_SHARED,
    .constant_space = NVPTXAS::ADDRESS_SPACE_CONST,
    .needs = 0,
    .provides =
        [](StringRef name) {
          return name.starts_with("__nv_") || name.starts_with("__nvvm_") ||
                 is_contained({"malloc", "free", "vprintf", "__assertfail"}, name);
        },
    .prepare = [](Module & /*program*/) {},
    .dynamic_shared_bytes = [](IRBuilder<> &builder, GlobalVariable & /*array*/) -> Value * {
      return builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size, {});
    }};

// OpenMP's x86-64 device, which has no shared arrays.
constexpr DeviceTarget kX86Target{
    .name = "x86_64",
    .global_space = 0,
    .shared_space = std::nullopt,
    .constant_space = std::nullopt,
    .has_hosts_va_list = true,
    .needs = 0,
    .provides = [](StringRef name) { return name == "malloc" || name == "free"; },
    .prepare = [](Module & /*program*/) {},
    .dynamic_shared_bytes = nullptr};

}  // namespace

const DeviceTarget &target_of(const Module &program) {
  if (program.getTargetTriple().isX86()) return kX86Target;
  return program.getTargetTriple().isAMDGCN() ? kAmdGpuTarget : kNvptxTarget;
}

}  // namespace hostrpc::pass
