// The program's one kernel, and its target.
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "common/program/interface.h"
#include "compiler/common/installation.h"
#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/names.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

constexpr unsigned kMostInlined = 40;  // Instructions.

// `name` is NAME_f64 or NAME_f32.
std::string vendors_math_name(StringRef name, bool is_amd) {
  if (is_amd) return ("__ocml_" + name).str();
  const auto [stem, width] = name.rsplit('_');
  return ("__nv_" + stem + (width == "f32" ? "f" : "")).str();
}

// AMDGPU would lay out a struct with an __int128 differently.
void use_byte_offset(GetElementPtrInst &address) {
  if (address.getSourceElementType()->isIntegerTy(8)) return;
  IRBuilder<> builder(&address);
  Value *offset = emitGEPOffset(&builder, address.getDataLayout(), &address);
  replace_instruction(address, builder.CreatePtrAdd(address.getPointerOperand(), offset, "",
                                                    address.getNoWrapFlags()));
}

// NVPTX would move a byte at a time. The library moves up to sixteen.
void use_library(MemIntrinsic &operation) {
  constexpr uint64_t kMostUnrolled = 64;
  const auto *length = dyn_cast<ConstantInt>(operation.getLength());
  if (length != nullptr && length->getZExtValue() <= kMostUnrolled) return;
  IRBuilder<> builder(&operation);
  const bool fills = isa<MemSetInst>(operation);
  Value *source = operation.getArgOperand(1);
  pass::call_runtime(
      builder, fills ? "__hostrpc_libc_memset" : "__hostrpc_libc_memmove", builder.getPtrTy(),
      {operation.getRawDest(), fills ? builder.CreateZExt(source, builder.getInt32Ty()) : source,
       builder.CreateZExt(operation.getLength(), builder.getInt64Ty())});
  operation.eraseFromParent();
}

void prepare_instructions(Function &function, bool is_for_gpu) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (auto *address = dyn_cast<GetElementPtrInst>(&instruction)) {
      use_byte_offset(*address);
    } else if (is_for_gpu && isa<MemIntrinsic>(instruction)) {
      use_library(cast<MemIntrinsic>(instruction));
    }
  }
}

}  // namespace

void define_kernel(Module &program) {
  IRBuilder<> builder(program.getContext());
  Function *kernel = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                      GlobalValue::ExternalLinkage, kKernel, program);
  builder.SetInsertPoint(BasicBlock::Create(program.getContext(), "", kernel));
  if (has_threads(program)) {
    builder.CreateCall(&runtime_function(program, kRunThreads));
  } else {
    Stack(program).store(builder, load_layout(builder, offsetof(Layout, stack_top)));
    builder.CreateCall(&runtime_function(program, "__hostrpc_run_program"));
  }
  builder.CreateRetVoid();
}

void retarget(Module &program, StringRef arch, bool has_teams) {
  for (Function &function : program) prepare_instructions(function, arch != kCpuArch);
  const bool is_amd = is_amd_arch(arch);
  const Triple triple(is_amd ? "amdgcn-amd-amdhsa" : "nvptx64-nvidia-cuda");
  program.setTargetTriple(triple);
  program.setDataLayout(triple.computeDataLayout());
  program.getModuleFlagsMetadata()->clearOperands();
  program.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  for (Function &function : program) {
    StringRef name = function.getName();
    if (name.consume_front("__hostrpc_math_")) {
      function.setName(vendors_math_name(name, is_amd));
      function.addFnAttr(pass::kProvided);
    } else if (!function.isDeclaration() && name != kKernel) {
      // The program's own must not pass for the vendor's or the C library's.
      function.setName("c." + name.str());
      function.setConvergent();
      function.setDoesNotRecurse();  // Or AMDGPU would guess at the size of the stack.
      // The host's rules have had their turn. A GPU's would inline nearly everything everywhere.
      if (function.getInstructionCount() > kMostInlined &&
          !function.hasFnAttribute(Attribute::AlwaysInline))
        function.addFnAttr(Attribute::NoInline);
    }
  }
  Function &kernel = *program.getFunction(kKernel);
  kernel.setConvergent();
  kernel.setCallingConv(is_amd ? CallingConv::AMDGPU_KERNEL : CallingConv::PTX_Kernel);
  const std::string lanes = std::to_string(kBlockLanes);
  if (!is_amd) return kernel.addFnAttr("nvvm.maxntid", has_teams ? lanes : "1");
  constexpr unsigned kCodeObjectVersion = 500;
  program.addModuleFlag(Module::Error, "amdhsa_code_object_version", kCodeObjectVersion);
  // Told of a single lane, LLVM 22 selects an instruction that gfx11 does not have.
  kernel.addFnAttr("amdgpu-flat-work-group-size", has_teams ? "1," + lanes : "1,64");
  kernel.setVisibility(GlobalValue::ProtectedVisibility);
  program.getNamedGlobal(kLayout)->setVisibility(GlobalValue::ProtectedVisibility);
}

}  // namespace hostrpc::program
