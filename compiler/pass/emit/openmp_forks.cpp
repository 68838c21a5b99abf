// Carries the list of a thread's objects (object_lists.cpp) into the parallel and
// teams regions that it starts, as one more captured variable. Such a region ends before those
// objects do. A task need not, so it gets no list.
#include "compiler/common/openmp_names.h"
#include "compiler/pass/emit/emit.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/hidden_parameter.h"

namespace hostrpc::pass {

using namespace llvm;
using openmp::kGpuFork;

namespace {

// Marks an entry whose last parameter is the list.
constexpr StringLiteral kInheritsObjects = "hostrpc-inherits-objects";
// A call of this stands for the calling function's list.
constexpr StringLiteral kOwnObjects = "__hostrpc_own_objects";

// The operands of libomp's __kmpc_fork_call and __kmpc_fork_teams. The captured variables follow.
constexpr unsigned kForkCount = 1;
constexpr unsigned kForkEntry = 2;

// The operands of kGpuFork. A generic kernel's waiting threads run the wrapper, which fetches the
// captured variables itself.
constexpr unsigned kGpuForkEntry = 5;
constexpr unsigned kGpuForkWrapper = 6;
constexpr unsigned kGpuForkVariables = 7;
constexpr unsigned kGpuForkCount = 8;

// Null unless the call starts a region whose entry has no list yet.
Function *entry_started_by(const CallInst &call) {
  const StringRef name = call.getCalledOperand()->getName();
  if (!is_contained<StringRef>({kGpuFork, "__kmpc_fork_call", "__kmpc_fork_teams"}, name))
    return nullptr;
  auto *entry =
      dyn_cast<Function>(call.getArgOperand(name == kGpuFork ? kGpuForkEntry : kForkEntry));
  return entry != nullptr && is_kernel(*entry) && !entry->hasFnAttribute(kInheritsObjects)
             ? entry
             : nullptr;
}

Function *let_inherit(Function &entry) {
  Function *widened = add_last_parameter(entry);
  widened->addFnAttr(kInheritsObjects);
  return widened;
}

uint64_t add_to_count(CallInst &fork, unsigned operand) {
  const auto *count = cast<ConstantInt>(fork.getArgOperand(operand));
  fork.setArgOperand(operand, ConstantInt::get(count->getType(), count->getZExtValue() + 1));
  return count->getZExtValue();
}

void capture_on_cpu(IRBuilder<> &builder, CallInst &fork, Value *list) {
  add_to_count(fork, kForkCount);
  SmallVector<Value *> arguments(fork.args());
  arguments.push_back(list);
  builder.CreateCall(fork.getFunctionType(), fork.getCalledOperand(), arguments);
  fork.eraseFromParent();
}

Function *make_fetching_wrapper(Function &wrapper, uint64_t index) {
  Function *outer = Function::Create(wrapper.getFunctionType(), GlobalValue::InternalLinkage,
                                     wrapper.getName() + "_fetch", wrapper.getParent());
  outer->setAttributes(wrapper.getAttributes());
  IRBuilder<> builder(BasicBlock::Create(wrapper.getContext(), "", outer));
  PointerType *pointer = builder.getPtrTy();
  Value *place = builder.CreateAlloca(pointer);
  call_runtime(builder, "__kmpc_get_shared_variables", builder.getVoidTy(), {place});
  SmallVector<Value *> arguments(make_pointer_range(outer->args()));
  arguments.push_back(builder.CreateLoad(
      pointer, builder.CreateConstGEP1_64(pointer, builder.CreateLoad(pointer, place), index)));
  builder.CreateCall(let_inherit(wrapper), arguments);
  builder.CreateRetVoid();
  return outer;
}

void capture_on_gpu(IRBuilder<> &builder, CallInst &fork, Value *list) {
  PointerType *pointer = builder.getPtrTy();
  const uint64_t count = add_to_count(fork, kGpuForkCount);
  Value *shared = call_runtime(builder, "__hostrpc_share_objects", pointer, {list});
  Value *variables = create_local(*fork.getFunction(), ArrayType::get(pointer, count + 1));
  builder.CreateMemCpy(variables, Align(8), fork.getArgOperand(kGpuForkVariables), Align(8),
                       count * sizeof(uint64_t));
  builder.CreateStore(shared, builder.CreateConstGEP1_64(pointer, variables, count));
  fork.setArgOperand(kGpuForkVariables, to_generic(builder, variables));
  fork.setTailCall(false);
  if (auto *wrapper = dyn_cast<Function>(fork.getArgOperand(kGpuForkWrapper)))
    fork.setArgOperand(kGpuForkWrapper, make_fetching_wrapper(*wrapper, count));
  builder.SetInsertPoint(fork.getNextNode());
  call_runtime(builder, "__hostrpc_unshare_objects", builder.getVoidTy(), {shared, list});
}

CallInst *find_fork_that_reaches(Module &program, SetVector<Function *> functions) {
  add_callers(program, functions);
  for (Function *function : functions) {
    for (User *user : function->users()) {
      auto *call = dyn_cast<CallInst>(user);
      if (call != nullptr && entry_started_by(*call) == function) return call;
    }
  }
  return nullptr;
}

}  // namespace

void hand_objects_to_regions(Module &program, SetVector<Function *> &users) {
  while (CallInst *fork = find_fork_that_reaches(program, users)) {
    users.insert(fork->getFunction());
    let_inherit(*entry_started_by(*fork));
    IRBuilder<> builder(fork);
    Value *list = call_runtime(builder, kOwnObjects, builder.getPtrTy(), {});
    (fork->getCalledOperand()->getName() == kGpuFork ? capture_on_gpu : capture_on_cpu)(
        builder, *fork, list);
  }
}

Value *inherited_objects(Function &function) {
  return function.hasFnAttribute(kInheritsObjects) ? function.getArg(function.arg_size() - 1)
                                                   : nullptr;
}

void pass_objects(Module &program, const ObjectLists &lists) {
  Function *placeholder = program.getFunction(kOwnObjects);
  if (placeholder == nullptr) return;
  for (CallBase *call : direct_calls(*placeholder)) {
    replace_instruction(*call, lists.lookup(call->getFunction()));
  }
  placeholder->eraseFromParent();
}

}  // namespace hostrpc::pass
