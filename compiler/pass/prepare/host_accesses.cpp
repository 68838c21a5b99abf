// A statement may hand the kernel an address in the host's memory, as `int &n = counts[key]` does.
// Each access that such an address may reach first tests whether the device can make it, and is
// otherwise a host call.
#include <hostrpc/library_helpers.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/prepare/member_flow.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

CallInst *call_helper(IRBuilder<> &builder, StringRef name, Type *result,
                      ArrayRef<Value *> arguments) {
  CallInst *call = call_runtime(builder, (kHelperPrefix + name).str(), result, arguments);
  add_attribute(*call, records::kName, "access to host memory");
  add_attribute(*call, kInCase, kForHostPointer);
  return call;
}

void copy_on_host(IRBuilder<> &builder, Value *to, Value *from, Value *size) {
  call_helper(builder, "copy", builder.getVoidTy(),
              {to, from, builder.CreateZExt(size, builder.getInt64Ty())});
}

Value *size_of(Type *type, const Instruction &access) {
  return ConstantInt::get(Type::getInt64Ty(access.getContext()),
                          access.getDataLayout().getTypeStoreSize(type));
}

std::optional<library::Update> update_for(const AtomicRMWInst &update) {
  using library::Update;
  Type *type = update.getType();
  if (!type->isIntOrPtrTy() && !type->isFloatTy() && !type->isDoubleTy()) return std::nullopt;
  if (update.getDataLayout().getTypeStoreSize(type) > sizeof(uint64_t)) return std::nullopt;
  switch (update.getOperation()) {
    case AtomicRMWInst::Xchg: return Update::kExchange;
    case AtomicRMWInst::Add: return Update::kAdd;
    case AtomicRMWInst::Sub: return Update::kSubtract;
    case AtomicRMWInst::And: return Update::kAnd;
    case AtomicRMWInst::Or: return Update::kOr;
    case AtomicRMWInst::Xor: return Update::kXor;
    case AtomicRMWInst::Max: return Update::kMax;
    case AtomicRMWInst::Min: return Update::kMin;
    case AtomicRMWInst::UMax: return Update::kUnsignedMax;
    case AtomicRMWInst::UMin: return Update::kUnsignedMin;
    case AtomicRMWInst::UIncWrap: return Update::kIncrement;
    case AtomicRMWInst::UDecWrap: return Update::kDecrement;
    case AtomicRMWInst::FAdd: return Update::kAddReal;
    case AtomicRMWInst::FSub: return Update::kSubtractReal;
    default: return std::nullopt;
  }
}

Value *update_on_host(IRBuilder<> &builder, Instruction &access, library::Update update,
                      Value *value, Value *expected) {
  Value *old = call_helper(builder, "update", builder.getInt64Ty(),
                           {access.getOperand(0), size_of(value->getType(), access),
                            builder.getInt32(static_cast<uint32_t>(update)),
                            to_wire(builder, value), to_wire(builder, expected)});
  return from_wire(builder, old, value->getType());
}

// Returns what takes the place of the access's result.
Value *access_on_host(IRBuilder<> &builder, Instruction &access) {
  if (auto *fill = dyn_cast<MemSetInst>(&access)) {
    call_helper(builder, "fill", builder.getVoidTy(),
                {fill->getRawDest(), builder.CreateZExt(fill->getValue(), builder.getInt32Ty()),
                 builder.CreateZExt(fill->getLength(), builder.getInt64Ty())});
    return nullptr;
  }
  if (auto *copy = dyn_cast<MemTransferInst>(&access)) {
    copy_on_host(builder, copy->getRawDest(), copy->getRawSource(), copy->getLength());
    return nullptr;
  }
  if (auto *update = dyn_cast<AtomicRMWInst>(&access)) {
    return update_on_host(builder, access, update_for(*update).value_or(library::Update()),
                          update->getValOperand(), builder.getInt64(0));
  }
  if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&access)) {
    Value *expected = swap->getCompareOperand();
    Value *old = update_on_host(builder, access, library::Update::kCompareAndSwap,
                                swap->getNewValOperand(), expected);
    return builder.CreateInsertValue(
        builder.CreateInsertValue(PoisonValue::get(swap->getType()), old, 0),
        builder.CreateICmpEQ(old, expected), 1);
  }
  Type *type = getLoadStoreType(&access);
  Value *local = create_local(*access.getFunction(), type, "host_value");
  if (auto *store = dyn_cast<StoreInst>(&access)) {
    builder.CreateStore(store->getValueOperand(), local);
    copy_on_host(builder, store->getPointerOperand(), local, size_of(type, access));
    return nullptr;
  }
  copy_on_host(builder, local, getLoadStorePointerOperand(&access), size_of(type, access));
  return builder.CreateLoad(type, local);
}

