// Makes calls between the program's functions independent of the host's calling convention.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/hidden_parameter.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// x86-64's va_list, whose inline va_arg clang has already written. With these offsets the registers
// are used up, and it takes every argument from memory.
constexpr uint32_t kIntegersUsedUp = 48;
constexpr uint32_t kFloatsUsedUp = 176;
constexpr uint64_t kListBytes = 24;
constexpr Align kListAlignment = Align::Constant<8>();

// x86-64 passes floats and vectors in registers of their own, whatever comes between them.
bool is_floating(const Type *type) { return type->isFloatingPointTy() || type->isVectorTy(); }

void match_call(CallInst &call, Function &function) {
  IRBuilder<> builder(&call);
  CallInst *matched = call_loosely(builder, function, to_vector_of<Value *>(call.args()));
  for (unsigned i = function.arg_size(); i < matched->arg_size(); ++i)
    matched->addParamAttrs(i, AttrBuilder(call.getContext(), call.getParamAttributes(i)));
  replace_instruction(call, call.use_empty() ? nullptr : coerce(builder, matched, call.getType()));
}

// Only the host's convention says where the pieces of a struct go.
bool may_pass_structs(FunctionType &type, const AttributeList &attributes) {
  return attributes.hasAttrSomewhere(Attribute::ByVal) ||
         any_of(type.subtypes(), IsaPred<StructType, VectorType>);
}

// A call through a pointer of the wrong type is made on the host. The load is volatile so that the
// optimiser does not make the call direct again.
void call_through_pointer(CallBase &call, Function &function) {
  auto *pointer = new GlobalVariable(*function.getParent(), function.getType(), false,
                                     GlobalValue::PrivateLinkage, &function);
  call.setCalledOperand(IRBuilder<>(&call).CreateLoad(function.getType(), pointer, true));
}

// All of a function's calls share `memory`, which holds a va_list and then the arguments.
Value *pack_list(CallInst &call, AllocaInst *&memory) {
  const DataLayout &layout = call.getDataLayout();
  if (memory == nullptr)
    memory = pass::create_local_bytes(*call.getFunction(), 0, Stack::kAlignment);
  IRBuilder<> builder(&call);
  const auto at = [&](uint64_t offset) {
    return builder.CreatePtrAdd(memory, builder.getInt64(offset));
  };
  const uint64_t first = alignTo(kListBytes, Stack::kAlignment);
  uint64_t end = first;
  for (unsigned i = call.getFunctionType()->getNumParams(); i < call.arg_size(); ++i) {
    Value *value = call.getArgOperand(i);
    Type *copied = call.getParamByValType(i);
    Type *type = copied != nullptr ? copied : value->getType();
    const Align alignment =
        std::max(kListAlignment, copied != nullptr ? call.getParamAlign(i).valueOrOne()
                                                   : layout.getABITypeAlign(type));
    memory->setAlignment(std::max(memory->getAlign(), alignment));
    end = alignTo(end, alignment);
    if (copied != nullptr) {
      builder.CreateMemCpy(at(end), alignment, value, Align(1), layout.getTypeAllocSize(type));
    } else {
      const bool is_narrow = type->isIntegerTy() && type->getIntegerBitWidth() < 64;
      builder.CreateAlignedStore(
          is_narrow ? builder.CreateZExt(value, builder.getInt64Ty()) : value, at(end), alignment);
    }
    end += alignTo(layout.getTypeAllocSize(type), kListAlignment);
  }
  if (end > memory->getAllocatedType()->getArrayNumElements())
    memory->setAllocatedType(ArrayType::get(builder.getInt8Ty(), end));
  builder.CreateStore(builder.getInt32(kIntegersUsedUp), at(0));
  builder.CreateStore(builder.getInt32(kFloatsUsedUp), at(4));
  builder.CreateStore(at(first), at(8));
  return memory;
}

Function *with_list_parameter(Function &function) {
  SmallVector<Type *> parameters(function.getFunctionType()->params());
  parameters.push_back(PointerType::getUnqual(function.getContext()));
  Function *fixed =
      pass::change_type(function, *FunctionType::get(function.getReturnType(), parameters, false));
  fixed->addFnAttr(kTakesList);
  return fixed;
}

void lower_list_intrinsics(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (!isa<VAStartInst, VACopyInst, VAEndInst>(instruction)) continue;
    if (!isa<VAEndInst>(instruction)) {
      Value *source = isa<VACopyInst>(instruction) ? instruction.getOperand(1)
                                                   : function.getArg(function.arg_size() - 1);
      IRBuilder<>(&instruction)
          .CreateMemCpy(instruction.getOperand(0), kListAlignment, source, kListAlignment,
                        kListBytes);
    }
    instruction.eraseFromParent();
  }
}

void copy_own_arguments(Function &function) {
  for (Argument &parameter : function.args()) {
    Type *type = parameter.getParamByValType();
    if (type == nullptr) continue;
    const uint64_t bytes = function.getDataLayout().getTypeAllocSize(type);
    const Align alignment = parameter.getParamAlign().value_or(kListAlignment);
    AllocaInst *copy = pass::create_local_bytes(function, bytes, alignment);
    parameter.replaceAllUsesWith(copy);
    IRBuilder<>(&*function.front().getFirstNonPHIOrDbgOrAlloca())
        .CreateMemCpy(copy, alignment, &parameter, Align(1), bytes);
  }
}

}  // namespace

