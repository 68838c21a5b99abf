// Replaces the host's OpenMP runtime with the device's, in device-rt/program/openmp.
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include "compiler/common/records.h"
#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

constexpr StringLiteral kFork = "__kmpc_fork_call";
constexpr StringLiteral kBeginAlone = "__kmpc_serialized_parallel";
constexpr StringLiteral kEndAlone = "__kmpc_end_serialized_parallel";

bool is_of_openmp(const Function &function) {
  return function.isDeclaration() && (function.getName().starts_with("__kmpc_") ||
                                      function.hasFnAttribute(records::kOpenMpRoutine));
}

SmallVector<CallBase *> calls_of(Module &program, StringRef name) {
  Function *function = program.getFunction(name);
  return function != nullptr ? pass::direct_calls(*function) : SmallVector<CallBase *>();
}

// The user has written a directive or a clause, and never these names.
std::string construct_of(StringRef symbol) {
  constexpr std::pair<StringRef, StringRef> kConstructs[] = {
      {"__kmpc_cancel", "cancellation"},
      {"__kmpc_doacross", "a loop with dependences between its iterations"},
      {"__kmpc_task_allow_completion", "a detached task"},
      {"__kmpc_taskred_modifier", "a reduction with the task modifier"},
      {"__kmpc_task_reduction_modifier", "a reduction with the task modifier"},
      {"__kmpc_alloc", "an allocator or a depend object"},
      {"__kmpc_aligned_alloc", "an allocator"},
      {"__kmpc_free", "an allocator or a depend object"},
      {"__kmpc_threadprivate", "threadprivate with -fnoopenmp-use-tls"}};
  for (const auto &[prefix, construct] : kConstructs) {
    if (symbol.starts_with(prefix)) return construct.str();
  }
  return (symbol.starts_with("__") ? "this construct ('" + symbol + "')" : "'" + symbol + "'")
      .str();
}

void refuse_what_runtime_lacks(Module &program, const Module &runtime,
                               pass::Diagnostics &diagnostics) {
  for (Function &function : program) {
    if (!is_of_openmp(function) || runtime.getFunction(function.getName()) != nullptr ||
        is_contained({kFork, kBeginAlone, kEndAlone}, function.getName()))
      continue;
    const std::string problem =
        "OpenMP on the device does not support " + construct_of(function.getName());
    const SmallVector<CallBase *> calls = pass::direct_calls(function);
    for (const CallBase *call : calls) diagnostics.error(*call, problem);
    if (calls.empty() && !function.use_empty()) diagnostics.error_at_use(function, problem);
  }
}

// A region becomes a function of one pointer, to its captured variables, and gets a number. A
// team's threads call it through a switch.
class Regions {
 public:
  explicit Regions(Module &program) : program_(program), builder_(program.getContext()) {}

  void lower_fork(CallBase &fork) {
    constexpr unsigned kOutlined = 2;
    const SmallVector<Value *> captures(drop_begin(fork.args(), kOutlined + 1));
    Function *region = define_region(*cast<Function>(fork.getArgOperand(kOutlined)), captures);
    Value *arguments = pass::create_local(*fork.getFunction(),
                                          ArrayType::get(builder_.getInt64Ty(), captures.size()));
    builder_.SetInsertPoint(&fork);
    Slots slots(builder_, arguments);
    for (Value *capture : captures) slots.store(capture);
    Value *has_team = begin(fork, true);
    CallInst *alone = builder_.CreateCall(region, {arguments});
    end(fork);
    pass::replace_if(*alone, has_team, [&](IRBuilder<> &branch) {
      return pass::call_runtime(branch, "__hostrpc_collective_fork", branch.getVoidTy(),
                                {state_of(*alone), branch.getInt32(regions_.size()), arguments});
    });
    regions_.push_back(region);
    fork.eraseFromParent();
  }

  Value *begin(CallBase &at, bool may_fork) {
    // Without the column, which differs if a false `if` clause has chosen this call.
    const std::string place = pass::source_location(at);
    builder_.SetInsertPoint(&at);
    CallInst *call = pass::call_runtime(
        builder_, "__hostrpc_region_begin", builder_.getInt1Ty(),
        {state_of(at), builder_.CreateGlobalString(StringRef(place).rsplit(':').first),
         builder_.getInt1(may_fork)});
    call->addParamAttr(2, Attribute::ZExt);
    return call;
  }

  void end(CallBase &at) {
    builder_.SetInsertPoint(&at);
    pass::call_runtime(builder_, "__hostrpc_region_end", builder_.getVoidTy(), {state_of(at)});
  }

  bool empty() const { return regions_.empty(); }

