#include "compiler/pass/emit/host_module.h"

#include <hostrpc/wire.h>
#include <llvm/Frontend/Offloading/Utility.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/pass/ir/building.h"

namespace hostrpc::pass {
namespace {

using llvm::BasicBlock;
using llvm::ConstantStruct;
using llvm::Function;
using llvm::GlobalValue;
using llvm::GlobalVariable;
using llvm::StringRef;
using llvm::Type;

// The priority of LLVM's constructor that registers the kernels. Ours is listed after that one, so
// the image is known only while its kernels are, and is withdrawn only once unloading has waited
// for them.
constexpr int kRegistrationPriority = 101;

class HostHalf {
 public:
  HostHalf(llvm::Module &host, const CallTable &table, const HostBinding &binding)
      : host_(host), table_(table), binding_(binding), builder_(host.getContext()) {}

  void add() {
    llvm::Constant *hooks = host_.getOrInsertGlobal(binding_.hooks_symbol, builder_.getInt8Ty());
    llvm::Constant *image = private_constant(ConstantStruct::getAnon(
        {builder_.getInt32(kImageVersion), builder_.getInt32(table_.sites().size()), sites(),
         constants(), define_switch(), text(binding_.driver_library), hooks,
         shadow(kBindingVariable, table_.binding_bytes()),
         shadow(kGlobalsVariable, sizeof(wire::GlobalTable)), table_of(table_.terms()), functions(),
         builder_.getInt32(table_.functions().size()), builder_.getInt32(table_.needs())}));
    llvm::appendToGlobalCtors(host_, caller_of("__hostrpc_register_image", image),
                              kRegistrationPriority);
    llvm::appendToGlobalDtors(host_, caller_of("__hostrpc_unregister_image", image),
                              kRegistrationPriority);
  }

 private:
  Function *start_function(const llvm::Twine &name, llvm::ArrayRef<Type *> parameters) {
    Function *function =
        Function::Create(llvm::FunctionType::get(builder_.getVoidTy(), parameters, false),
                         GlobalValue::ExternalLinkage, name, host_);
    function->setVisibility(GlobalValue::HiddenVisibility);
    function->setUWTableKind(llvm::UWTableKind::Async);
    builder_.SetInsertPoint(BasicBlock::Create(host_.getContext(), "", function));
    return function;
  }

  Function *define_wrapper(const Prototype &prototype) {
    Function *wrapper = start_function(prototype.wrapper_name(), {builder_.getPtrTy()});
    emit_host_call(builder_, prototype, wrapper->getArg(0));
    builder_.CreateRetVoid();
    return wrapper;
  }

  Function *define_switch() {
    const auto wrappers = llvm::map_to_vector(
        table_.prototypes(), [&](const Prototype &prototype) { return define_wrapper(prototype); });
    Function *invoke = start_function("__kmpc_host_rpc_invoke_host_wrapper",
                                      {builder_.getInt32Ty(), builder_.getPtrTy()});
    BasicBlock *unknown = BasicBlock::Create(host_.getContext(), "unknown", invoke);
    llvm::SwitchInst *choice = builder_.CreateSwitch(invoke->getArg(0), unknown);
    builder_.SetInsertPoint(unknown);
    builder_.CreateIntrinsic(llvm::Intrinsic::trap, {});
    builder_.CreateUnreachable();

    const auto cases = llvm::map_to_vector(wrappers, [&](Function *wrapper) {
      builder_.SetInsertPoint(BasicBlock::Create(host_.getContext(), "", invoke));
      builder_.CreateCall(wrapper, {invoke->getArg(1)})->setTailCall();
      return builder_.CreateRetVoid()->getParent();
    });
    for (const auto [call_no, site] : llvm::enumerate(table_.sites())) {
      choice->addCase(builder_.getInt32(call_no), cases[site.prototype]);
    }
    return invoke;
  }

  Function *caller_of(StringRef entry_point, llvm::Constant *image) {
    Function *function = start_function(entry_point + ".call", {});
    function->setLinkage(GlobalValue::InternalLinkage);
    call_runtime(builder_, entry_point, builder_.getVoidTy(), {image});
    builder_.CreateRetVoid();
    return function;
  }

  llvm::Constant *private_constant(llvm::Constant *value) {
    auto *variable =
        new GlobalVariable(host_, value->getType(), true, GlobalValue::PrivateLinkage, value);
    variable->setAlignment(llvm::Align(alignof(std::max_align_t)));
    return variable;
  }

  llvm::Constant *bytes(StringRef data, bool terminated = false) {
    return llvm::ConstantDataArray::getString(host_.getContext(), data, terminated);
  }

  llvm::Constant *text(StringRef data) { return private_constant(bytes(data, true)); }

  template <typename Row>
  llvm::Constant *table_of(const std::vector<Row> &rows) {
    if (rows.empty()) return llvm::ConstantPointerNull::get(builder_.getPtrTy());
    return private_constant(bytes(bytes_of(rows.data(), rows.size())));
  }

  llvm::Constant *array_of(llvm::ArrayRef<llvm::Constant *> items) {
    return private_constant(ConstantStruct::getAnon(host_.getContext(), items));
  }

  llvm::Constant *sites() {
    return array_of(llvm::map_to_vector(table_.sites(), [&](const Site &site) {
      return ConstantStruct::getAnon({text(site.function), text(site.location),
                                      table_of(site.arguments), bytes(bytes_of(&site.shape)),
                                      table_of(site.members), table_of(site.pieces)});
    }));
  }

  llvm::Constant *constants() {
    return array_of(llvm::map_to_vector(table_.constants(), [&](const std::string &data) {
      return ConstantStruct::getAnon({text(data), builder_.getInt64(data.size())});
    }));
  }

  llvm::Constant *functions() {
    return array_of(llvm::map_to_vector(table_.functions(), [&](const std::string &symbol) {
      return cast<llvm::Constant>(
          host_.getOrInsertFunction(symbol, builder_.getVoidTy()).getCallee());
    }));
  }

  // The runtime names a device variable by the address of a host one.
  llvm::Constant *shadow(StringRef name, uint64_t size) {
    Type *type = llvm::ArrayType::get(builder_.getInt8Ty(), size);
    auto *variable = new GlobalVariable(host_, type, false, GlobalValue::InternalLinkage,
                                        llvm::Constant::getNullValue(type), name);
    GlobalVariable *entry =
        llvm::offloading::emitOffloadingEntry(host_, binding_.offload_kind, variable, name, size,
                                              llvm::offloading::OffloadGlobalEntry, 0);
    entry->setVisibility(GlobalValue::HiddenVisibility);
    llvm::appendToUsed(host_, {entry});
    return variable;
  }

  llvm::Module &host_;
  const CallTable &table_;
  HostBinding binding_;
  llvm::IRBuilder<> builder_;
};

}  // namespace

void add_host_half(llvm::Module &host, const CallTable &table, const HostBinding &binding) {
  if (table.needs_binding()) HostHalf(host, table, binding).add();
}

}  // namespace hostrpc::pass
