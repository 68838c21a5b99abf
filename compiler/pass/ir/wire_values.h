// Conversions between an argument or result and the 64 bits that carry it.
#pragma once

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/pass/ir/target.h"

namespace hostrpc::pass {

inline llvm::Value *to_wire(llvm::IRBuilder<> &builder, llvm::Value *value) {
  llvm::Type *type = value->getType();
  llvm::Type *word = builder.getInt64Ty();
  if (type->isPointerTy()) {
    return builder.CreatePtrToInt(to_generic(builder, value), word);
  }
  llvm::Value *bits = builder.CreateBitCast(value, builder.getIntNTy(type->getScalarSizeInBits()));
  return builder.CreateIntCast(bits, word, type->isIntegerTy() && !type->isIntegerTy(1));
}

inline llvm::Value *from_wire(llvm::IRBuilder<> &builder, llvm::Value *word, llvm::Type *type) {
  if (type->isPointerTy()) {
    return builder.CreateAddrSpaceCast(builder.CreateIntToPtr(word, builder.getPtrTy()), type);
  }
  llvm::Value *bits = builder.CreateTrunc(word, builder.getIntNTy(type->getScalarSizeInBits()));
  return builder.CreateBitCast(bits, type);
}

// Declares the function with the types of `arguments`, whose pointers become generic, and calls it.
inline llvm::CallInst *call_runtime(llvm::IRBuilder<> &builder, llvm::StringRef name,
                                    llvm::Type *result, llvm::ArrayRef<llvm::Value *> arguments) {
  const auto generic =
      llvm::map_to_vector(arguments, [&](llvm::Value *v) { return to_generic(builder, v); });
  const auto types = llvm::map_to_vector(generic, [](llvm::Value *v) { return v->getType(); });
  llvm::Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), generic);
}

}  // namespace hostrpc::pass
