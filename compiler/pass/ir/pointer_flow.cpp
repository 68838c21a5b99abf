#include "compiler/pass/ir/pointer_flow.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/pass/ir/target.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// The value of a local variable that is assigned once and whose address is not taken.
Value *assigned_value(Value &value) {
  auto *load = dyn_cast<LoadInst>(&value);
  auto *variable = load != nullptr ? dyn_cast<AllocaInst>(load->getPointerOperand()) : nullptr;
  if (variable == nullptr) return nullptr;
  Value *assigned = nullptr;
  for (User *user : variable->users()) {
    if (isa<LoadInst, LifetimeIntrinsic>(user)) continue;
    auto *store = dyn_cast<StoreInst>(user);
    if (store == nullptr || store->getValueOperand() == variable || assigned != nullptr) {
      return nullptr;
    }
    assigned = store->getValueOperand();
  }
  return assigned != nullptr && assigned->getType() == value.getType() ? assigned : nullptr;
}

SmallVector<Value *> possible_sources(Value &pointer) {
  SmallVector<Value *> sources;
  SetVector<Value *> seen;
  seen.insert(&pointer);
  for (size_t next = 0; next < seen.size(); ++next) {
    SmallVector<const Value *> objects;
    getUnderlyingObjects(seen[next], objects, nullptr, 0);
    for (const Value *object : objects) {
      auto *source = const_cast<Value *>(object);
      if (Value *assigned = assigned_value(*source)) {
        seen.insert(assigned);
      } else if (!isa<ConstantPointerNull>(source) && !is_contained(sources, source)) {
        sources.push_back(source);
      }
    }
  }
  return sources;
}

bool is_literal(const Value &value) {
  const auto *variable = dyn_cast<GlobalVariable>(&value);
  return variable != nullptr && string_bytes(*variable).has_value();
}

// Whether any pointer that is read from `data` is null or a literal.
bool holds_only_literals(const Constant &data) {
  if (data.getType()->isPointerTy())
    return data.isNullValue() || is_literal(*getUnderlyingObject(&data));
  if (isa<ConstantData>(data)) return true;
  return isa<ConstantAggregate>(data) && all_of(data.operand_values(), [](const Value *part) {
           return holds_only_literals(*cast<Constant>(part));
         });
}

bool is_table_of_literals(const Value *value) {
  const auto *table = dyn_cast<GlobalVariable>(value);
  return table != nullptr && table->isConstant() && table->hasDefinitiveInitializer() &&
         holds_only_literals(*table->getInitializer());
}

bool is_device_malloc(const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
  // The others are std::malloc, new and new[], which only the optimiser turns into malloc.
  return callee != nullptr && call->arg_size() == 1 &&
         is_contained({"malloc", "_ZStL6mallocm", "_Znwm", "_Znam"}, callee->getName());
}

bool has_known_bounds(Value &source, Instruction &at) {
  if (const auto *parameter = dyn_cast<Argument>(&source)) return is_own_copy(*parameter);
  if (const auto *variable = dyn_cast<GlobalVariable>(&source)) {
    return !variable->isDeclaration() || is_shared(*variable);
  }
  const auto *local = dyn_cast<AllocaInst>(&source);
  if (local != nullptr && local->isStaticAlloca()) return true;
  const auto *call = dyn_cast<CallInst>(&source);
  if (call != nullptr && call->getCalledOperand()->getName() == kProgramMemory) return true;
  return (local != nullptr || is_device_malloc(source) || is_globalised_local(source)) &&
         DominatorTree(*at.getFunction()).dominates(&source, &at);
}

bool is_off_chip(const Value *source) {
  if (const auto *variable = dyn_cast<GlobalVariable>(source)) return !is_shared(*variable);
  const auto *parameter = dyn_cast<Argument>(source);
  return parameter != nullptr && is_kernel(*parameter->getParent()) && !is_own_copy(*parameter);
}

bool derives_pointer(const User &user) {
  return isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst, FreezeInst>(user);
}

bool accesses_through(const Use &use) {
  const User *user = use.getUser();
  if (isa<StoreInst>(user)) return use.getOperandNo() == StoreInst::getPointerOperandIndex();
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(user)) return use.getOperandNo() == 0;
  return isa<LoadInst, MemIntrinsic>(user);
}

// Adds the values that hold the pointer once `use` has passed it on.
void follow(const Use &use, SetVector<const Value *> &copies) {
  const User *user = use.getUser();
  if (derives_pointer(*user)) {
    copies.insert(user);
  } else if (const auto *store = dyn_cast<StoreInst>(user)) {
    if (!isa<AllocaInst>(store->getPointerOperand())) return;
    for (const User *reader : store->getPointerOperand()->users()) {
      if (isa<LoadInst>(reader)) copies.insert(reader);
    }
  } else if (const auto *call = dyn_cast<CallBase>(user)) {
    const Function *callee = call->getCalledFunction();
    if (callee != nullptr && use.getOperandNo() < callee->arg_size()) {
      copies.insert(callee->getArg(use.getOperandNo()));
    }
  } else if (const auto *exit = dyn_cast<ReturnInst>(user)) {
    for (const User *caller : exit->getFunction()->users()) {
      const auto *site = dyn_cast<CallBase>(caller);
      if (site != nullptr && site->getCalledFunction() == exit->getFunction()) copies.insert(site);
    }
  }
}

// The first user of the pointer, or of a value that it flows to, for which `test` holds.
const Instruction *find_use(const Value &pointer, function_ref<bool(const Use &)> test) {
  SetVector<const Value *> copies;
  copies.insert(&pointer);
  for (size_t next = 0; next < copies.size(); ++next) {
    for (const Use &use : copies[next]->uses()) {
      if (test(use)) return cast<Instruction>(use.getUser());
      follow(use, copies);
    }
  }
  return nullptr;
}

