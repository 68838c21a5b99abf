// Gives shared, constant and volatile memory their GPU meaning. Pointers keep their address
// spaces: the host's code generator treats them all as one.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/link/cpu/steps.h"
#include "compiler/pass/ir/building.h"
#include "cpu-device/common/limits.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

uint64_t size_of(const GlobalVariable &variable) {
  return variable.getDataLayout().getTypeAllocSize(variable.getValueType());
}

SetVector<Function *> reachable_from(Function &entry) {
  SetVector<Function *> reached;
  reached.insert(&entry);
  for (size_t next = 0; next < reached.size(); ++next) {
    reached.insert_range(possible_callees(*reached[next]));
  }
  return reached;
}

// Places each variable after all those that share a kernel with it. Dynamic shared memory, which
// is only declared, is at offset zero.
Expected<DenseMap<GlobalVariable *, uint64_t>> lay_out(ArrayRef<GlobalVariable *> variables,
                                                       MutableArrayRef<Kernel> kernels) {
  std::vector<SetVector<Function *>> reached;
  for (const Kernel &kernel : kernels) reached.push_back(reachable_from(*kernel.entry));
  std::vector<uint64_t> ends(kernels.size(), kMaxOptInSharedBytes);
  DenseMap<GlobalVariable *, uint64_t> offsets;
  for (GlobalVariable *variable : variables) {
    if (variable->isDeclaration()) continue;
    const auto is_user = [&](size_t kernel) {
      return any_of(variable->users(), [&](User *user) {
        return reached[kernel].contains(cast<Instruction>(user)->getFunction());
      });
    };
    const SmallVector<size_t> users(make_filter_range(seq(kernels.size()), is_user));
    uint64_t offset = 0;
    for (const size_t user : users) offset = std::max(offset, ends[user]);
    offset = alignTo(offset, variable->getDataLayout().getPreferredAlign(variable));
    offsets[variable] = offset;
    for (const size_t user : users) {
      ends[user] = offset + size_of(*variable);
      kernels[user].shared_bytes += size_of(*variable);
      if (kernels[user].shared_bytes > kMaxSharedBytes || ends[user] > kSharedSlotBytes) {
        return createStringError("kernel '" + demangle(kernels[user].name) + "' uses more than " +
                                 Twine(kMaxSharedBytes) + " bytes of shared memory");
      }
    }
  }
  return offsets;
}

void replace_with_block_address(GlobalVariable &variable, uint64_t offset) {
  pass::replace_in_code(variable, [&](IRBuilder<> &start) {
    LaneBuilder builder(&*start.GetInsertPoint());
    Value *base = builder.read_register(offsetof(Registers, shared_memory), variable.getType());
    return builder.CreatePtrAdd(base, builder.getInt64(offset));
  });
  variable.eraseFromParent();
}

// __cvta_shared_to_generic is such a cast.
void complete_shared_addresses(Function &function) {
  for (Instruction &cast : make_early_inc_range(instructions(function))) {
    if (!isa<IntToPtrInst>(cast) ||
        cast.getType() != PointerType::get(cast.getContext(), kSharedAddressSpace)) {
      continue;
    }
    LaneBuilder builder(&cast);
    pass::replace_instruction(cast, complete_shared_address(builder, cast.getOperand(0)));
  }
}

// The linker defines the bounds of the section; the anchor makes sure that there is one.
Value *is_constant_memory(LaneBuilder &builder, Value *address) {
  Module &program = *builder.GetInsertBlock()->getModule();
  const auto bound = [&](StringRef prefix) {
    GlobalVariable *symbol =
        program.getOrInsertGlobal((prefix + kConstantSection).str(), builder.getInt8Ty());
    symbol->setVisibility(GlobalValue::HiddenVisibility);
    return builder.to_word(symbol);
  };
  return builder.CreateAnd(builder.CreateICmpUGE(address, bound("__start_")),
                           builder.CreateICmpULT(address, bound("__stop_")));
}

bool is_poll(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction)) return !load->isSimple();
  if (const auto *copy = dyn_cast<MemTransferInst>(&instruction)) return copy->isVolatile();
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction);
}

bool is_signal(const Instruction &instruction) {
  const auto *store = dyn_cast<StoreInst>(&instruction);
  return store && !store->isSimple();
}

void count_poll(Instruction &poll, Value *polls_left) {
  LaneBuilder builder(&poll);
  Value *left = builder.CreateSub(builder.CreateLoad(builder.getInt32Ty(), polls_left, true),
                                  builder.getInt32(1));
  builder.CreateStore(left, polls_left, /*isVolatile=*/true);
  Instruction *when_used_up =
      SplitBlockAndInsertIfThen(builder.CreateIsNeg(left), poll.getIterator(), false,
                                MDBuilder(poll.getContext()).createUnlikelyBranchWeights());
  LaneBuilder(when_used_up).call_service(Service::kYield);
}

