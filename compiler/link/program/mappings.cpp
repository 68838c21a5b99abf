#include "compiler/link/program/mappings.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <sys/mman.h>

#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/plan/callee.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// Whether argument `number` may have `flag` set, or clear. `call` is null if it is not known.
bool may_have(const CallBase *call, unsigned number, unsigned flag, bool is_set) {
  const auto *value = call != nullptr && number < call->arg_size()
                          ? dyn_cast<ConstantInt>(call->getArgOperand(number))
                          : nullptr;
  return value == nullptr || ((value->getZExtValue() & flag) != 0) == is_set;
}

bool may_be_in_view(const Value *pointer) {
  return pointer->getType()->isPointerTy() &&
         !isa<AllocaInst, Constant>(getUnderlyingObject(pointer));
}

Value *address_of_volatile(Instruction &access) {
  if (!access.isVolatile() && !access.isAtomic()) return nullptr;
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(access)) return access.getOperand(0);
  return getLoadStorePointerOperand(&access);
}

void watch_store(Instruction &store, Value *address, Value *bytes) {
  if (!may_be_in_view(address)) return;
  IRBuilder<> builder(store.getNextNode());
  builder.CreateCall(&runtime_function(*store.getModule(), "__hostrpc_after_store"),
                     {address, builder.CreateZExt(bytes, builder.getInt64Ty())});
}

// Whether the call is of code that watch_stores does not see.
bool may_store_unseen(const CallInst &call) {
  const auto *callee = dyn_cast<Function>(call.getCalledOperand());
  return !call.onlyReadsMemory() && !pass::is_of_helper(call) &&
         (callee == nullptr || (callee->isDeclaration() && !callee->isIntrinsic()));
}

// A function that is left out of these two lists is only slower.
bool leaves_files_alone(const CallInst &call, StringRef name) {
  if (pass::is_of_helper(call)) {
    name.consume_front(pass::kHelperPrefix);
    return !is_contained(
        {"borrow_input", "borrow_output", "divided_by_zero", "stack_is_full", "fail", "refuse"},
        name);
  }
  constexpr StringLiteral kPrefixes[] = {"str",       "wcs",    "ato",     "rand",     "drand48",
                                         "sprintf",   "sscanf", "vsprint", "snprintf", "vsnprintf",
                                         "localtime", "gmtime", "mktime",  "regexec",  "mb"};
  return call.doesNotAccessMemory() ||
         (is_in_c_library(pass::callee_symbol(call)) &&
          any_of(kPrefixes, [&](StringRef prefix) { return name.starts_with(prefix); }));
}

// The stream or descriptor, if the call does nothing but write to it.
Value *output_of(IRBuilder<> &builder, CallInst &call, StringRef name) {
  if (is_contained({"printf", "vprintf", "puts"}, name)) {
    return builder.CreateLoad(builder.getPtrTy(),
                              call.getModule()->getNamedGlobal("__hostrpc_c_stdout"));
  }
  const bool is_first = is_contained({"__hostrpc_host_borrow_output", "fprintf", "vfprintf",
                                      "write", "pwrite", "writev", "dprintf"},
                                     name);
  return is_first && call.arg_size() != 0 ? call.getArgOperand(0) : nullptr;
}

}  // namespace

Mappings Mappings::of(const Module &program) {
  constexpr unsigned kProtection = 2;
  constexpr unsigned kFlags = 3;
  Mappings found;
  for (const StringRef name : {"mmap", "mmap64"}) {
    const Function *function = program.getFunction(name);
    if (function == nullptr || !function->isDeclaration()) continue;
    for (const Use &use : function->uses()) {
      const auto *call = pass::is_callee(use) ? cast<CallBase>(use.getUser()) : nullptr;
      if (!may_have(call, kFlags, MAP_ANONYMOUS, false)) continue;
      found.of_files = true;
      if (!may_have(call, kFlags, MAP_SHARED, true)) continue;
      found.shared = true;
      found.shared_and_writable |= may_have(call, kProtection, PROT_WRITE, true);
    }
  }
  return found;
}

void watch_volatile_accesses(Module &program) {
  for (Function &function : program) {
    for (Instruction *access : to_vector(make_pointer_range(instructions(function)))) {
      Value *address = address_of_volatile(*access);
      if (address == nullptr || !may_be_in_view(address)) continue;
      for (Instruction *place : {access, access->getNextNode()}) {
        IRBuilder<> builder(place);
        pass::call_runtime(builder, "__hostrpc_around_volatile", builder.getVoidTy(), {address});
      }
    }
  }
}

void watch_stores(Module &program) {
  const auto count = [&](uint64_t bytes) {
    return ConstantInt::get(Type::getInt64Ty(program.getContext()), bytes);
  };
  for (Function &function : program) {
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
      if (auto *store = dyn_cast<StoreInst>(instruction)) {
        watch_store(*store, store->getPointerOperand(),
                    count(program.getDataLayout().getTypeStoreSize(getLoadStoreType(store))));
      } else if (auto *fill = dyn_cast<MemIntrinsic>(instruction)) {
        watch_store(*fill, fill->getRawDest(), fill->getLength());
      } else if (auto *call = dyn_cast<CallInst>(instruction);
                 call != nullptr && may_store_unseen(*call)) {
        for (Value *argument : call->args()) watch_store(*call, argument, count(UINT64_MAX));
      }
    }
  }
}

void watch_file_call(CallInst &call) {
  const bool is_named = isa<Function>(call.getCalledOperand());
  const StringRef name =
      is_named ? StringRef(contracts::library_name(pass::callee_symbol(call))) : "";
  if (is_named && leaves_files_alone(call, name)) return;
  Module &program = *call.getModule();
  IRBuilder<> builder(&call);
  Value *output = output_of(builder, call, name);
  const auto output_or = [&](Constant *nothing) -> Value * {
    return output != nullptr && output->getType() == nothing->getType() ? output : nothing;
  };
  Value *needs = builder.CreateCall(&runtime_function(program, "__hostrpc_before_file_call"),
                                    {output_or(ConstantPointerNull::get(builder.getPtrTy())),
                                     output_or(Constant::getAllOnesValue(builder.getInt32Ty()))});
  builder.SetInsertPoint(call.getNextNode());
  builder.CreateCall(&runtime_function(program, "__hostrpc_after_file_call"), {needs});
}

}  // namespace hostrpc::program
