// A host variable that device code still names gets its address from the image's table, so taking
// that address costs no call.
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// clang has put the variable in one of the device's address spaces, and the host's is in none.
void make_generic(Use &use, Value &address) {
  auto &user = *cast<Instruction>(use.getUser());
  const auto replace_user = [&](Value &with) {
    while (!user.use_empty()) make_generic(*user.use_begin(), with);
    user.eraseFromParent();
  };
  auto *phi = dyn_cast<PHINode>(&user);
  IRBuilder<> builder(phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : &user);
  auto *element = dyn_cast<GetElementPtrInst>(&user);
  if (isa<AddrSpaceCastInst>(user)) return replace_user(address);
  if (element != nullptr) {
    const SmallVector<Value *> indices(element->indices());
    return replace_user(*builder.CreateGEP(element->getSourceElementType(), &address, indices));
  }
  const bool is_accessed = isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(user) &&
                           use.getOperandNo() == (isa<StoreInst>(user) ? 1 : 0);
  if (!is_accessed && !isa<MemIntrinsic>(user))
    return use.set(builder.CreateAddrSpaceCast(&address, use->getType()));
  use.set(&address);
  if (auto *copy = dyn_cast<MemIntrinsic>(&user)) {
    SmallVector<Type *> types{copy->getRawDest()->getType()};
    if (isa<MemTransferInst>(copy)) types.push_back(copy->getArgOperand(1)->getType());
    types.push_back(copy->getLength()->getType());
    copy->setCalledFunction(
        Intrinsic::getOrInsertDeclaration(copy->getModule(), copy->getIntrinsicID(), types));
  }
}

Use *first_use_in_code(GlobalVariable &variable) {
  const auto found =
      find_if(variable.uses(), [](const Use &use) { return isa<Instruction>(use.getUser()); });
  return found != variable.use_end() ? &*found : nullptr;
}

}  // namespace

void use_host_addresses(Module &program, CallTable &table) {
  for (GlobalVariable &variable : program.globals()) {
    if (!variable.isDeclaration() || !variable.hasAttribute(records::kName)) continue;
    convertUsersOfConstantsToInstructions({&variable});
    DenseMap<Function *, Value *> in_function;
    while (Use *use = first_use_in_code(variable)) {
      Function *function = cast<Instruction>(use->getUser())->getFunction();
      Value *&address = in_function[function];
      if (address == nullptr) {
        IRBuilder<> builder(&*function->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
        address = load_host_address(builder, variable.getName(), table);
        cast<Instruction>(address)->setMetadata(kHostAddress,
                                                MDNode::get(program.getContext(), {}));
      }
      make_generic(*use, *address);
    }
  }
}

}  // namespace hostrpc::pass
