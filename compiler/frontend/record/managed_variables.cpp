// Turns each use of a __managed__ variable into the run-time form of managed_names.h.
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/common/managed_names.h"
#include "compiler/common/records.h"
#include "compiler/frontend/record/unit.h"
#include "compiler/pass/ir/building.h"

namespace hostrpc::frontend {

using namespace llvm;

namespace {

// That of the constructor that registers the variables, whose object is linked first.
constexpr int kFirstConstructors = 101;

// Puts what `emit` makes just ahead of each instruction that uses `variable`.
void replace_at_each_use(GlobalVariable &variable, pass::Emitter emit) {
  convertUsersOfConstantsToInstructions({&variable});
  while (!variable.use_empty()) {
    Use &use = *variable.use_begin();
    auto *phi = dyn_cast<PHINode>(use.getUser());
    IRBuilder<> builder(phi != nullptr ? phi->getIncomingBlock(use)->getTerminator()
                                       : cast<Instruction>(use.getUser()));
    DISubprogram *scope = builder.GetInsertBlock()->getParent()->getSubprogram();
    if (scope != nullptr && !builder.getCurrentDebugLocation())
      builder.SetCurrentDebugLocation(DILocation::get(variable.getContext(), 0, 0, scope));
    if (phi != nullptr) {
      phi->setIncomingValueForBlock(builder.GetInsertBlock(), emit(builder));
    } else {
      use.set(emit(builder));
    }
  }
}

// Adds the variables whose initialisers refer to `constant`.
void find_holders(Constant &constant, SetVector<GlobalVariable *> &holders) {
  for (User *user : constant.users()) {
    if (auto *holder = dyn_cast<GlobalVariable>(user)) {
      holders.insert(holder);
    } else if (isa<ConstantExpr, ConstantAggregate>(user)) {
      find_holders(*cast<Constant>(user), holders);
    }
  }
}

bool names_managed_variable(const Value *constant) {
  if (const auto *variable = dyn_cast<GlobalVariable>(constant))
    return managed::is_variable(*variable);
  return isa<ConstantExpr, ConstantAggregate>(constant) &&
         any_of(cast<User>(constant)->operand_values(), names_managed_variable);
}

// The parts of an initialiser that only code can fill in.
class LateParts {
 public:
  // Leaves zeros in their place.
  explicit LateParts(GlobalVariable &holder) : layout_(holder.getDataLayout()) {
    holder.setInitializer(take_from(holder.getInitializer(), 0));
  }

  void store(IRBuilder<> &builder, Value *object) const {
    for (const auto &[offset, part] : parts_) {
      builder.CreateAlignedStore(
          part, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), object, offset), Align(1));
    }
  }

 private:
  Constant *take_from(Constant *value, uint64_t offset) {
    if (!names_managed_variable(value)) return value;
    if (!isa<ConstantStruct, ConstantArray>(value)) {
      parts_.emplace_back(offset, value);
      return Constant::getNullValue(value->getType());
    }
    auto *record = dyn_cast<StructType>(value->getType());
    SmallVector<Constant *> members;
    for (unsigned i = 0; i < value->getNumOperands(); ++i) {
      Constant *member = value->getAggregateElement(i);
      const uint64_t place = record != nullptr
                                 ? layout_.getStructLayout(record)->getElementOffset(i)
                                 : layout_.getTypeAllocSize(member->getType()) * i;
      members.push_back(take_from(member, offset + place));
    }
    return record != nullptr ? ConstantStruct::get(record, members)
                             : ConstantArray::get(cast<ArrayType>(value->getType()), members);
  }

  const DataLayout &layout_;
  SmallVector<std::pair<uint64_t, Constant *>> parts_;
};

// clang keeps the value of a local array or struct in a private constant.
bool is_value_of_local(GlobalVariable &holder) {
  SetVector<GlobalVariable *> others;
  find_holders(holder, others);
  return holder.hasPrivateLinkage() && holder.isConstant() && others.empty();
}

