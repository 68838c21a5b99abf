// An IRBuilder that can also read a lane's registers and call the device process's services.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <array>
#include <cstddef>

#include "cpu-device/common/lane_abi.h"

namespace hostrpc::cpu {

class LaneBuilder : public llvm::IRBuilder<> {
 public:
  explicit LaneBuilder(llvm::Instruction *before) : IRBuilder(before) {}
  explicit LaneBuilder(llvm::BasicBlock *at_end) : IRBuilder(at_end) {}

  template <typename Enum>
  llvm::Value *word(Enum value) {
    return getInt64(static_cast<uint64_t>(value));
  }

  // The bits of a scalar, as a service takes them.
  llvm::Value *to_word(llvm::Value *value) {
    llvm::Type *type = value->getType();
    if (type->isPointerTy()) return CreatePtrToInt(value, getInt64Ty());
    return CreateZExt(CreateBitCast(value, getIntNTy(type->getScalarSizeInBits())), getInt64Ty());
  }

  // The reverse. A pair is a 32-bit value and a predicate.
  llvm::Value *from_word(llvm::Value *bits, llvm::Type *type) {
    if (type->isVoidTy()) return bits;
    if (type->isPointerTy()) return CreateIntToPtr(bits, type);
    if (!type->isStructTy()) {
      return CreateBitCast(CreateTrunc(bits, getIntNTy(type->getScalarSizeInBits())), type);
    }
    llvm::Value *pair = CreateInsertValue(llvm::PoisonValue::get(type),
                                          from_word(bits, type->getStructElementType(0)), 0);
    return CreateInsertValue(pair, CreateTrunc(CreateLShr(bits, 32), getInt1Ty()), 1);
  }

  llvm::CallInst *call_service(Service service, llvm::ArrayRef<llvm::Value *> arguments = {}) {
    llvm::SmallVector<llvm::Value *> words;
    for (llvm::Value *argument : arguments) words.push_back(to_word(argument));
    const llvm::SmallVector<llvm::Type *> types(words.size(), getInt64Ty());
    llvm::CallInst *call =
        CreateCall(GetInsertBlock()->getModule()->getOrInsertFunction(
                       kImports[static_cast<size_t>(service)],
                       llvm::FunctionType::get(getInt64Ty(), types, /*isVarArg=*/false)),
                   words);
    call->setDoesNotThrow();
    if (service == Service::kRegisters || service == Service::kAddressSpace ||
        service == Service::kRounded) {
      call->setDoesNotAccessMemory();
      call->addFnAttr(llvm::Attribute::WillReturn);
    } else {
      // Lanes meet by return address, so these calls must be neither copied nor merged.
      call->setConvergent();
      call->setCannotMerge();
    }
    return call;
  }

  llvm::Value *register_address(size_t offset) {
    return CreatePtrAdd(CreateIntToPtr(call_service(Service::kRegisters), getPtrTy()),
                        getInt64(offset));
  }

  llvm::Value *read_register(size_t offset, llvm::Type *type) {
    llvm::LoadInst *load = CreateLoad(type, register_address(offset));
    load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(getContext(), {}));
    return load;
  }
};

}  // namespace hostrpc::cpu
