// What a GPU cannot do. This looks at the code that main can reach, before any optimisation, so the
// answer is the same at every level.
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

struct Refusal {
  const char *construct;
  const char *reason;
  std::vector<StringRef> symbols;
};

const Refusal *find_refusal(StringRef symbol) {
  static const Refusal refusals[] = {
      {"the compiler's own setjmp and longjmp",
       "use those of setjmp.h",
       {"llvm.eh.sjlj.setjmp", "llvm.eh.sjlj.longjmp"}},
      {"user contexts",
       "a GPU cannot switch stacks",
       {"getcontext", "makecontext", "setcontext", "swapcontext"}},
      {"threads",
       "a kernel cannot start one; use OpenMP",
       {"pthread_create", "pthread_exit", "thrd_create", "thrd_exit", "clone"}},
      {"forked processes",
       "a child would have no device; use system, popen or posix_spawn",
       {"fork", "vfork", "_Fork", "daemon", "forkpty"}},
      {"floating-point modes and flags",
       "a GPU has no such state",
       {"fesetround", "fesetenv", "feupdateenv", "feholdexcept", "fetestexcept", "fegetexceptflag",
        "feenableexcept", "feraiseexcept", "llvm.set.rounding"}},
      {"changes to the address space",
       "the program's memory is allocated before it starts",
       {"brk", "sbrk", "mprotect", "mremap", "shmat"}},
      {"stack walks",
       "a GPU's stack cannot be inspected",
       {"backtrace", "llvm.returnaddress", "llvm.frameaddress.p0", "llvm.addressofreturnaddress.p0",
        "llvm.eh.dwarf.cfa", "llvm.eh.return.i64"}},
      {"the host's registers",
       "a GPU has others",
       {"llvm.thread.pointer.p0", "llvm.read_register.i32", "llvm.read_register.i64",
        "llvm.write_register.i32", "llvm.write_register.i64"}}};
  const auto *found = find_if(
      refusals, [&](const Refusal &refusal) { return is_contained(refusal.symbols, symbol); });
  return found != std::end(refusals) ? found : nullptr;
}

const char *wide_float_in(const Type *type) {
  if (type->isX86_FP80Ty()) return "long double";
  if (type->isFP128Ty()) return "__float128";
  for (const Type *part : type->subtypes()) {
    if (const char *name = wide_float_in(part)) return name;
  }
  return nullptr;
}

// Memory may have room for one, as a union for alignment has. Only values are refused.
const char *wide_float_in(const Instruction &instruction) {
  for (const Value *operand : instruction.operand_values()) {
    if (const char *name = wide_float_in(operand->getType())) return name;
  }
  return wide_float_in(instruction.getType());
}

std::string cannot_run(const Twine &construct, const Twine &reason) {
  return (construct + " cannot run on the device: " + reason).str();
}

bool is_own_frames_address(const CallBase *call) {
  return call != nullptr && call->getIntrinsicID() == Intrinsic::frameaddress &&
         cast<Constant>(call->getArgOperand(0))->isNullValue();
}

bool is_in_other_space(const Value *value) {
  return value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() != 0;
}

bool is_defined_by_assembly(const GlobalValue &value) {
  return value.isDeclaration() &&
         any_of(split(value.getParent()->getModuleInlineAsm(), '\n'), [&](StringRef line) {
           return line.ltrim().starts_with((value.getName() + ":").str());
         });
}

std::string problem_with(const Instruction &instruction) {
  if (const char *type = wide_float_in(instruction))
    return cannot_run(type, "a GPU's widest type is double");
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (call != nullptr && call->isInlineAsm() && !is_compiler_barrier(*call))
    return cannot_run("inline assembly", "it is written for the host's processor");
  if (isa<VAStartInst>(instruction) &&
      instruction.getFunction()->getCallingConv() == CallingConv::Win64)
    return cannot_run("a variadic ms_abi function", "remove the attribute");
  for (const Value *operand : instruction.operand_values()) {
    if (is_in_other_space(operand))
      return cannot_run("a pointer to a segment or address space", "it is the host processor's");
    if (const auto *symbol = dyn_cast<GlobalValue>(operand);
        symbol != nullptr && is_defined_by_assembly(*symbol))
      return cannot_run("inline assembly ('" + symbol->getName() + "')",
                        "it is written for the host's processor");
    if (isa<GlobalIFunc>(operand))
      return cannot_run("an ifunc", "it is chosen for the host's processor");
    const auto *function = dyn_cast<Function>(operand);
    if (function == nullptr || !function->isDeclaration()) continue;
    const StringRef symbol = GlobalValue::dropLLVMManglingEscape(function->getName());
    if (symbol.starts_with("llvm.x86."))
      return cannot_run("the intrinsic '" + symbol + "'", "it is the host processor's");
  }
  return "";
}

