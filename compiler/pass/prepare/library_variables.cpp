// The C library's variables that kernels may use, such as optind.
#include <llvm/IR/Operator.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

bool is_whole_access(const Use &use, const GlobalVariable &variable) {
  const auto *access = dyn_cast<Instruction>(use.getUser());
  if (!isa_and_present<LoadInst, StoreInst>(access) || access->isAtomic() ||
      (isa<StoreInst>(access) && use.getOperandNo() != StoreInst::getPointerOperandIndex()))
    return false;
  Type *type = getLoadStoreType(access);
  const DataLayout &layout = variable.getDataLayout();
  return type->isIntOrPtrTy() &&
         layout.getTypeSizeInBits(type) == layout.getTypeSizeInBits(variable.getValueType());
}

// The optimiser merges the accesses to two variables into one through a choice of addresses.
SmallVector<Instruction *> find_accesses(GlobalVariable &variable, Diagnostics &diagnostics) {
  const std::string message =
      ("cannot use the address of '" + variable.getName() +
       "' in device code, as the variable is the host's; read or assign it by name")
          .str();
  SmallVector<Instruction *> accesses;
  SetVector<Value *> addresses;
  addresses.insert(&variable);
  for (size_t next = 0; next < addresses.size(); ++next) {
    for (const Use &use : addresses[next]->uses()) {
      User *user = use.getUser();
      if (isa<AddrSpaceCastOperator, SelectInst, PHINode>(user)) {
        addresses.insert(user);
      } else if (is_whole_access(use, variable)) {
        accesses.push_back(cast<Instruction>(user));
      } else if (!isa<Instruction>(user)) {
        diagnostics.error_at_use(*user, message);
      } else if (!isa<ICmpInst>(user)) {
        diagnostics.error(*cast<Instruction>(user), message);
      }
    }
  }
  return accesses;
}

// Returns the value that a load gets, and null for a store.
Value *access_on_host(IRBuilder<> &builder, Instruction &access, StringRef name) {
  auto *store = dyn_cast<StoreInst>(&access);
  CallInst *call =
      store != nullptr
          ? call_runtime(builder, (kHelperPrefix + "set_" + name).str(), builder.getVoidTy(),
                         {to_wire(builder, store->getValueOperand())})
          : call_runtime(builder, (kHelperPrefix + "get_" + name).str(), builder.getInt64Ty(), {});
  add_attribute(*call, records::kName, name);
  return store != nullptr ? nullptr : from_wire(builder, call, access.getType());
}

void forward_access(Instruction &access, GlobalVariable &variable) {
  IRBuilder<> builder(&access);
  Value *address = getLoadStorePointerOperand(&access);
  Value *is_variable =
      address->stripPointerCasts() == &variable
          ? nullptr
          : builder.CreateICmpEQ(to_generic(builder, address), to_generic(builder, &variable));
  replace_if(access, is_variable, [&](IRBuilder<> &branch) {
    return access_on_host(branch, access, variable.getName());
  });
}

}  // namespace

void forward_library_variables(Module &program, Diagnostics &diagnostics) {
  for (GlobalVariable &variable : program.globals()) {
    if (!variable.isDeclaration() || !contracts::is_library_variable(variable.getName())) continue;
    variable.removeDeadConstantUsers();
    for (Instruction *access : find_accesses(variable, diagnostics))
      forward_access(*access, variable);
    // Only the variable's address is still of use, to tell it from others.
    variable.setInitializer(Constant::getNullValue(variable.getValueType()));
    variable.setLinkage(GlobalValue::InternalLinkage);
  }
}

}  // namespace hostrpc::pass
