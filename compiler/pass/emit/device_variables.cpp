// The two variables through which the host and an image's kernels find each other.
#include <hostrpc/wire.h>
#include <llvm/IR/Module.h>

#include "compiler/common/managed_names.h"
#include "compiler/common/openmp_names.h"
#include "compiler/pass/emit/emit.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/ir/target.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

GlobalVariable *define_for_host(Module &program, StringRef name, Constant *initializer) {
  auto *variable = new GlobalVariable(
      program, initializer->getType(), false, GlobalValue::ExternalLinkage, initializer, name,
      nullptr, GlobalValue::NotThreadLocal, target_of(program).global_space, true);
  variable->setAlignment(Align(alignof(wire::Binding)));
  if (program.getTargetTriple().isAMDGCN())
    variable->setVisibility(GlobalValue::ProtectedVisibility);
  return variable;
}

void refuse_stores(const Value &address, StringRef stream, Diagnostics &diagnostics) {
  for (const User *user : address.users()) {
    if (isa<AddrSpaceCastOperator>(user)) refuse_stores(*user, stream, diagnostics);
    const auto *store = dyn_cast<StoreInst>(user);
    if (store == nullptr || store->getPointerOperand() != &address) continue;
    diagnostics.error(*store, "cannot assign '" + stream + "' in device code; use freopen");
  }
}

Constant *table_entry(GlobalVariable &variable, CallTable &table) {
  IRBuilder<> constants(variable.getContext());
  const uint64_t size = variable.getDataLayout().getTypeAllocSize(variable.getValueType());
  const bool read_only =
      variable.getAddressSpace() == target_of(*variable.getParent()).constant_space ||
      variable.isConstant();
  uint32_t constant = wire::kNoConstant;
  if (const auto bytes = string_bytes(variable)) {
    constant = table.add_constant(*bytes);
    // A spare byte keeps a pointer just past this string from being taken for the next object.
    variable.replaceInitializer(ConstantDataArray::getString(variable.getContext(), *bytes, true));
  }
  return ConstantStruct::getAnon(
      {ConstantExpr::getPointerBitCastOrAddrSpaceCast(&variable, constants.getPtrTy()),
       constants.getInt64(size), constants.getInt32(constant),
       constants.getInt32(read_only ? wire::GlobalObject::kReadOnly
                                    : wire::GlobalObject::kVariable)});
}

Constant *token_entry(Function &token, CallTable &table) {
  IRBuilder<> constants(token.getContext());
  return ConstantStruct::getAnon(
      {ConstantExpr::getPointerBitCastOrAddrSpaceCast(&token, constants.getPtrTy()),
       constants.getInt64(0), constants.getInt32(function_number(token, table)),
       constants.getInt32(wire::GlobalObject::kToken)});
}

// HIP copies only from a variable whose address it has been asked for, so the objects follow the
// wire::GlobalTable inside it. OpenMP would refuse a variable that is larger than its shadow.
void define_table_with_objects(Module &program, ArrayRef<Constant *> entries) {
  IRBuilder<> constants(program.getContext());
  const auto pointing_to = [&](Constant *objects) {
    return ConstantStruct::getAnon({objects, constants.getInt64(entries.size()),
                                    ConstantStruct::getAnon(program.getContext(), entries)});
  };
  GlobalVariable *table = define_for_host(
      program, kGlobalsVariable, pointing_to(ConstantPointerNull::get(constants.getPtrTy())));
  Value *objects =
      constants.CreateConstInBoundsGEP1_64(constants.getInt8Ty(), table, sizeof(wire::GlobalTable));
  table->setInitializer(
      pointing_to(ConstantExpr::getAddrSpaceCast(cast<Constant>(objects), constants.getPtrTy())));
}

}  // namespace

bool uses_binding(const Module &program) {
  return program.getNamedGlobal(kFunctionsVariable) != nullptr ||
         program.getNamedGlobal(kStateVariable) != nullptr || any_of(kStreams, [&](StringRef name) {
           const GlobalVariable *stream = program.getNamedGlobal(name);
           return stream != nullptr && stream->isDeclaration() && !stream->use_empty();
         });
}

void define_binding(Module &program, const CallTable &table, Diagnostics &diagnostics) {
  IRBuilder<> constants(program.getContext());
  Constant *zeros =
      Constant::getNullValue(ArrayType::get(constants.getInt8Ty(), table.binding_bytes()));
  GlobalVariable *binding = program.getNamedGlobal(kBindingVariable);
  if (binding == nullptr) binding = define_for_host(program, kBindingVariable, zeros);
  binding->replaceInitializer(zeros);
  const auto make_field = [&](StringRef name, uint64_t offset) {
    GlobalVariable *variable = program.getNamedGlobal(name);
    if (variable == nullptr || !variable->isDeclaration()) return;
    refuse_stores(*variable, name, diagnostics);
    Value *field = constants.CreateConstInBoundsGEP1_64(constants.getInt8Ty(), binding, offset);
    variable->replaceAllUsesWith(constants.CreateAddrSpaceCast(field, variable->getType()));
    variable->eraseFromParent();
  };
  for (const auto [index, name] : enumerate(kStreams))
    make_field(name, offsetof(wire::Binding, streams) + index * sizeof(uint64_t));
  make_field(kStateVariable, offsetof(wire::Binding, state));
  make_field(kFunctionsVariable, sizeof(wire::Binding));
}

void define_globals_table(Module &program, CallTable &table, bool filled) {
  SmallVector<Constant *> entries;
  for (GlobalVariable &variable : program.globals()) {
    // The host uses a managed variable in place.
    if (managed::is_variable(variable)) continue;
    // The host can take the address of any variable that it can name.
    if (filled && !variable.isDeclaration() && !is_shared(variable) && !variable.isThreadLocal() &&
        !variable.getName().starts_with("llvm.") && variable.getSection() != "llvm.metadata" &&
        (!variable.hasLocalLinkage() || escapes(variable))) {
      entries.push_back(table_entry(variable, table));
    }
  }
  const bool has_code_members = any_of(table.sites(), [](const Site &site) {
    return any_of(site.members,
                  [](const Member &member) { return member.pointer.passing == Passing::kCode; });
  });
  for (Function &function : program) {
    if (has_code_members && is_token(function)) entries.push_back(token_entry(function, table));
  }
  if (program.getTargetTriple().isAMDGCN() && !openmp::is_device_program(program)) {
    define_table_with_objects(program, entries);
    return;
  }
  IRBuilder<> constants(program.getContext());
  Constant *objects = ConstantPointerNull::get(constants.getPtrTy());
  if (!entries.empty()) {
    GlobalVariable *array =
        define_for_host(program, "__hostrpc_global_objects", ConstantStruct::getAnon(entries));
    objects = ConstantExpr::getAddrSpaceCast(array, constants.getPtrTy());
  }
  define_for_host(program, kGlobalsVariable,
                  ConstantStruct::getAnon({objects, constants.getInt64(entries.size())}));
}

}  // namespace hostrpc::pass
