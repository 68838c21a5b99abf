// The pass reads a call as NVPTX has it: each struct argument is one pointer to a copy, and a
// struct result is a struct or is in memory. Other devices spread structs over several values.
#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/common/records.h"
#include "compiler/common/signature_record.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

class Regrouper {
 public:
  Regrouper(CallInst &call, contracts::Signature signature)
      : call_(call), signature_(std::move(signature)), builder_(&call) {}

  void run() {
    if (call_.hasStructRetAttr()) keep_operand();
    for (contracts::Type &parameter : signature_.parameters) add_parameter(parameter);
    while (next_ < call_.getFunctionType()->getNumParams()) keep_operand();
    const auto types = map_to_vector(arguments_, [](Value *value) { return value->getType(); });
    while (next_ < call_.arg_size()) keep_operand();

    const auto pieces = std::exchange(signature_.result.device_pieces, std::nullopt);
    Type *result = pieces ? StructType::get(bytes_for(signature_.result)) : call_.getType();
    CallInst *whole = builder_.CreateCall(FunctionType::get(result, types, signature_.is_variadic),
                                          call_.getCalledOperand(), arguments_);
    const AttributeList old = call_.getAttributes();
    whole->setAttributes(AttributeList::get(
        context(), old.getFnAttrs(), pieces ? AttributeSet() : old.getRetAttrs(), attributes_));
    add_attribute(*whole, records::kSignature, records::encode(signature_));
    if (!call_.use_empty())
      call_.replaceAllUsesWith(pieces ? piece_of(*whole, pieces->front()) : whole);
    call_.eraseFromParent();
  }

 private:
  LLVMContext &context() const { return builder_.getContext(); }

  ArrayType *bytes_for(const contracts::Type &type) {
    return ArrayType::get(builder_.getInt8Ty(), type.size);
  }

  // A piece may be wider than the struct's last bytes.
  AllocaInst *memory_for(const contracts::Type &type) {
    constexpr uint64_t kWord = 8;
    return create_local_bytes(*call_.getFunction(), alignTo(type.size, kWord),
                              Align(std::max(type.alignment, kWord)));
  }

  Value *at(AllocaInst *memory, uint64_t offset) {
    return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), memory, offset);
  }

  void keep_operand() {
    arguments_.push_back(call_.getArgOperand(next_));
    attributes_.push_back(call_.getParamAttributes(next_++));
  }

  void add_parameter(contracts::Type &type) {
    if (std::exchange(type.device_passes_address, false)) {
      const Align alignment = call_.getParamAlign(next_).valueOrOne();
      return add_copy(call_.getArgOperand(next_++), type, alignment);
    }
    const auto pieces = std::exchange(type.device_pieces, std::nullopt);
    if (!pieces) return keep_operand();
    AllocaInst *memory = memory_for(type);
    // Padding is sent too, and a value that is partly undefined would be so as a whole.
    builder_.CreateMemSet(memory, builder_.getInt8(0), alignTo(type.size, 8), memory->getAlign());
    for (const uint64_t offset : *pieces) {
      builder_.CreateAlignedStore(builder_.CreateFreeze(call_.getArgOperand(next_++)),
                                  at(memory, offset), commonAlignment(memory->getAlign(), offset));
    }
    add_copy(memory, type, memory->getAlign());
  }

  void add_copy(Value *address, const contracts::Type &type, Align alignment) {
    arguments_.push_back(address);
    attributes_.push_back(AttributeSet::get(
        context(),
        AttrBuilder(context()).addByValAttr(bytes_for(type)).addAlignmentAttr(alignment)));
  }

  Value *piece_of(CallInst &whole, uint64_t offset) {
    AllocaInst *memory = memory_for(signature_.result);
    builder_.CreateStore(&whole, memory);
    return builder_.CreateAlignedLoad(call_.getType(), at(memory, offset),
                                      commonAlignment(memory->getAlign(), offset));
  }

  CallInst &call_;
  contracts::Signature signature_;
  IRBuilder<> builder_;
  unsigned next_ = 0;  // Operand of the old call.
  SmallVector<Value *> arguments_;
  SmallVector<AttributeSet> attributes_;
};

bool is_spread(const contracts::Type &type) {
  return type.device_pieces || type.device_passes_address;
}

}  // namespace

void make_aggregates_whole(Module &program) {
  for (CallInst *call : calls_of_declarations(program)) {
    auto signature = records::decode(call->getFnAttr(records::kSignature).getValueAsString());
    // A call that does not match is refused later.
    if (signature && (is_spread(signature->result) || any_of(signature->parameters, is_spread)) &&
        (is_through_pointer(*call) || records::describes(*signature, *call))) {
      Regrouper(*call, std::move(*signature)).run();
    }
  }
}

}  // namespace hostrpc::pass