// The caller copies a struct that is passed by value, so that copy is made an instruction.
Use &copy_argument(CallInst &call, Use &argument) {
  Type *type = call.getParamByValType(argument.getOperandNo());
  const Align alignment = call.getParamAlign(argument.getOperandNo()).valueOrOne();
  IRBuilder<> builder(&call);
  Value *local = create_local_bytes(
      *call.getFunction(), call.getDataLayout().getTypeAllocSize(type), alignment, "host_value");
  CallInst *copy = builder.CreateMemCpy(local, alignment, argument, alignment, size_of(type, call));
  argument.set(builder.CreateAddrSpaceCast(local, argument->getType()));
  return copy->getArgOperandUse(1);
}

// The string functions that have no handle have tested their pointers already.
bool needs_device_memory(const Use &use) {
  const auto *call = dyn_cast<CallInst>(use.getUser());
  if (call == nullptr) return isa<AtomicRMWInst>(use.getUser()) && use.getOperandNo() == 0;
  const Function *callee = call->getCalledFunction();
  if (!call->isArgOperand(&use) || call->isInlineAsm()) return call->isInlineAsm();
  if (callee == nullptr || !callee->isDeclaration()) return false;
  if (callee->isIntrinsic()) return callee->isTargetIntrinsic() && !call->doesNotAccessMemory();
  StringRef name = callee->getName();
  return name == "free" || name.starts_with("__nv_") ||
         (name.consume_front("__hostrpc_libc_") &&
          (name.ends_with("dup") || name.starts_with("strtok") || name == "strsep"));
}

void refuse_host_address(Use &use) {
  auto *user = cast<Instruction>(use.getUser());
  IRBuilder<> builder(user);
  Value *is_readable =
      call_runtime(builder, "__hostrpc_device_reads", builder.getInt1Ty(), {use.get()});
  const DebugLoc line = user->getDebugLoc();
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateNot(is_readable), user, false));
  builder.SetCurrentDebugLocation(line);
  call_helper(builder, "refuse_address", builder.getVoidTy(),
              {builder.CreatePtrToInt(to_generic(builder, use.get()), builder.getInt64Ty())});
}

class HostAccesses {
 public:
  HostAccesses(Module &program, Callees &callees)
      : program_(program), callees_(callees), flow_(callees) {}

  void add_address(Value &address) {
    flow_.add_host_address(address);
    users_.insert(cast<Instruction>(address).getFunction());
  }

  void add_statement(CallInst &call) {
    const Callee &callee = callees_.of(call);
    const contracts::Type &result = callee.signature.result;
    if (result.kind == contracts::Kind::kPointer && result.pointee.kind != contracts::Kind::kOpaque)
      add_address(call);
    if (result.kind == contracts::Kind::kAggregate && result.holds_pointers)
      call.hasStructRetAttr() ? flow_.add_host_addresses_in_memory(*call.getArgOperand(0))
                              : flow_.add_host_addresses_in_value(call);
    for (const auto [index, type] : enumerate(callee.signature.parameters)) {
      Value &argument = *call.getArgOperand(callee.first_operand + index);
      if (type.kind == contracts::Kind::kPointer && type.pointee.holds_pointers &&
          !type.pointee.is_const && find_origin(argument, call).object != nullptr)
        flow_.add_host_addresses_in_memory(argument);
    }
    users_.insert(call.getFunction());
  }