void build_in_each_frame(GlobalVariable &holder) {
  const LateParts parts(holder);
  auto *rest = new GlobalVariable(*holder.getParent(), holder.getValueType(), true,
                                  GlobalValue::PrivateLinkage, holder.getInitializer(), "", nullptr,
                                  GlobalValue::NotThreadLocal, holder.getAddressSpace());
  const uint64_t size = holder.getDataLayout().getTypeAllocSize(holder.getValueType());
  const Align alignment = holder.getDataLayout().getPreferredAlign(&holder);
  DenseMap<Function *, Value *> copies;
  replace_at_each_use(holder, [&](IRBuilder<> &builder) {
    Function *user = builder.GetInsertBlock()->getParent();
    Value *&copy = copies[user];
    if (copy == nullptr) copy = pass::create_local_bytes(*user, size, alignment);
    builder.CreateMemCpy(copy, alignment, rest, Align(1), size);
    parts.store(builder, copy);
    return builder.CreateAddrSpaceCast(copy, holder.getType());
  });
  holder.eraseFromParent();
}

void complete_at_start(GlobalVariable &holder) {
  Module &module = *holder.getParent();
  IRBuilder<> builder(module.getContext());
  Function *constructor =
      Function::Create(FunctionType::get(builder.getVoidTy(), false), GlobalValue::InternalLinkage,
                       holder.getName() + ".complete", module);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", constructor));
  holder.setConstant(false);
  LateParts(holder).store(builder, &holder);
  builder.CreateRetVoid();
  appendToGlobalCtors(module, constructor, kFirstConstructors);
}

// Afterwards only code refers to the managed variables.
void take_out_of_initialisers(ArrayRef<GlobalVariable *> variables, bool is_device) {
  SetVector<GlobalVariable *> holders;
  for (GlobalVariable *variable : variables) find_holders(*variable, holders);
  for (GlobalVariable *holder : holders) {
    holder->removeDeadConstantUsers();
    if (holder->getSection() == records::kSharedEntries) {
      holder->eraseFromParent();
    } else if (is_value_of_local(*holder)) {
      build_in_each_frame(*holder);
    } else if (holder->getName().starts_with("llvm.") ||
               holder->getName().starts_with("__clang_gpu_used_external")) {
      const LateParts dropped(*holder);
    } else if (!is_device) {
      complete_at_start(*holder);
    } else {
      // A constant of the host's, which clang also gives the device. The others have been refused.
      const LateParts dropped(*holder);
      if (holder->use_empty()) continue;
      holder->getContext().emitError(
          "device code cannot use '" + demangle(holder->getName()) +
          "', which holds the address of a __managed__ variable; name that variable instead");
    }
  }
}

// The same on both sides, and in no other file if the variable is static or the file stands alone.
std::string shared_symbol(const GlobalVariable &variable, const Unit &unit) {
  // clang gives a static variable a suffix in device code, if the host uses it.
  const StringRef suffix = unit.is_hip ? ".static." : "__static__";
  const bool has_suffix = unit.is_device && variable.getName().contains(suffix);
  if (!has_suffix && !variable.hasLocalLinkage() && !unit.stands_alone)
    return variable.getName().str();
  std::string symbol =
      (has_suffix ? variable.getName().rsplit(suffix).first : variable.getName()).str();
  std::ranges::replace(symbol, '.', '_');
  return symbol + "__in_" + unit.id;
}

void lower_for_device(GlobalVariable &variable, const std::string &symbol) {
  Module &module = *variable.getParent();
  Type *pointer = variable.getType();
  auto *address_of = cast<Function>(
      module.getOrInsertFunction(managed::kAddressOnDevice, pointer, pointer).getCallee());
  address_of->setDoesNotAccessMemory();
  address_of->setDoesNotThrow();
  address_of->setWillReturn();
  // The link needs to see which variable each call has.
  address_of->addFnAttr(Attribute::NoMerge);

  auto *argument = new GlobalVariable(module, variable.getValueType(), false,
                                      GlobalValue::ExternalLinkage, nullptr, "", nullptr,
                                      GlobalValue::NotThreadLocal, variable.getAddressSpace());
  replace_at_each_use(
      variable, [&](IRBuilder<> &builder) { return builder.CreateCall(address_of, argument); });
  argument->replaceAllUsesWith(&variable);
  argument->eraseFromParent();

  if (variable.isDeclaration()) return;
  // The host may be the only user.
  if (variable.hasLocalLinkage()) variable.setLinkage(GlobalValue::ExternalLinkage);
  if (variable.hasLinkOnceLinkage()) variable.setLinkage(GlobalValue::WeakODRLinkage);
  variable.setExternallyInitialized(true);
  variable.setName(symbol);
}