void add_yield_points(Function &function) {
  std::vector<Instruction *> accesses;
  for (Instruction &instruction : instructions(function)) {
    if (is_poll(instruction) || is_signal(instruction)) accesses.push_back(&instruction);
  }
  if (accesses.empty()) return;
  hoist_locals(function);
  LaneBuilder builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *registers = builder.register_address(0);
  const auto field = [&](size_t offset) {
    return builder.CreatePtrAdd(registers, builder.getInt64(offset));
  };
  for (Instruction *access : accesses) {
    builder.SetInsertPoint(access);
    if (is_poll(*access)) {
      count_poll(*access, field(offsetof(Registers, polls_left)));
    } else {
      builder.CreateStore(builder.getInt32(1), field(offsetof(Registers, has_stored)), true);
    }
  }
}

}  // namespace

Error lower_shared_memory(Module &program, MutableArrayRef<Kernel> kernels) {
  for_each(program, complete_shared_addresses);
  removeFromUsedLists(program, [](Constant *used) {
    return used->stripPointerCasts()->getType()->getPointerAddressSpace() == kSharedAddressSpace;
  });
  std::vector<GlobalVariable *> variables;
  for (GlobalVariable &variable : program.globals()) {
    if (variable.getAddressSpace() != kSharedAddressSpace) continue;
    convertUsersOfConstantsToInstructions({&variable});
    variable.removeDeadConstantUsers();
    if (!all_of(variable.users(), IsaPred<Instruction>)) {
      return createStringError("the address of the shared variable '" +
                               demangle(variable.getName()) + "' is used in an initialiser");
    }
    variables.push_back(&variable);
  }
  if (variables.empty()) return Error::success();
  auto offsets = lay_out(variables, kernels);
  if (!offsets) return offsets.takeError();
  for (GlobalVariable *variable : variables) {
    replace_with_block_address(*variable, offsets->lookup(variable));
  }
  return Error::success();
}

Value *lower_is_in_space(LaneBuilder &builder, StringRef space, Value *pointer) {
  Value *address = builder.to_word(pointer);
  const auto is_in = [&](AddressSpace wanted) {
    return builder.CreateICmpEQ(builder.call_service(Service::kAddressSpace, {address}),
                                builder.word(wanted));
  };
  if (space == "local") return is_in(AddressSpace::kLocal);
  if (space == "shared") return is_in(AddressSpace::kShared);
  if (space == "const") return is_constant_memory(builder, address);
  if (space != "global") return nullptr;
  return builder.CreateAnd(is_in(AddressSpace::kOther),
                           builder.CreateNot(is_constant_memory(builder, address)));
}

Value *complete_shared_address(LaneBuilder &builder, Value *address) {
  Value *base = builder.read_register(offsetof(Registers, shared_memory),
                                      builder.getPtrTy(kSharedAddressSpace));
  Value *word = builder.to_word(address);
  Value *offset = builder.CreateSub(word, builder.to_word(base));
  return builder.CreatePtrAdd(base, builder.CreateAnd(offset, UINT32_MAX));
}

bool may_be_pinned(const Value *pointer) {
  const Value *object = getUnderlyingObject(pointer);
  return !isa<AllocaInst, GlobalVariable>(object) &&
         object->getType()->getPointerAddressSpace() != kSharedAddressSpace;
}

void forget_memory_effects(Function &function) {
  function.removeFnAttr(Attribute::Memory);
  for (User *user : function.users()) {
    if (auto *call = dyn_cast<CallBase>(user)) call->removeFnAttr(Attribute::Memory);
  }
}

void hoist_locals(Function &function) {
  if (function.isDeclaration()) return;
  BasicBlock &entry = function.getEntryBlock();
  for (Instruction &instruction : make_early_inc_range(drop_begin(entry))) {
    auto *local = dyn_cast<AllocaInst>(&instruction);
    if (local && local->isStaticAlloca()) local->moveBefore(entry.begin());
  }
}

void gather_constant_memory(Module &program) {
  Type *byte = Type::getInt8Ty(program.getContext());
  new GlobalVariable(program, byte, false, GlobalValue::InternalLinkage,
                     Constant::getNullValue(byte), "constant_anchor", nullptr,
                     GlobalValue::NotThreadLocal, kConstantAddressSpace);
  for (GlobalVariable &variable : program.globals()) {
    if (variable.getAddressSpace() != kConstantAddressSpace || variable.isDeclaration()) continue;
    variable.setConstant(false);  // All of a section must have the same flags.
    variable.setSection(kConstantSection);
  }
}

void add_yield_points(Module &program) {
  for (Function &function : program) add_yield_points(function);
}

}  // namespace hostrpc::cpu