  // Returns whether there was any access.
  bool forward() {
    if (users_.empty()) return false;
    flow_.run();
    const FunctionSet affected = beside_users();
    MapVector<Use *, bool> uses;  // With whether the address may only have been stored anywhere.
    flow_.for_each_pointer([&](Value &pointer, const Source &source, Position /*position*/) {
      if (pointer.getType()->getPointerAddressSpace() > 1 || is_device_memory(pointer)) return;
      for (Use &use : pointer.uses()) {
        const auto *user = dyn_cast<Instruction>(use.getUser());
        if (user != nullptr && (!source.is_stored || affected.contains(user->getFunction())))
          uses.try_emplace(&use, true).first->second &= source.is_stored;
      }
    });
    MapVector<Instruction *, SmallVector<Use *, 2>> accesses;
    SmallVector<Use *> refused;
    for (const auto &[use, is_guess] : uses) {
      if (Use *accessed = as_access(*use)) {
        accesses[cast<Instruction>(accessed->getUser())].push_back(accessed);
      } else if (!is_guess && needs_device_memory(*use)) {
        refused.push_back(use);
      }
    }
    for (Use *use : refused) refuse_host_address(*use);
    for (const auto &[access, addresses] : accesses) guard(*access, addresses);
    return !accesses.empty() || !refused.empty();
  }

 private:
  // A kernel that makes no such call keeps its code, though any pointer that it loads could be one.
  FunctionSet beside_users() const {
    FunctionSet affected;
    for (const Function &kernel : make_filter_range(program_, is_kernel)) {
      const FunctionSet functions = reachable_from(kernel);
      if (any_of(functions, [&](const Function *one) { return users_.contains(one); }))
        affected.insert_range(functions);
    }
    return affected;
  }

  static Use *as_access(Use &use) {
    auto &user = *cast<Instruction>(use.getUser());
    if (isa<LoadInst, MemIntrinsic>(user)) return &use;
    if (isa<StoreInst>(user)) return use.getOperandNo() == 1 ? &use : nullptr;
    const auto *update = dyn_cast<AtomicRMWInst>(&user);
    if (isa<AtomicCmpXchgInst>(user) || (update != nullptr && update_for(*update)))
      return use.getOperandNo() == 0 ? &use : nullptr;
    auto *call = dyn_cast<CallInst>(&user);
    if (call != nullptr && call->isArgOperand(&use) && call->isByValArgument(use.getOperandNo()))
      return &copy_argument(*call, use);
    return nullptr;
  }

  static void guard(Instruction &access, ArrayRef<Use *> addresses) {
    IRBuilder<> builder(&access);
    Value *is_hosts = builder.getFalse();
    for (const Use *address : addresses) {
      Value *is_readable =
          call_runtime(builder, "__hostrpc_device_reads", builder.getInt1Ty(), {address->get()});
      is_hosts = builder.CreateOr(builder.CreateNot(is_readable), is_hosts);
    }
    replace_if(access, is_hosts,
               [&](IRBuilder<> &branch) { return access_on_host(branch, access); });
  }

  Module &program_;
  Callees &callees_;
  MemberFlow flow_;
  FunctionSet users_;
};

}  // namespace

void forward_host_accesses(Module &program, Callees &callees, CallTable &table) {
  HostAccesses accesses(program, callees);
  for (Function &function : program) {
    for (Instruction &instruction : instructions(function)) {
      if (instruction.hasMetadata(kHostAddress)) accesses.add_address(instruction);
    }
  }
  for (CallInst *call : calls_of_declarations(program)) {
    if (call->hasFnAttr(records::kStatement)) accesses.add_statement(*call);
  }
  if (accesses.forward()) table.require(Image::kReadableRanges);
}

}  // namespace hostrpc::pass