// A call with no prototype looks variadic.
bool is_of_type(const Function &function, const CallBase &call) {
  const FunctionType &type = *call.getFunctionType();
  if (function.getFunctionType()->params() != type.params() ||
      (function.getReturnType() != type.getReturnType() && !call.getType()->isVoidTy()) ||
      (function.isVarArg() ? !type.isVarArg() : call.arg_size() != type.getNumParams()))
    return false;
  return all_of(function.args(), [&](const Argument &parameter) {
    return parameter.hasByValAttr() == call.isByValArgument(parameter.getArgNo());
  });
}

Value *coerce(IRBuilder<> &builder, Value *value, Type *type) {
  Type *given = value->getType();
  if (given == type) return value;
  if (given->isIntOrPtrTy() && type->isIntOrPtrTy()) {
    Value *word = given->isPointerTy() ? builder.CreatePtrToInt(value, builder.getInt64Ty())
                                       : builder.CreateSExtOrTrunc(value, builder.getInt64Ty());
    return type->isPointerTy() ? builder.CreateIntToPtr(word, type)
                               : builder.CreateSExtOrTrunc(word, type);
  }
  if (given->isFloatingPointTy() && type->isFloatingPointTy())
    return builder.CreateFPCast(value, type);
  if (is_floating(given) && is_floating(type) && CastInst::isBitCastable(given, type))
    return builder.CreateBitCast(value, type);
  return Constant::getNullValue(type);
}

CallInst *call_loosely(IRBuilder<> &builder, Function &function, ArrayRef<Value *> arguments) {
  SmallVector<Value *> fitting;
  SmallVector<Value *> rest(arguments);
  for (Type *type : function.getFunctionType()->params()) {
    auto *next = find_if(rest, [&](const Value *argument) {
      return is_floating(argument->getType()) == is_floating(type);
    });
    fitting.push_back(next != rest.end() ? coerce(builder, *next, type)
                                         : Constant::getNullValue(type));
    if (next != rest.end()) rest.erase(next);
  }
  if (function.isVarArg()) append_range(fitting, rest);
  CallInst *call = builder.CreateCall(&function, fitting);
  call->setCallingConv(function.getCallingConv());
  for (Argument &parameter : function.args()) {
    if (parameter.hasByValAttr())
      call->addParamAttr(parameter.getArgNo(), parameter.getAttribute(Attribute::ByVal));
  }
  return call;
}

void divert_mismatched_struct_calls(Module &program) {
  for (Function &function : program) {
    if (function.isDeclaration()) continue;
    for (CallBase *call : pass::direct_calls(function)) {
      if (!is_of_type(function, *call) &&
          (may_pass_structs(*function.getFunctionType(), function.getAttributes()) ||
           may_pass_structs(*call->getFunctionType(), call->getAttributes())))
        call_through_pointer(*call, function);
    }
  }
}

void match_calls_to_definitions(Module &program) {
  for (Function &function : program) {
    if (function.isDeclaration()) continue;
    for (CallBase *call : pass::direct_calls(function)) {
      if (call->getFunctionType() != function.getFunctionType())
        match_call(*cast<CallInst>(call), function);
    }
  }
}

void lower_variadics(Module &program) {
  DenseMap<Function *, AllocaInst *> memories;
  SmallVector<Function *> changed;
  for (Function *function : to_vector(make_pointer_range(program))) {
    if (function->isVarArg() && !function->isDeclaration())
      changed.push_back(with_list_parameter(*function));
  }
  for (Function *function : changed) {
    for (CallBase *old : pass::direct_calls(*function)) {
      auto &call = *cast<CallInst>(old);
      SmallVector<Value *> arguments(call.args().begin(),
                                     call.args().begin() + function->arg_size() - 1);
      arguments.push_back(pack_list(call, memories[call.getFunction()]));
      IRBuilder<> builder(&call);
      replace_instruction(call, call_loosely(builder, *function, arguments));
    }
  }
  for_each(program, lower_list_intrinsics);
}

// Attributes go too: they describe memory and calls that the later steps change.
void lower_struct_arguments(Module &program) {
  const auto without_facts = [&](AttributeList attributes) {
    AttrBuilder kept(program.getContext());
    for (const auto kind : {Attribute::AlwaysInline, Attribute::NoInline, Attribute::OptimizeNone,
                            Attribute::Cold, Attribute::NoUnwind}) {
      if (attributes.hasFnAttr(kind)) kept.addAttribute(kind);
    }
    return AttributeList::get(program.getContext(), AttributeList::FunctionIndex, kept);
  };
  for (Function &function : program) {
    if (function.isDeclaration()) continue;
    copy_own_arguments(function);
    function.setAttributes(without_facts(function.getAttributes()));
    function.setCallingConv(CallingConv::C);
    for (CallBase *call : pass::direct_calls(function)) {
      // The callee will copy such an argument from the caller's frame.
      if (call->hasByValArgument()) cast<CallInst>(call)->setTailCall(false);
      call->setAttributes(without_facts(call->getAttributes()));
      call->setCallingConv(CallingConv::C);
    }
  }
}

}  // namespace hostrpc::program
