// Generates the host's call of one function, as the x86-64 System V ABI has it.
#include "common/contracts/signature.h"
#include "common/format/format.h"
#include "compiler/pass/emit/host_module.h"
#include "compiler/pass/ir/building.h"

namespace hostrpc::pass {

using namespace llvm;
namespace passed = contracts::passed;

namespace {

constexpr uint64_t kWord = 8;

bool is_in_registers(const HostValue &value) {
  return value.passing != passed::kOnStack && value.passing != passed::kByAddress;
}

class HostCallBuilder {
 public:
  HostCallBuilder(IRBuilder<> &builder, const Prototype &prototype, Value *desc)
      : builder_(builder), prototype_(prototype), desc_(desc) {}

  void emit() {
    const HostValue &result = prototype_.result;
    Value *result_memory = result.is_in_pieces() ? temporary(result) : nullptr;
    if (!is_in_registers(result)) {
      add(result_memory, AttrBuilder(context()).addStructRetAttr(bytes(result)));
      --integer_registers_;
    }
    const size_t first = arguments_.size();
    size_t num_fixed = SIZE_MAX;
    for (const auto [index, argument] : enumerate(prototype_.arguments)) {
      if (index == prototype_.first_variadic) num_fixed = arguments_.size();
      argument.scalar != nullptr ? add_scalar(argument) : add_aggregate(argument);
    }

    const auto types = map_to_vector(ArrayRef(arguments_).take_front(num_fixed),
                                     [](const Value *v) { return v->getType(); });
    auto *type = FunctionType::get(result_type(), types, prototype_.first_variadic.has_value());
    CallInst *call = builder_.CreateCall(type, target(*type, first), arguments_);
    call->setAttributes(AttributeList::get(context(), {}, {}, attributes_));
    if (result_memory == nullptr) {
      if (!call->getType()->isVoidTy()) set_result(call);
      return;
    }
    store_result(*call, result_memory);
    if (result.is_returned_in_memory()) {
      builder_.CreateMemCpy(next(builder_.getPtrTy()), Align(1), result_memory, Align(kWord),
                            result.size);
    } else {
      set_result(builder_.CreateLoad(builder_.getInt64Ty(), result_memory));
    }
  }

 private:
  LLVMContext &context() const { return builder_.getContext(); }
  Type *bytes(const HostValue &value) const {
    return ArrayType::get(builder_.getInt8Ty(), alignTo(value.size, kWord));
  }
  static Align alignment(const HostValue &value) { return Align(std::max(value.alignment, kWord)); }

  Value *temporary(const HostValue &value) {
    AllocaInst *memory = builder_.CreateAlloca(bytes(value));
    memory->setAlignment(alignment(value));
    // Padding must not be undefined when it is read with its neighbours.
    builder_.CreateMemSet(memory, builder_.getInt8(0), alignTo(value.size, kWord),
                          alignment(value));
    return memory;
  }

  Value *word_of(Value *memory, size_t index) {
    return builder_.CreateConstGEP1_64(builder_.getInt64Ty(), memory, index);
  }

  Value *call_library(StringRef name, Type *result, ArrayRef<Value *> operands) {
    CallInst *call = call_runtime(builder_, name, result, operands);
    // Saves a jump through the linker's table for each lane and argument.
    call->getCalledFunction()->addFnAttr(Attribute::NonLazyBind);
    return call;
  }

  Value *next(Type *type) {
    Value *word = call_library("__kmpc_host_rpc_get_arg", builder_.getInt64Ty(),
                               {desc_, builder_.getInt32(next_word_++)});
    return from_wire(builder_, word, type);
  }

  void set_result(Value *value) {
    call_library("__kmpc_host_rpc_set_ret_val", builder_.getVoidTy(),
                 {desc_, to_wire(builder_, value)});
  }

  void add(Value *argument, const AttrBuilder &attributes) {
    arguments_.push_back(argument);
    attributes_.push_back(AttributeSet::get(context(), attributes));
  }

  // A value goes into registers whole or not at all.
  bool take_registers(int integers, int floats) {
    if (integers > integer_registers_ || floats > float_registers_) return false;
    integer_registers_ -= integers;
    float_registers_ -= floats;
    return true;
  }

