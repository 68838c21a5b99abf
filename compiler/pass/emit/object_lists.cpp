// Lets a host call find the bounds of a stack or shared object whose address reached it by any
// route. Each function on the way links its escaping objects onto a list, which it hands down in a
// hidden parameter. Unlike inlining, this holds for recursion and for calls through pointers.
#include <hostrpc/abi.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/pass/emit/emit.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/hidden_parameter.h"
#include "compiler/pass/ir/pointer_flow.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

constexpr StringLiteral kListed = "hostrpc.listed";

bool is_used_in(const Value &value, const FunctionSet &functions) {
  return any_of(value.users(), [&](const User *user) {
    if (const auto *instruction = dyn_cast<Instruction>(user)) {
      return functions.contains(instruction->getFunction());
    }
    return isa<ConstantExpr>(user) && is_used_in(*user, functions);
  });
}

// A kernel lists the shared variables, as a helper may return the address of one. It names only
// those that it can reach, since naming one allocates it.
SmallVector<Value *> escaping_objects(Function &function) {
  SmallVector<Value *> objects;
  for (Argument &parameter : function.args()) {
    if (is_own_copy(parameter)) objects.push_back(&parameter);
  }
  for (Instruction &instruction : function.getEntryBlock()) {
    const auto *local = dyn_cast<AllocaInst>(&instruction);
    if (local != nullptr && local->isStaticAlloca()) objects.push_back(&instruction);
  }
  if (is_kernel(function)) {
    const auto reachable = reachable_from(function);
    for (GlobalVariable &variable : function.getParent()->globals()) {
      if (is_shared(variable) && is_used_in(variable, reachable)) objects.push_back(&variable);
    }
  }
  erase_if(objects, [](const Value *object) { return !escapes(*object); });
  return objects;
}

// A globalised local need not exist everywhere in its function, so its node is empty while it does
// not.
Value *link_globalised_locals(Function &function, Instruction &start, Value *head) {
  IRBuilder<> builder(&start);
  Value *null = ConstantPointerNull::get(builder.getPtrTy());
  for (Instruction *local : to_vector(
           make_pointer_range(make_filter_range(instructions(function), is_globalised_local)))) {
    builder.SetInsertPoint(&start);
    head = emit_arg_object(builder, null, builder.getInt64(0), builder.getInt64(0), head);
    for (User *user : local->users()) {
      auto *call = dyn_cast<CallInst>(user);
      if (call != nullptr && call->getCalledOperand()->getName() == "__kmpc_free_shared")
        IRBuilder<>(call).CreateStore(builder.getInt64(0), head);
    }
    builder.SetInsertPoint(local->getNextNode());
    builder.CreateStore(builder.CreatePtrToInt(local, builder.getInt64Ty()), head);
    builder.CreateStore(
        object_size(builder, *local),
        builder.CreateConstGEP1_64(builder.getInt8Ty(), head, offsetof(hostrpc_arg_object, size)));
  }
  return head;
}

Value *link_objects(Function &function, ArrayRef<Value *> objects, Value *head) {
  BasicBlock &entry = function.getEntryBlock();
  for (Value *object : objects) {
    auto *local = dyn_cast<AllocaInst>(object);
    if (local == nullptr) continue;
    local->moveBefore(entry.begin());
    local->setMetadata(kListed, MDNode::get(function.getContext(), {}));
    // With lifetime markers, two listed objects could share their place on the stack.
    for (User *user : make_early_inc_range(local->users())) {
      if (auto *marker = dyn_cast<LifetimeIntrinsic>(user)) marker->eraseFromParent();
    }
  }
  IRBuilder<> builder(&entry, find_if(entry, [](const Instruction &instruction) {
    const auto *local = dyn_cast<AllocaInst>(&instruction);
    return local == nullptr || !local->isStaticAlloca();
  }));
  for (Value *object : objects) {
    head =
        emit_arg_object(builder, object, builder.getInt64(0), object_size(builder, *object), head);
  }
  return link_globalised_locals(function, *builder.GetInsertPoint(), head);
}

}  // namespace

Value *emit_arg_object(IRBuilder<> &builder, Value *base, Value *kind, Value *size, Value *next) {
  Type *word = builder.getInt64Ty();
  StructType *type = StructType::get(word, word, word, builder.getPtrTy());
  Value *object = create_local(*builder.GetInsertBlock()->getParent(), type, "arg_object");
  Value *address = to_generic(builder, base);
  Value *const fields[] = {builder.CreatePtrToInt(address, word), kind, size, next};
  for (unsigned i = 0; i < std::size(fields); ++i) {
    builder.CreateStore(fields[i], builder.CreateStructGEP(type, object, i));
  }
  return to_generic(builder, object);
}

void separate_listed_objects(Module &program) {
  for (Function &function : make_filter_range(program, std::not_fn(&Function::isDeclaration))) {
    for (Instruction &instruction : function.getEntryBlock()) {
      auto *local = dyn_cast<AllocaInst>(&instruction);
      if (local == nullptr || !local->hasMetadata(kListed)) continue;
      const uint64_t size = constant_size(*local, program.getDataLayout()).value_or(0);
      local->setAllocatedType(ArrayType::get(Type::getInt8Ty(program.getContext()), size + 1));
      local->setOperand(0, ConstantInt::get(local->getArraySize()->getType(), 1));
      local->setMetadata(kListed, nullptr);
    }
  }
}

ObjectLists add_object_lists(Module &program, SetVector<Function *> users) {
  hand_objects_to_regions(program, users);
  HiddenParameter parameter(program, std::move(users));
  // Listing a shared variable is itself an escape, so all functions are looked at first.
  std::vector<std::pair<Function *, SmallVector<Value *>>> plans;
  for (Function *function : parameter.holders()) {
    plans.emplace_back(function, escaping_objects(*function));
  }
  ObjectLists heads;
  for (const auto &[function, objects] : plans) {
    Value *inherited = inherited_objects(*function);
    heads[function] = link_objects(
        *function, objects, inherited != nullptr ? inherited : parameter.received_by(*function));
  }
  parameter.pass_down(heads);
  pass_objects(program, heads);
  return heads;
}

}  // namespace hostrpc::pass
