#include "compiler/link/image/managed_variables.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/FormatVariadic.h>

#include "compiler/common/managed_names.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/diagnostics.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

SmallVector<GlobalVariable *> managed_definitions(Module &program) {
  return SmallVector<GlobalVariable *>(
      make_pointer_range(make_filter_range(program.globals(), [](const GlobalVariable &variable) {
        return managed::is_variable(variable) && !variable.isDeclaration();
      })));
}

SmallVector<CallInst *> address_calls(Module &program) {
  Function *function = program.getFunction(managed::kAddressOnDevice);
  if (function == nullptr) return {};
  return map_to_vector(function->users(), [](User *user) { return cast<CallInst>(user); });
}

// Files that disagree about the keyword would use two memories.
void check_declarations(Module &program, pass::Diagnostics &diagnostics) {
  const auto mismatch = [](const Value &variable, StringRef here, StringRef there) {
    return formatv(
               "variable '{0}' is declared {1} __managed__ here, and defined {2} it; declare "
               "it alike in every file",
               demangle(variable.getName()), here, there)
        .str();
  };
  for (const CallInst *call : address_calls(program)) {
    const Value &argument = *call->getArgOperand(0);
    const auto *variable = dyn_cast<GlobalVariable>(&argument);
    if (variable == nullptr || !managed::is_variable(*variable))
      diagnostics.error(*call, mismatch(argument, "with", "without"));
  }
  for (GlobalVariable *variable : managed_definitions(program)) {
    variable->removeDeadConstantUsers();
    for (const User *user : variable->users()) {
      const auto *call = dyn_cast<CallInst>(user);
      if (call != nullptr && call->getCalledOperand()->getName() == managed::kAddressOnDevice)
        continue;
      const std::string message = mismatch(*variable, "without", "with");
      isa<Instruction>(user) ? diagnostics.error(*cast<Instruction>(user), message)
                             : diagnostics.error_at_use(*user, message);
    }
  }
}

GlobalVariable *define_beside(Module &program, const GlobalVariable &variable, const Twine &name,
                              Type *type) {
  return new GlobalVariable(program, type, false, GlobalValue::ExternalLinkage,
                            Constant::getNullValue(type), name, nullptr,
                            GlobalValue::NotThreadLocal, variable.getAddressSpace(), true);
}

void replace_address_calls(Module &program, function_ref<Value *(CallInst &)> replacement) {
  for (CallInst *call : address_calls(program))
    pass::replace_instruction(*call, replacement(*call));
  if (Function *function = program.getFunction(managed::kAddressOnDevice))
    function->eraseFromParent();
}

}  // namespace

Expected<std::vector<ManagedVariable>> find_managed_variables(
    MutableArrayRef<DeviceProgram> programs) {
  pass::Diagnostics diagnostics;
  MapVector<StringRef, GlobalVariable *> by_name;
  for (const DeviceProgram &program : programs) {
    check_declarations(*program.module, diagnostics);
    for (GlobalVariable *variable : managed_definitions(*program.module))
      by_name.try_emplace(variable->getName(), variable);
  }
  if (Error error = diagnostics.take()) return error;

  std::vector<ManagedVariable> variables;
  for (const auto &[name, variable] : by_name) {
    const DataLayout &layout = variable->getDataLayout();
    variables.push_back({name.str(), layout.getTypeAllocSize(variable->getValueType()),
                         layout.getPreferredAlign(variable)});
    for (const DeviceProgram &program : programs) {
      if (program.module->getNamedGlobal(name) != nullptr) continue;
      GlobalVariable *copy =
          define_beside(*program.module, *variable, name, variable->getValueType());
      copy->copyAttributesFrom(variable);
      if (!variable->getInitializer()->needsRelocation())
        copy->setInitializer(variable->getInitializer());
    }
  }
  return variables;
}

void address_managed_by_pointer(Module &program) {
  DenseMap<const Value *, GlobalVariable *> pointers;
  for (GlobalVariable *variable : managed_definitions(program)) {
    GlobalVariable *pointer = define_beside(
        program, *variable, variable->getName() + managed::kPointerSuffix, variable->getType());
    pointer->setAlignment(Align(sizeof(void *)));
    if (program.getTargetTriple().isAMDGCN())
      pointer->setVisibility(GlobalValue::ProtectedVisibility);
    pointers[variable] = pointer;
    variable->setSection("");
  }
  replace_address_calls(program, [&](CallInst &call) {
    LoadInst *address =
        IRBuilder<>(&call).CreateLoad(call.getType(), pointers.at(call.getArgOperand(0)));
    address->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(program.getContext(), {}));
    return address;
  });
}

void address_managed_by_name(Module &program) {
  LLVMContext &context = program.getContext();
  for (GlobalVariable *variable : managed_definitions(program)) {
    variable->setSection("");
    Metadata *const fields[] = {
        ValueAsMetadata::get(variable), MDString::get(context, "managed"),
        ValueAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), 1))};
    program.getOrInsertNamedMetadata("nvvm.annotations")->addOperand(MDNode::get(context, fields));
  }
  replace_address_calls(program, [](CallInst &call) { return call.getArgOperand(0); });
}

GlobalVariable *define_host_pointer(Module &host, const ManagedVariable &variable) {
  PointerType *type = PointerType::getUnqual(host.getContext());
  auto *pointer =
      new GlobalVariable(host, type, false, GlobalValue::ExternalLinkage,
                         ConstantPointerNull::get(type), variable.name + managed::kPointerSuffix);
  pointer->setVisibility(GlobalValue::HiddenVisibility);
  return pointer;
}

Value *follow_registration(IRBuilder<> &builder, Module &host, StringRef function) {
  CallBase *call = pass::direct_calls(*host.getFunction(function)).front();
  builder.SetInsertPoint(call->getNextNode());
  return call;
}

}  // namespace hostrpc::link
