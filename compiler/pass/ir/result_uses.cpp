#include "compiler/pass/ir/result_uses.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

class ResultFlow {
 public:
  ResultUses follow(CallInst &call) {
    copies_.insert(&call);
    for (size_t next = 0; next < copies_.size(); ++next) {
      for (Use &use : copies_[next]->uses()) follow(use);
    }
    return found_;
  }

 private:
  void follow(Use &use) {
    User *user = use.getUser();
    if (isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst, FreezeInst>(user)) {
      copies_.insert(user);
    } else if (auto *store = dyn_cast<StoreInst>(user); store && use.getOperandNo() == 0) {
      follow_store(*store);
    } else if (isa<LoadInst, StoreInst>(user) ||
               (isa<AtomicRMWInst, AtomicCmpXchgInst>(user) && use.getOperandNo() == 0)) {
      found_.accesses.push_back(&use);
    } else if (auto *call = dyn_cast<CallInst>(user)) {
      follow_call(*call, use);
    } else if (auto *exit = dyn_cast<ReturnInst>(user)) {
      found_.escapes |= is_indirect_target(*exit->getFunction());
      copies_.insert_range(direct_calls(*exit->getFunction()));
    } else if (isa<PtrToIntInst>(user)) {
      found_.is_compared = true;
      // The distance between two pointers leads to neither.
      found_.escapes |= !all_of(user->users(), [](const User *reader) {
        const auto *difference = dyn_cast<SubOperator>(reader);
        return difference != nullptr &&
               all_of(difference->operand_values(), IsaPred<PtrToIntOperator>);
      });
    } else if (isa<ICmpInst>(user)) {
      found_.is_compared |= none_of(user->operand_values(), IsaPred<ConstantPointerNull>);
    } else {
      found_.escapes = true;
    }
  }

  void follow_store(StoreInst &store) {
    AllocaInst *variable = plain_variable(*store.getPointerOperand());
    found_.escapes |= variable == nullptr;
    if (variable == nullptr) return;
    for (Instruction *access : accesses_of(*variable)) {
      if (isa<LoadInst>(access)) copies_.insert(access);
    }
  }

  void follow_call(CallInst &call, Use &use) {
    Function *callee = call.getCalledFunction();
    const bool is_variadic = callee != nullptr && use.getOperandNo() >= callee->arg_size();
    if (callee == nullptr || !call.isArgOperand(&use) ||
        (is_variadic && !callee->isDeclaration())) {
      found_.escapes = true;
    } else if (callee->getName() == "free") {
      found_.is_freed = true;
    } else if (callee->isDeclaration() || call.isByValArgument(use.getOperandNo())) {
      found_.accesses.push_back(&use);
      // As strchr does, it may return a pointer into its argument.
      if (callee->isDeclaration() && call.getType()->isPointerTy() &&
          !callee->getName().ends_with("dup"))
        copies_.insert(&call);
    } else {
      copies_.insert(callee->getArg(use.getOperandNo()));
    }
  }

  SetVector<Value *> copies_;
  ResultUses found_;
};

// AMDGPU reaches a variable through a cast of its address.
void add_users(Value &address, SmallVector<Instruction *> &users) {
  for (User *user : address.users()) {
    if (isa<AddrSpaceCastInst>(user)) {
      add_users(*user, users);
    } else if (!isa<LifetimeIntrinsic>(user)) {
      users.push_back(cast<Instruction>(user));
    }
  }
}

}  // namespace

ResultUses find_result_uses(CallInst &call) { return ResultFlow().follow(call); }

SmallVector<Instruction *> accesses_of(AllocaInst &variable) {
  SmallVector<Instruction *> users;
  add_users(variable, users);
  return users;
}

AllocaInst *plain_variable(Value &address) {
  auto *variable = dyn_cast<AllocaInst>(address.stripPointerCasts());
  const auto is_whole = [&](Instruction *user) {
    return isa<LoadInst, StoreInst>(user) && getLoadStoreType(user)->isPointerTy() &&
           getLoadStorePointerOperand(user)->stripPointerCasts() == variable;
  };
  return variable != nullptr && all_of(accesses_of(*variable), is_whole) ? variable : nullptr;
}

}  // namespace hostrpc::pass