void make_ready_if_not(IRBuilder<> &builder) {
  Function *getter = builder.GetInsertBlock()->getParent();
  BasicBlock *first_use = BasicBlock::Create(builder.getContext(), "first_use", getter);
  BasicBlock *ready = BasicBlock::Create(builder.getContext(), "ready", getter);
  LoadInst *is_ready = builder.CreateLoad(
      builder.getInt8Ty(),
      getter->getParent()->getOrInsertGlobal(managed::kIsReady, builder.getInt8Ty()));
  is_ready->setAtomic(AtomicOrdering::Acquire);
  builder.CreateCondBr(builder.CreateIsNotNull(is_ready), ready, first_use,
                       MDBuilder(builder.getContext()).createLikelyBranchWeights());
  builder.SetInsertPoint(first_use);
  pass::call_runtime(builder, managed::kMakeReady, builder.getVoidTy(), {});
  builder.CreateBr(ready);
  builder.SetInsertPoint(ready);
}

void define_getter(Function &getter, const GlobalVariable &variable, const std::string &symbol,
                   const Unit &unit) {
  Module &module = *getter.getParent();
  getter.setLinkage(variable.getLinkage());
  // Each library's kernels have their own variable, so no other library's getter may stand in.
  if (!getter.hasLocalLinkage()) {
    getter.setVisibility(variable.hasHiddenVisibility() ? GlobalValue::HiddenVisibility
                                                        : GlobalValue::ProtectedVisibility);
  }
  if (variable.hasComdat()) getter.setComdat(module.getOrInsertComdat(getter.getName()));
  getter.setUWTableKind(UWTableKind::Async);
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", &getter));
  if (!unit.is_hip) make_ready_if_not(builder);
  builder.CreateRet(builder.CreateLoad(
      builder.getPtrTy(),
      module.getOrInsertGlobal(symbol + managed::kPointerSuffix.str(), builder.getPtrTy())));
}

void lower_for_host(GlobalVariable &variable, const std::string &symbol, const Unit &unit) {
  variable.removeDeadConstantUsers();
  if (!variable.use_empty() || !variable.isDiscardableIfUnused()) {
    Function *getter =
        Function::Create(FunctionType::get(variable.getType(), false), GlobalValue::ExternalLinkage,
                         symbol + managed::kGetterSuffix, variable.getParent());
    getter->setDoesNotThrow();
    if (!variable.isDeclaration()) define_getter(*getter, variable, symbol, unit);
    replace_at_each_use(variable, [&](IRBuilder<> &builder) { return builder.CreateCall(getter); });
  }
  variable.eraseFromParent();
}

}  // namespace

void lower_managed_variables(Module &module, const Unit &unit) {
  SmallVector<GlobalVariable *> variables;
  for (GlobalVariable &variable : module.globals()) {
    if (unit.managed_declarations.contains(variable.getName().str())) {
      // clang marks no static member that is only declared, and defines one that the host uses.
      variable.setSection(managed::kSection);
      variable.setInitializer(nullptr);
      variable.setComdat(nullptr);
      if (!variable.hasExternalWeakLinkage()) variable.setLinkage(GlobalValue::ExternalLinkage);
    }
    if (managed::is_variable(variable)) variables.push_back(&variable);
  }
  if (variables.empty()) return;
  for (GlobalAlias &alias : make_early_inc_range(module.aliases())) {
    if (!names_managed_variable(alias.getAliasee())) continue;
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  removeFromUsedLists(module, names_managed_variable);
  take_out_of_initialisers(variables, unit.is_device);
  for (GlobalVariable *variable : variables) {
    const std::string symbol = shared_symbol(*variable, unit);
    unit.is_device ? lower_for_device(*variable, symbol) : lower_for_host(*variable, symbol, unit);
  }
}

}  // namespace hostrpc::frontend