// Whether `test` holds for a use of the object's address, or of an address within it.
bool any_use_within(const Value &object, function_ref<bool(const Use &)> test) {
  SetVector<const Value *> derived;
  derived.insert(&object);
  for (size_t next = 0; next < derived.size(); ++next) {
    for (const Use &use : derived[next]->uses()) {
      if (derives_pointer(*use.getUser())) {
        derived.insert(use.getUser());
      } else if (test(use)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool is_own_copy(const Argument &parameter) {
  return parameter.hasByValAttr() || parameter.hasByRefAttr();
}

bool is_shared(const GlobalVariable &variable) {
  return variable.getAddressSpace() == target_of(*variable.getParent()).shared_space;
}

bool is_globalised_local(const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  return call != nullptr && call->getCalledOperand()->getName() == "__kmpc_alloc_shared";
}

std::optional<std::string> string_bytes(const GlobalVariable &variable) {
  const auto *array = dyn_cast<ArrayType>(variable.getValueType());
  if (!variable.isConstant() || !variable.hasDefinitiveInitializer() || array == nullptr ||
      !array->getElementType()->isIntegerTy(8)) {
    return std::nullopt;
  }
  if (variable.getInitializer()->isNullValue()) return std::string(array->getNumElements(), '\0');
  const auto *data = dyn_cast<ConstantDataArray>(variable.getInitializer());
  return data != nullptr ? std::optional(data->getRawDataValues().str()) : std::nullopt;
}

std::optional<StringConstant> pointed_string(Value &pointer, const DataLayout &layout) {
  APInt offset(layout.getIndexTypeSizeInBits(pointer.getType()), 0);
  SmallPtrSet<Value *, 4> seen;
  Value *base = nullptr;
  for (Value *next = &pointer; next != nullptr && seen.insert(next).second;
       next = assigned_value(*base)) {
    base = next->stripAndAccumulateConstantOffsets(layout, offset, true);
  }
  const auto *variable = dyn_cast<GlobalVariable>(base);
  auto bytes = variable != nullptr ? string_bytes(*variable) : std::nullopt;
  if (!bytes || offset.ugt(bytes->size())) return std::nullopt;
  return StringConstant{std::move(*bytes), offset.getZExtValue()};
}

bool is_some_literal(Value &pointer) {
  const SmallVector<Value *> sources = possible_sources(pointer);
  return !sources.empty() && all_of(sources, [](Value *source) {
    auto *load = dyn_cast<LoadInst>(source);
    return load != nullptr
               ? all_of(possible_sources(*load->getPointerOperand()), is_table_of_literals)
               : is_literal(*source);
  });
}

Origin find_origin(Value &pointer, Instruction &at) {
  const SmallVector<Value *> sources = possible_sources(pointer);
  if (sources.size() == 1 && has_known_bounds(*sources[0], at)) return {.object = sources[0]};
  return {.is_null = isa<ConstantPointerNull>(pointer),
          .may_be_on_chip = !all_of(sources, is_off_chip)};
}

Argument *source_parameter(Value &pointer) {
  const SmallVector<Value *> sources = possible_sources(pointer);
  auto *parameter = sources.size() == 1 ? dyn_cast<Argument>(sources[0]) : nullptr;
  return parameter != nullptr && !is_own_copy(*parameter) ? parameter : nullptr;
}

bool is_device_memory(Value &pointer) {
  return all_of(possible_sources(pointer), [](const Value *source) {
    const auto *parameter = dyn_cast<Argument>(source);
    return isa<AllocaInst, GlobalVariable>(source) || is_device_malloc(*source) ||
           is_globalised_local(*source) || (parameter != nullptr && is_own_copy(*parameter));
  });
}

std::optional<uint64_t> constant_size(const Value &object, const DataLayout &layout) {
  if (const auto *parameter = dyn_cast<Argument>(&object))
    return layout.getTypeAllocSize(parameter->getPointeeInMemoryValueType());
  if (const auto *local = dyn_cast<AllocaInst>(&object)) return local->getAllocationSize(layout);
  const auto *variable = dyn_cast<GlobalVariable>(&object);
  if (variable == nullptr || variable->isDeclaration()) return std::nullopt;
  return layout.getTypeAllocSize(variable->getValueType());
}

Value *object_size(IRBuilder<> &builder, Value &object) {
  const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
  if (const auto size = constant_size(object, layout)) return builder.getInt64(*size);
  const auto widen = [&](Value *size) { return builder.CreateZExt(size, builder.getInt64Ty()); };
  if (auto *local = dyn_cast<AllocaInst>(&object)) {
    return builder.CreateMul(builder.getInt64(layout.getTypeAllocSize(local->getAllocatedType())),
                             widen(local->getArraySize()));
  }
  if (auto *call = dyn_cast<CallInst>(&object)) return widen(call->getArgOperand(0));
  auto &array = cast<GlobalVariable>(object);
  return widen(target_of(*array.getParent()).dynamic_shared_bytes(builder, array));
}

bool escapes(const Value &object) {
  return any_use_within(object, [](const Use &use) {
    return !accesses_through(use) && !isa<LifetimeIntrinsic, ICmpInst>(use.getUser());
  });
}

bool is_dereferenced(const Value &pointer) {
  return find_use(pointer, accesses_through) != nullptr;
}

const Instruction *find_write(const Value &pointer) {
  return find_use(pointer, [](const Use &use) {
    const auto *copy = dyn_cast<MemIntrinsic>(use.getUser());
    return copy != nullptr ? &use == &copy->getRawDestUse()
                           : accesses_through(use) && !isa<LoadInst>(use.getUser());
  });
}

}  // namespace hostrpc::pass