void check_function(const Function &function, pass::Diagnostics &diagnostics) {
  // One line has many instructions of one kind.
  std::set<std::pair<unsigned, std::string>> reported;
  for (const Instruction &instruction : instructions(function)) {
    const std::string problem = problem_with(instruction);
    const unsigned line = instruction.getDebugLoc() ? instruction.getDebugLoc().getLine() : 0;
    if (!problem.empty() && reported.emplace(line, problem).second)
      diagnostics.error(instruction, problem);
  }
}

void emit_failure(IRBuilder<> &builder, const Twine &message) {
  pass::call_runtime(builder, "__hostrpc_reach_refused", builder.getVoidTy(),
                     {builder.CreateGlobalString(message.str())});
}

// Many programs have such a call on a path that a given run never takes.
void refuse_when_reached(Function &function, const std::string &problem) {
  SetVector<std::string, std::vector<std::string>, std::set<std::string>> places;
  const SmallVector<CallBase *> calls = pass::direct_calls(function);
  for (CallBase *call : reverse(calls)) {
    if (is_own_frames_address(call)) continue;
    places.insert(pass::source_location(*call));
    IRBuilder<> builder(call);
    replace_instruction(*call, fail_when_reached(builder, *call, problem));
  }
  if (function.hasAddressTaken()) {
    places.insert(pass::location_of_use(function));
    function.setName("refused." + function.getName());
    function.setLinkage(GlobalValue::InternalLinkage);
    function.setAttributes({});
    IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
    emit_failure(builder, "through a pointer from " + places.back() + ": " + problem);
    builder.CreateUnreachable();
  }
  for (const std::string &place : places)
    errs() << place << ": warning: " << problem << ". Reaching this call ends the program\n";
}

}  // namespace

Value *fail_when_reached(IRBuilder<> &builder, const CallBase &call, const Twine &problem) {
  emit_failure(builder, pass::source_location(call) + ": " + problem);
  return call.use_empty() ? nullptr : Constant::getNullValue(call.getType());
}

void refuse_what_no_device_does(Module &program, pass::Diagnostics &diagnostics) {
  for (Function &function : make_filter_range(program, std::mem_fn(&Function::isDeclaration))) {
    const StringRef symbol = GlobalValue::dropLLVMManglingEscape(function.getName());
    if (const Refusal *refusal = find_refusal(symbol)) {
      refuse_when_reached(
          function, cannot_run(Twine(refusal->construct) + " ('" + symbol + "')", refusal->reason));
    }
  }
  for (const Function &function : program) check_function(function, diagnostics);
  for (const GlobalVariable &variable : program.globals()) {
    if (!variable.isDeclaration() || !variable.isThreadLocal()) continue;
    diagnostics.error_at_use(
        variable, cannot_run("the host's thread-local variable '" + variable.getName() + "'",
                             "read it in a host function"));
  }
}

void refuse_link_time_tricks(Module &program, pass::Diagnostics &diagnostics) {
  // The library's functions that run on the device would still allocate in its own heap.
  for (const StringRef name : {"free", "realloc"}) {
    const Function *function = program.getFunction(name);
    if (function == nullptr || function->isDeclaration() || function->hasLocalLinkage()) continue;
    diagnostics.error(function->front().front(), "a program on the device cannot replace '" + name +
                                                     "'; give your own allocator other names");
  }
  for (const GlobalVariable &variable : program.globals()) {
    const StringRef section = variable.getSection();
    if (!section.contains("init_array") && !section.contains("fini_array")) continue;
    diagnostics.add("error: " + cannot_run("'" + variable.getName() + "' in section " + section,
                                           "use __attribute__((constructor))"));
  }
}

}  // namespace hostrpc::program
