// A pointer to host memory inside a result stays the host's, unless the kernel follows it. Then the
// kernel gets a copy, and each use is checked: a read must lie in the copy and see the original's
// changes, a write is refused, and a comparison is made between the host's own pointers.
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include <hostrpc/library_helpers.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/prepare/member_flow.h"
#include "compiler/pass/prepare/result_accesses.h"

namespace hostrpc::pass {

using namespace llvm;
using contracts::Kind;

namespace {

// A pointer that a loop steps has the same one in every round.
Value *root_of(Value &pointer) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(&pointer, objects, nullptr, 0);
  return objects.size() == 1 ? const_cast<Value *>(objects.front())
                             : getUnderlyingObject(&pointer, 0);
}

bool may_set_members(const Callee &callee, uint32_t index, ArrayRef<ResultStruct> structs) {
  const contracts::Type &type = callee.signature.parameters[index];
  const std::optional<contracts::PointerUse> &stated = callee.use.parameters[index];
  if (type.kind != Kind::kPointer || !type.inner || (stated && stated->extent != Extent::kBytes))
    return false;
  const auto is_own = [&](const contracts::AllocatedBlock &block) {
    return block.parameter == index;
  };
  if (any_of(callee.use.allocated_blocks, is_own)) return false;
  if (callee.use.effects.empty() || callee.use.effects[index].reaches_unseen_code)
    return !type.pointee.is_const && (!stated || stated->access != Access::kRead);
  const auto leads_on = [](const ResultField &described) {
    return described.field.inner.has_value();
  };
  return callee.use.effects[index].writes || (callee.use.footprints[index].inner.writes &&
                                              any_of(structs[*type.inner].fields, leads_on));
}

bool follows_original(const Source &source, const Callee &callee) {
  return !callee.use.result_is_reused || source.holder != FollowedMembers::kResult;
}

class MemberChecks {
 public:
  MemberChecks(Callees &callees, const contracts::ContractSet &side_files)
      : callees_(callees), side_files_(side_files), accesses_(callees) {}

  void plan(CallInst &call) {
    const Callee &callee = callees_.of(call);
    const std::vector<ResultStruct> structs = describe_structs(callee.signature, side_files_);
    MemberFlow flow(callee, structs, callees_);
    add_holders(flow, call, structs);
    flow.run();
    const FollowedMembers followed = find_followed(flow, callee, structs);
    if (followed.members.empty()) return;
    followed.record(call);
    is_used_ = true;

    const bool is_made_once =
        flow.stays_in(*call.getFunction()) && !isPotentiallyReachable(call.getNextNode(), &call);
    const SmallPtrSet<const Instruction *, 32> late = accesses_.after_the_host_may_run(call);
    flow.for_each_pointer([&](Value &pointer, const Source &source, Position position) {
      const auto how = followed.members.find(source.member);
      const bool is_copy = how != followed.members.end() && how->second != Following::kRefused;
      const bool is_result = !source.is_member() && source.holder == FollowedMembers::kResult &&
                             callee.use.result && !source.is_stored;
      if (!is_copy && !is_result) return;
      for (Use &use : pointer.uses()) {
        const auto *user = dyn_cast<Instruction>(use.getUser());
        if (user == nullptr) continue;
        plan_comparison(use, call);
        if (!is_copy) continue;
        const bool is_late =
            follows_original(source, callee) && (!is_made_once || late.contains(user));
        const ResultField &described = structs[source.member.first].fields[source.member.second];
        const bool is_known =
            described.extent == Extent::kObject && position.stride == 0 && !is_late &&
            static_cast<uint64_t>(position.offset) <= described.field.pointee.size;
        plan_use(use, call, is_late, is_known ? described.field.pointee.size - position.offset : 0,
                 described.extent == Extent::kObject && !source.is_stored
                     ? described.field.pointee.size
                     : 0);
      }
    });
  }

  // Returns whether there was anything to add.
  bool emit(Module &program) {
    if (!is_used_) return false;
    keep_reads_at_once(program);
    // A check is a host call itself, so all places are found before the first is added.
    MapVector<std::tuple<Function *, Value *, unsigned>, Window> windows;
    const auto key_of = [](Use &use, const Check &check) {
      return std::tuple(cast<Instruction>(use.getUser())->getFunction(), check.root,
                        check.use & library::kWrites);
    };
    for (auto &[use, check] : checks_)
      windows[key_of(*use, check)].is_late |= (check.use & library::kIsLate) != 0;
    for (auto &[key, window] : windows) {
      if (window.is_late) accesses_.places_where_host_runs(*std::get<0>(key));
    }
    for (auto &[key, window] : windows)
      window.memory =
          accesses_.new_window(*std::get<0>(key), sizeof(library::MemberWindow), window.is_late);

    for (const auto &[use, check] : checks_) {
      auto &at = *cast<Instruction>(use->getUser());
      const Window &window = windows[key_of(*use, check)];
      IRBuilder<> builder(&at);
      builder.SetCurrentDebugLocation(users_line(at));
      Value *own = call_adapter(
          builder, "check_member", check.function, builder.getInt64Ty(),
          {address_of(builder, check.root), address_of(builder, check.pointer),
           check.size != nullptr ? builder.CreateZExt(check.size, builder.getInt64Ty())
                                 : builder.getInt64(0),
           builder.getInt32(check.use | (window.is_late ? library::kIsLate : 0U)), window.memory});
      if (check.takes_original)
        use->set(use->get()->getType()->isPointerTy()
                     ? builder.CreateIntToPtr(own, use->get()->getType())
                     : own);
    }
    return true;
  }