  Value *assemble(const HostValue &value) {
    Value *memory = temporary(value);
    if (value.is_staged()) {
      builder_.CreateMemCpy(memory, alignment(value), next(builder_.getPtrTy()), Align(1),
                            value.size);
      return memory;
    }
    for (unsigned i = 0; i < value.num_words(); ++i)
      builder_.CreateStore(next(builder_.getInt64Ty()), word_of(memory, i));
    return memory;
  }

  void add_scalar(const HostValue &value) {
    AttrBuilder attributes(context());
    if (value.extension != Attribute::None) attributes.addAttribute(value.extension);
    add(value.is_in_pieces() ? builder_.CreateLoad(value.scalar, assemble(value))
                             : next(value.scalar),
        attributes);
    const bool is_float = value.scalar->isFloatingPointTy();
    take_registers(is_float ? 0 : static_cast<int>(value.num_words()), is_float ? 1 : 0);
  }

  Type *piece_type(char place) const {
    return place == passed::kFloat ? builder_.getDoubleTy() : builder_.getInt64Ty();
  }

  void add_aggregate(const HostValue &value) {
    Value *memory = assemble(value);
    const auto needs = [&](char place) { return static_cast<int>(count(value.passing, place)); };
    if (value.passing == passed::kByAddress) {
      take_registers(1, 0);
      add(memory, AttrBuilder(context()));
    } else if (is_in_registers(value) &&
               take_registers(needs(passed::kInteger), needs(passed::kFloat))) {
      for (const auto [index, place] : enumerate(value.passing)) {
        if (place != passed::kNowhere)
          add(builder_.CreateLoad(piece_type(place), word_of(memory, index)),
              AttrBuilder(context()));
      }
    } else {
      add(memory,
          AttrBuilder(context()).addByValAttr(bytes(value)).addAlignmentAttr(alignment(value)));
    }
  }

  Type *result_type() const {
    const HostValue &result = prototype_.result;
    if (result.scalar != nullptr) return result.scalar;
    SmallVector<Type *> pieces;
    for (const char place : is_in_registers(result) ? result.passing : "") {
      if (place != passed::kNowhere) pieces.push_back(piece_type(place));
    }
    return pieces.empty() ? builder_.getVoidTy() : StructType::get(context(), pieces);
  }

  void store_result(CallInst &call, Value *memory) {
    const HostValue &result = prototype_.result;
    if (result.scalar != nullptr) builder_.CreateStore(&call, memory);
    if (!call.getType()->isStructTy()) return;
    unsigned piece = 0;
    for (const auto [index, place] : enumerate(result.passing)) {
      if (place != passed::kNowhere)
        builder_.CreateStore(builder_.CreateExtractValue(&call, piece++), word_of(memory, index));
    }
  }

  Value *target(FunctionType &type, size_t first_argument) {
    if (prototype_.is_through_pointer) return next(builder_.getPtrTy());
    if (!prototype_.virtual_slot) {
      Module &host = *builder_.GetInsertBlock()->getModule();
      Value *function = host.getOrInsertFunction(prototype_.symbol, &type).getCallee();
      // Only the address tells whether the symbol is glibc's, or is defined, wrapped or preloaded.
      return may_have_substitute(prototype_.symbol)
                 ? call_library("__hostrpc_substitute_for", builder_.getPtrTy(), function)
                 : function;
    }
    Value *table = builder_.CreateLoad(builder_.getPtrTy(), arguments_[first_argument]);
    return builder_.CreateLoad(builder_.getPtrTy(), word_of(table, *prototype_.virtual_slot));
  }

  IRBuilder<> &builder_;
  const Prototype &prototype_;
  Value *desc_;
  unsigned next_word_ = 0;
  int integer_registers_ = 6;
  int float_registers_ = 8;
  SmallVector<Value *> arguments_;
  SmallVector<AttributeSet> attributes_;
};

}  // namespace

void emit_host_call(IRBuilder<> &builder, const Prototype &prototype, Value *desc) {
  HostCallBuilder(builder, prototype, desc).emit();
}

}  // namespace hostrpc::pass
