#include "compiler/frontend/ast/device_abi.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/CGFunctionInfo.h>
#include <clang/CodeGen/CodeGenABITypes.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/Module.h>

namespace hostrpc::frontend {
namespace {

using clang::CodeGen::ABIArgInfo;

bool is_aggregate(const contracts::Type &type) { return type.kind == contracts::Kind::kAggregate; }

// Where the values that stand for the struct lie in it. A result is never more than one.
std::vector<uint64_t> piece_offsets(const ABIArgInfo &passing, const llvm::DataLayout &layout,
                                    bool is_result) {
  if (passing.isIgnore()) return {};
  auto *fields = dyn_cast<llvm::StructType>(passing.getCoerceToType());
  if (is_result || fields == nullptr || !passing.isDirect() || !passing.getCanBeFlattened())
    return {passing.getDirectOffset()};
  std::vector<uint64_t> offsets;
  for (const llvm::TypeSize offset : layout.getStructLayout(fields)->getMemberOffsets())
    offsets.push_back(passing.getDirectOffset() + offset.getFixedValue());
  return offsets;
}

}  // namespace

contracts::Signature DeviceAbi::complete(contracts::Signature signature,
                                         const clang::FunctionProtoType &type) {
  if (compiler_.getTarget().getTriple().isNVPTX() ||
      (!is_aggregate(signature.result) && llvm::none_of(signature.parameters, is_aggregate)))
    return signature;
  clang::ASTContext &context = compiler_.getASTContext();
  if (!generator_) {
    generator_ = clang::CreateLLVMCodeGen(compiler_, "hostrpc-abi", context_);
    generator_->Initialize(context);
  }
  llvm::SmallVector<clang::CanQualType> parameters;
  if (signature.has_this) parameters.push_back(context.VoidPtrTy);
  for (const clang::QualType parameter : type.getParamTypes())
    parameters.push_back(context.getCanonicalParamType(parameter));
  const clang::CodeGen::CGFunctionInfo &arranged = clang::CodeGen::arrangeFreeFunctionCall(
      generator_->CGM(), context.getCanonicalType(type.getReturnType()).getUnqualifiedType(),
      parameters, type.getExtInfo(), clang::CodeGen::RequiredArgs::All);

  const auto record = [&](contracts::Type &found, const ABIArgInfo &passing, bool is_result) {
    if (!is_aggregate(found)) return;
    if (passing.isIndirect() || passing.isIndirectAliased()) {
      found.device_passes_address = !is_result;
    } else if (passing.isIgnore() || passing.isDirect() || passing.isExtend()) {
      found.device_pieces =
          piece_offsets(passing, generator_->GetModule()->getDataLayout(), is_result);
    }
  };
  record(signature.result, arranged.getReturnInfo(), true);
  for (auto [parameter, argument] : llvm::zip(signature.parameters, arranged.arguments()))
    record(parameter, argument.info, false);
  return signature;
}

}  // namespace hostrpc::frontend