 private:
  struct Check {
    std::string function;
    Value *pointer;
    Value *root;
    Value *size = nullptr;
    uint32_t use = 0;  // Of library::MemberUse.
    bool takes_original = false;
  };

  struct Window {
    bool is_late = false;
    Value *memory = nullptr;
  };

  void add_holders(MemberFlow &flow, CallInst &call, ArrayRef<ResultStruct> structs) {
    const Callee &callee = callees_.of(call);
    const auto source_for = [](uint32_t holder, bool is_declared) {
      return Source{{Source::kHolder, holder}, holder, is_declared};
    };
    const contracts::Type &type = callee.signature.result;
    if (const Source source = source_for(FollowedMembers::kResult, true); type.inner) {
      if (call.hasStructRetAttr()) {
        flow.add_memory(*call.getArgOperand(0), source);
      } else if (type.kind == Kind::kAggregate || callee.use.result == Result::kHostBytes ||
                 (!callee.use.result && callee.team == 0 && bytes_read_at_once(call))) {
        flow.add_result(call, source);
      }
    }
    for (uint32_t i = 0; i < callee.signature.parameters.size(); ++i) {
      const bool is_declared = is_contained(callee.use.host_parameters, i);
      if (is_declared || may_set_members(callee, i, structs))
        flow.add_memory(*call.getArgOperand(callee.first_operand + i), source_for(i, is_declared));
    }
  }

  // A stored pointer may be meant for host code, for which only what it cannot change may be a
  // copy. And a pointer to plain data in a parameter is too likely to be the device's to be worth
  // checks.
  static std::optional<Following> choose(const Source &source, const ResultField &described,
                                         const Callee &callee) {
    const bool is_sized = described.extent != Extent::kObject && described.extent != Extent::kNone;
    if (!source.is_stored)
      return source.is_declared || is_sized ? Following::kCopied : Following::kRefused;
    const bool is_hosts = source.holder == FollowedMembers::kResult ? callee.use.result.has_value()
                                                                    : source.is_declared;
    if (is_hosts ? described.extent != Extent::kNone
                 : source.is_declared && is_sized && described.field.pointee.is_const)
      return Following::kCopiedIfRoom;
    return std::nullopt;
  }

  FollowedMembers find_followed(const MemberFlow &flow, const Callee &callee,
                                ArrayRef<ResultStruct> structs) {
    FollowedMembers followed;
    flow.for_each_pointer([&](Value &pointer, const Source &source, Position /*position*/) {
      if (!source.is_member() ||
          none_of(pointer.uses(), [&](Use &use) { return size_of(use) != nullptr; }))
        return;
      const std::optional<Following> how =
          choose(source, structs[source.member.first].fields[source.member.second], callee);
      if (!how) return;
      followed.holders.insert(source.holder);
      Following &chosen = followed.members.try_emplace(source.member, *how).first->second;
      chosen = std::min(chosen, *how);
    });
    return followed;
  }

  // Null unless the device reads or writes through the operand.
  Value *size_of(Use &use) {
    auto *call = dyn_cast<CallInst>(use.getUser());
    if (call == nullptr) {
      const bool is_address =
          isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(use.getUser()) &&
          use.getOperandNo() == (isa<StoreInst>(use.getUser()) ? 1 : 0);
      return is_address ? accesses_.size_of(use) : nullptr;
    }
    const Function *callee = call->getCalledFunction();
    if (!call->isArgOperand(&use) || (!call->isByValArgument(use.getOperandNo()) &&
                                      (callee == nullptr || !callee->isDeclaration())))
      return nullptr;
    // A string function is served by the host if it is given the host's pointer.
    if (!isa<IntrinsicInst>(call) && !call->isByValArgument(use.getOperandNo()) &&
        is_served_by_host(*call))
      return nullptr;
    return accesses_.size_of(use);
  }

  bool is_served_by_host(CallInst &call) {
    return none_of(callees_.of(call).use.parameters,
                   [](const auto &stated) { return stated && stated->extent == Extent::kNone; });
  }

  bool writes(Use &use) {
    auto *call = dyn_cast<CallInst>(use.getUser());
    if (call == nullptr) return !isa<LoadInst>(use.getUser());
    if (call->isByValArgument(use.getOperandNo())) return false;
    if (isa<MemIntrinsic>(call) || callee_symbol(*call).starts_with("strtok"))
      return use.getOperandNo() == 0;
    const auto &parameters = callees_.of(*call).use.parameters;
    return use.getOperandNo() < parameters.size() &&
           parameters[use.getOperandNo()].value_or(contracts::PointerUse()).access != Access::kRead;
  }