  void define_switch() {
    Function *run = start_function({builder_.getInt32Ty(), builder_.getPtrTy()}, kRunRegion);
    run->setLinkage(GlobalValue::ExternalLinkage);
    BasicBlock *last = BasicBlock::Create(program_.getContext(), "", run);
    IRBuilder<>(last).CreateRetVoid();
    SwitchInst *choice = builder_.CreateSwitch(run->getArg(0), last);
    for (const auto [number, region] : enumerate(regions_)) {
      builder_.SetInsertPoint(BasicBlock::Create(program_.getContext(), "", run));
      choice->addCase(builder_.getInt32(number), builder_.GetInsertBlock());
      builder_.CreateCall(region, {run->getArg(1)});
      builder_.CreateBr(last);
    }
  }

 private:
  // Inlined, a region's frame would be taken before its thread has a stack.
  Function *start_function(ArrayRef<Type *> parameters, const Twine &name) {
    Function *function =
        Function::Create(FunctionType::get(builder_.getVoidTy(), parameters, false),
                         GlobalValue::InternalLinkage, name, program_);
    function->addFnAttr(Attribute::NoInline);
    builder_.SetInsertPoint(BasicBlock::Create(program_.getContext(), "", function));
    builder_.SetCurrentDebugLocation({});
    return function;
  }

  Function *define_region(Function &outlined, ArrayRef<Value *> captures) {
    Function *region = start_function({builder_.getPtrTy()}, outlined.getName() + ".region");
    // The runtime has no use for clang's two numbers of the thread.
    Value *zero = new GlobalVariable(program_, builder_.getInt32Ty(), true,
                                     GlobalValue::PrivateLinkage, builder_.getInt32(0));
    SmallVector<Value *> arguments{zero, zero};
    Slots slots(builder_, region->getArg(0));
    for (const Value *capture : captures) arguments.push_back(slots.load(capture->getType()));
    call_loosely(builder_, outlined, arguments);
    builder_.CreateRetVoid();
    return region;
  }

  // One function's regions cannot nest, as each one's body is another function.
  Value *state_of(Instruction &at) {
    Value *&state = states_[at.getFunction()];
    if (state == nullptr)
      state = pass::create_local_bytes(*at.getFunction(), kRegionBytes, Stack::kAlignment);
    return state;
  }

  Module &program_;
  IRBuilder<> builder_;
  std::vector<Function *> regions_;
  DenseMap<Function *, Value *> states_;
};

// Returns whether any region may have a team.
bool lower_regions(Module &program) {
  Regions regions(program);
  for (CallBase *call : calls_of(program, kFork)) regions.lower_fork(*call);
  for (CallBase *call : calls_of(program, kBeginAlone)) {
    regions.begin(*call, false);
    call->eraseFromParent();
  }
  for (CallBase *call : calls_of(program, kEndAlone)) {
    regions.end(*call);
    call->eraseFromParent();
  }
  if (!regions.empty()) regions.define_switch();
  return !regions.empty();
}

// The optimiser must not copy a barrier into both arms of a branch: lanes that run in step would
// then meet it twice.
void mark_convergent(Module &program) {
  SetVector<Function *> functions;
  functions.insert(program.getFunction("__hostrpc_gpu_sync"));
  if (pass::add_callers(program, functions)) {
    for (CallBase *call : pass::indirect_calls(program)) call->setConvergent();
  }
  for (Function *function : functions) function->setConvergent();
}

// It tells LLVM that the calls are of the host's runtime, whose ways the optimiser knows.
void drop_openmp_flag(Module &program) {
  NamedMDNode *flags = program.getModuleFlagsMetadata();
  const SmallVector<MDNode *> all(flags->operands());
  flags->clearOperands();
  for (MDNode *flag : all) {
    if (cast<MDString>(flag->getOperand(1))->getString() != "openmp") flags->addOperand(flag);
  }
}

}  // namespace

// A program may declare a routine itself. A name that the runtime lacks is then a host library's.
bool uses_openmp(const Module &program) {
  return any_of(program, [](const Function &function) {
    return is_of_openmp(function) ||
           (function.isDeclaration() && function.getName().starts_with("omp_"));
  });
}

Error link_openmp(Module &program, const std::string &folder, pass::Diagnostics &diagnostics) {
  auto runtime = read_part(program, folder, "regions");
  if (!runtime) return runtime.takeError();
  refuse_what_runtime_lacks(program, **runtime, diagnostics);
  interleave_open_loops(program);
  const bool has_teams = lower_regions(program);
  drop_openmp_flag(program);
  if (Linker::linkModules(program, std::move(*runtime)))
    return createStringError("cannot link the OpenMP runtime");
  internalizeModule(program, [&](const GlobalValue &value) {
    return value.getName() == kRunMain || (has_teams && value.getName().starts_with("__hostrpc_"));
  });
  if (has_teams) mark_convergent(program);
  return Error::success();
}

}  // namespace hostrpc::program
