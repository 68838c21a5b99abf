#include "compiler/link/hip/managed_registration.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/common/managed_names.h"
#include "compiler/pass/ir/building.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

constexpr const char *kValueSuffix = ".first";

// Gives the host its own copy of each literal that an initialiser points to.
class LiteralCopier final : public ValueMaterializer {
 public:
  explicit LiteralCopier(Module &host) : host_(host) {}

  bool has_failed() const { return has_failed_; }

  Value *materialize(Value *value) override {
    if (!isa<GlobalValue>(value)) return nullptr;
    auto *literal = dyn_cast<GlobalVariable>(value);
    if (literal == nullptr || !literal->hasPrivateLinkage() ||
        literal->getInitializer()->needsRelocation()) {
      has_failed_ = true;
      return Constant::getNullValue(value->getType());
    }
    auto *copy = new GlobalVariable(host_, literal->getValueType(), true,
                                    GlobalValue::PrivateLinkage, literal->getInitializer());
    return ConstantExpr::getPointerBitCastOrAddrSpaceCast(copy, value->getType());
  }

 private:
  Module &host_;
  bool has_failed_ = false;
};

}  // namespace

Error ManagedRegistration::take_from(MutableArrayRef<DeviceProgram> programs) {
  if (Error error = find_managed_variables(programs).moveInto(variables_)) return error;
  for (const DeviceProgram &program : programs) address_managed_by_pointer(*program.module);
  Module &first = *programs.front().module;
  values_ = std::make_unique<Module>("managed", first.getContext());
  LiteralCopier copier(*values_);
  ValueToValueMapTy copies;
  for (const auto &[name, size, alignment] : variables_) {
    Constant *value =
        MapValue(first.getNamedGlobal(name)->getInitializer(), copies, RF_None, nullptr, &copier);
    if (copier.has_failed()) {
      return createStringError("with HIP, __managed__ variable '" + demangle(name) +
                               "' cannot start with a device address; assign it in a kernel");
    }
    auto *copy = new GlobalVariable(*values_, value->getType(), false, GlobalValue::ExternalLinkage,
                                    value, name + kValueSuffix);
    copy->setAlignment(alignment);
    for (const DeviceProgram &program : programs)
      program.module->getNamedGlobal(name)->eraseFromParent();
  }
  return Error::success();
}

Error ManagedRegistration::add_to(Module &host) {
  if (variables_.empty()) return Error::success();
  values_->setTargetTriple(host.getTargetTriple());
  values_->setDataLayout(host.getDataLayout());
  if (Linker::linkModules(host, std::move(values_)))
    return createStringError("cannot give the host the values of the __managed__ variables");
  IRBuilder<> builder(host.getContext());
  Value *handle = follow_registration(builder, host, "__hipRegisterFatBinary");
  for (const ManagedVariable &variable : variables_) {
    GlobalVariable *value = host.getNamedGlobal(variable.name + kValueSuffix);
    value->setLinkage(GlobalValue::InternalLinkage);
    pass::call_runtime(
        builder, "__hipRegisterManagedVar", builder.getVoidTy(),
        {handle, define_host_pointer(host, variable), value,
         builder.CreateGlobalString(variable.name + managed::kPointerSuffix.str()),
         builder.getInt64(variable.size), builder.getInt32(variable.alignment.value())});
  }
  return Error::success();
}

}  // namespace hostrpc::link