  Check &check_of(Use &use, Value &pointer, CallInst &call) {
    return checks_.try_emplace(&use, Check{callee_name(call), &pointer, root_of(pointer)})
        .first->second;
  }

  // A function that stops at a terminator could run off a copy that has none.
  static Value *size_for_library(CallInst &call, Value *size, uint64_t element) {
    if (is_contained({"memchr", "memrchr"}, callee_symbol(call))) return call.getArgOperand(2);
    const auto *bytes = dyn_cast<ConstantInt>(size);
    const bool is_unbounded = bytes != nullptr && bytes->isZero() && element != 0;
    return is_unbounded ? ConstantInt::get(size->getType(), element + 1) : size;
  }

  // The copy is certain to have `known` bytes from the pointer on. If it is of one element,
  // `element` is its size.
  void plan_use(Use &use, CallInst &call, bool is_late, uint64_t known, uint64_t element) {
    auto *user = dyn_cast<CallInst>(use.getUser());
    const Function *callee =
        user != nullptr && user->isArgOperand(&use) ? user->getCalledFunction() : nullptr;
    const bool is_declared = callee != nullptr && callee->isDeclaration() && !callee->isIntrinsic();
    if (Value *size = is_declared ? accesses_.size_of(use) : size_of(use)) {
      if (is_declared) size = size_for_library(*user, size, element);
      const auto *bytes = dyn_cast<ConstantInt>(size);
      if (!writes(use) && bytes != nullptr && !bytes->isZero() && bytes->getZExtValue() <= known)
        return;
      Check &check = check_of(use, *use, call);
      check.size = size;
      check.use |=
          (writes(use) ? library::kWrites : library::kReads) | (is_late ? library::kIsLate : 0U);
    } else if (is_declared && is_handle(*user, use.getOperandNo())) {
      check_of(use, *use, call).takes_original = true;
    } else if (isa<StoreInst, ReturnInst, CallInst, InsertValueInst>(use.getUser()) &&
               !isa<IntrinsicInst>(use.getUser()) && known == 0 && root_of(*use) != use.get()) {
      check_of(use, *use, call).use |= library::kPassesOn;
    }
  }

  bool is_handle(CallInst &call, unsigned operand) {
    const Callee &callee = callees_.of(call);
    const size_t index = operand - callee.first_operand;
    if (index >= callee.use.parameters.size()) return false;
    const std::optional<contracts::PointerUse> &stated = callee.use.parameters[index];
    return stated ? stated->extent == Extent::kNone
                  : callee.signature.parameters[index].pointee.kind == Kind::kOpaque;
  }

  // Two pointers into one host object may have different copies, or only one of them any.
  void plan_comparison(Use &use, CallInst &call) {
    const auto pointer_of = [](Value *operand) {
      auto *number = dyn_cast<PtrToIntInst>(operand);
      return number != nullptr && number->getType()->isIntegerTy(64) ? number->getPointerOperand()
                                                                     : operand;
    };
    const auto plan_pair = [&](User *pair) {
      if (!isa<ICmpInst, SubOperator>(pair)) return;
      Value *left = pointer_of(pair->getOperand(0));
      Value *right = pointer_of(pair->getOperand(1));
      const auto may_be_hosts = [](Value *side) {
        return side->getType()->isPointerTy() && side->getType()->getPointerAddressSpace() <= 1 &&
               !isa<Constant>(side);
      };
      if (!may_be_hosts(left) || !may_be_hosts(right) || root_of(*left) == root_of(*right)) return;
      for (Use &side : pair->operands())
        check_of(side, *pointer_of(side), call).takes_original = true;
    };
    isa<PtrToIntInst>(use.getUser()) ? void(for_each(use.getUser()->users(), plan_pair))
                                     : plan_pair(use.getUser());
  }

  // No check changes the host's memory, though it is a host call.
  static void keep_reads_at_once(Module &program) {
    for (CallInst *call : calls_of_declarations(program)) {
      if (!call->getType()->isPointerTy() || !call->hasFnAttr(records::kName)) continue;
      if (const std::optional<uint64_t> bytes = bytes_read_at_once(*call))
        add_attribute(*call, kReadAtOnce, std::to_string(*bytes));
    }
  }

  Callees &callees_;
  const contracts::ContractSet &side_files_;
  ResultAccesses accesses_;
  MapVector<Use *, Check> checks_;
  bool is_used_ = false;
};

}  // namespace

bool check_member_accesses(Module &program, const Options &options, Callees &callees) {
  MemberChecks checks(callees, options.side_files);
  for (CallInst *call : calls_of_declarations(program)) {
    if (!call->hasFnAttr(records::kName) && !is_through_pointer(*call)) continue;
    if (call->hasFnAttr(records::kStatement)) continue;
    const Callee &callee = callees.of(*call);
    if (!callee.has_library_contract && !callee.use.mistake && !callee.use.refusal &&
        !callee.signature.structs.empty())
      checks.plan(*call);
  }
  return checks.emit(program);
}

}  // namespace hostrpc::pass
