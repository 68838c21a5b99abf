// The pass hands each thread's state down from its kernel, in hidden parameters. OpenMP's runtime
// calls parallel regions and tasks itself, on other threads and without those. So each such call
// goes through an entry, which the pass treats as a kernel.
#include "compiler/common/openmp_names.h"
#include "compiler/common/records.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/target.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// The front end has recorded all that the source names, except through a builtin.
void mark_provided_functions(Module &program) {
  const bool has_records = program.getNamedMetadata(records::kUnits) != nullptr;
  for (Function &function : program) {
    const StringRef name = function.getName();
    if (name == "__assert_fail") function.addFnAttr(kForAssertion);
    if (!function.isDeclaration() || function.isIntrinsic() ||
        function.hasFnAttribute(records::kName) || target_of(program).provides(name))
      continue;
    if (contracts::library().first_named(contracts::library_name(name)) != nullptr) {
      function.addFnAttr(records::kName, name);
    } else if (has_records || openmp::has_runtime_name(name) || name.starts_with("__ocml_")) {
      function.addFnAttr(kProvided);
    }
  }
}

// For AMD GPUs clang treats none of the C library as built in, so abs and its like would be
// forwarded.
void expand_absolute_values(Module &program) {
  for (const StringRef name : {"abs", "labs", "llabs"}) {
    Function *function = program.getFunction(name);
    if (function == nullptr || !function->isDeclaration() ||
        !function->hasFnAttribute(records::kSignature) ||
        function->hasFnAttribute(records::kOrigin))
      continue;
    for (CallBase *call : direct_calls(*function)) {
      IRBuilder<> builder(call);
      replace_instruction(*call, builder.CreateBinaryIntrinsic(
                                     Intrinsic::abs, call->getArgOperand(0), builder.getFalse()));
    }
  }
}

void replace_loads(Value &address, function_ref<Constant *()> value) {
  for (User *user : to_vector(address.users())) {
    if (isa<AddrSpaceCastOperator>(user)) replace_loads(*user, value);
    auto *load = dyn_cast<LoadInst>(user);
    if (load == nullptr) continue;
    replace_instruction(*load,
                        ConstantExpr::getPointerBitCastOrAddrSpaceCast(value(), load->getType()));
  }
}

// With unified shared memory, clang reaches each variable through a pointer that libomptarget sets.
// The pointers to the C library's variables stay null, as those are 'declare target' only to the
// device.
void name_library_variables_directly(Module &program) {
  IRBuilder<> types(program.getContext());
  for (GlobalVariable *pointer : to_vector(make_pointer_range(program.globals()))) {
    StringRef name = pointer->getName();
    const bool is_reference = name.consume_back("_decl_tgt_ref_ptr");
    const bool is_stream = is_contained(kStreams, name);
    if (!is_reference || (!is_stream && !contracts::is_library_variable(name))) continue;
    Type *type = is_stream || name == "optarg" ? cast<Type>(types.getPtrTy()) : types.getInt32Ty();
    replace_loads(*pointer, [&] { return program.getOrInsertGlobal(name, type); });
  }
}

// What C++ needs of its own runtime, which the x86-64 device shares with the host.
void mark_provided_variables(Module &program) {
  for (GlobalVariable &variable : program.globals()) {
    const StringRef name = variable.getName();
    if (variable.isDeclaration() &&
        (name.starts_with("_ZT") ||
         is_contained({"__dso_handle", "__libc_single_threaded", "_ZSt7nothrow"}, name)))
      variable.addAttribute(kProvided);
  }
}

// clang stores such functions in the descriptors of tasks and of their reductions.
bool is_stored_for_runtime(const Function &function) {
  const StringRef name = function.getName().ltrim("._");
  const bool is_generated = function.getName().find_first_of(".$") != StringRef::npos;
  return is_generated && function.hasLocalLinkage() &&
         (name.starts_with("omp_task_destructor") || name.starts_with("red_init") ||
          name.starts_with("red_comb") || name.starts_with("red_fini"));
}

bool is_handed_to_library(const Use &use) {
  const auto *call = dyn_cast<CallBase>(use.getUser());
  const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && !call->isCallee(&use) && callee->hasFnAttribute(kProvided) &&
         !callee->getName().starts_with("__hostrpc_");
}

// The function itself stays an ordinary one, as the program may also call it directly.
Function *make_entry(Function &function) {
  Function *entry = Function::Create(function.getFunctionType(), GlobalValue::InternalLinkage,
                                     function.getName() + "_entry", function.getParent());
  entry->setAttributes(
      function.getAttributes().removeFnAttribute(function.getContext(), Attribute::Memory));
  entry->addFnAttr(kEntry);
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", entry));
  CallInst *call =
      builder.CreateCall(&function, SmallVector<Value *>(make_pointer_range(entry->args())));
  call->setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  call->setCallingConv(function.getCallingConv());
  builder.CreateRet(call->getType()->isVoidTy() ? nullptr : call);
  return entry;
}

void add_entries(Function &function) {
  if (function.isDeclaration() || function.isVarArg() || is_kernel(function)) return;
  if (is_stored_for_runtime(function)) return function.addFnAttr(kEntry);
  for (Use *use : to_vector(make_pointer_range(function.uses()))) {
    if (is_handed_to_library(*use)) use->set(make_entry(function));
  }
}

SmallVector<Function *> listed_functions(Module &program, StringRef list_name) {
  SmallVector<Function *> functions;
  if (GlobalVariable *list = program.getNamedGlobal(list_name)) {
    for (Value *item : list->getInitializer()->operand_values()) {
      if (auto *function = dyn_cast<Function>(cast<Constant>(item)->getOperand(1)))
        functions.push_back(function);
    }
  }
  return functions;
}

// libomptarget runs constructors as it loads the image, before that can be bound. A call that may
// not be reached is left to fail then.
void refuse_certain_calls(ArrayRef<Function *> constructors, Callees &callees) {
  SetVector<Function *> reached(llvm::from_range, constructors);
  for (size_t next = 0; next < reached.size(); ++next) {
    if (reached[next]->isDeclaration()) continue;
    for (Instruction &instruction : reached[next]->getEntryBlock()) {
      auto *call = dyn_cast<CallInst>(&instruction);
      auto *callee =
          call != nullptr
              ? dyn_cast<Function>(call->getCalledOperand()->stripPointerCastsAndAliases())
              : nullptr;
      if (callee == nullptr) continue;
      reached.insert(callee);
      if (!call->hasFnAttr(records::kName) || callees.of(*call).runs_on_device) continue;
      add_attribute(*call, records::kRefusal,
                    "a 'declare target' variable is constructed before the device "
                    "is connected to the host; make the call in a target region");
    }
  }
}

}  // namespace

void prepare_openmp_program(Module &program, Callees &callees) {
  expand_absolute_values(program);
  name_library_variables_directly(program);
  mark_provided_functions(program);
  if (program.getTargetTriple().isX86()) mark_provided_variables(program);
  for (Function &function : program) {
    if (openmp::is_target_region(function)) function.addFnAttr(kEntry);
  }
  const auto constructors = listed_functions(program, "llvm.global_ctors");
  const auto destructors = listed_functions(program, "llvm.global_dtors");
  for (Function *function : concat<Function *const>(constructors, destructors))
    function->addFnAttr(kEntry);
  refuse_certain_calls(constructors, callees);
  for (Function *function : to_vector(make_pointer_range(program))) add_entries(*function);
}

}  // namespace hostrpc::pass
