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
      {"setjmp and longjmp",
       "a GPU cannot unwind its stack; return an error instead",
       {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "longjmp", "_longjmp", "siglongjmp",
        "llvm.eh.sjlj.setjmp", "llvm.eh.sjlj.longjmp"}},
      {"user contexts",
       "a GPU cannot switch stacks",
       {"getcontext", "makecontext", "setcontext", "swapcontext"}},
      {"threads",
       "the program is one thread of a kernel",
       {"pthread_create", "pthread_exit", "thrd_create", "thrd_exit", "clone", "__kmpc_fork_call"}},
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

bool could_be_handler(const Function &function) {
  const FunctionType &type = *function.getFunctionType();
  return pass::is_indirect_target(function) && type.getNumParams() <= 3 &&
         (type.getNumParams() == 0 || type.getParamType(0)->isIntegerTy(32));
}

// SIG_IGN, SIG_DFL and what signal has returned are no handlers. Where the value cannot be
// followed, any function of the program that takes a signal's number may be meant.
bool may_be_handler(const Value &value, const Module &program, unsigned depth = 0) {
  if (isa<Constant>(value)) return isa<Function>(value);
  const auto *load = dyn_cast<LoadInst>(&value);
  const Value *variable = load != nullptr ? load->getPointerOperand() : nullptr;
  if (isa_and_nonnull<AllocaInst, GlobalVariable>(variable) && depth < 4) {
    const auto *global = dyn_cast<GlobalVariable>(variable);
    if (global != nullptr && global->hasInitializer() && isa<Function>(global->getInitializer()))
      return true;
    return any_of(variable->users(), [&](const User *user) {
      const auto *store = dyn_cast<StoreInst>(user);
      return store != nullptr && may_be_handler(*store->getValueOperand(), program, depth + 1);
    });
  }
  const auto *call = dyn_cast<CallInst>(&value);
  if (call != nullptr && call->getCalledOperand()->getName().ends_with("signal")) return false;
  return any_of(program, [](const Function &function) {
    return could_be_handler(function) && function.arg_size() != 0;
  });
}

bool holds_function(const Constant &data) {
  if (const auto *variable = dyn_cast<GlobalVariable>(&data))
    return variable->hasInitializer() && holds_function(*variable->getInitializer());
  return isa<Function>(data) ||
         (isa<ConstantAggregate>(data) && any_of(data.operand_values(), [](const Value *part) {
            return !isa<GlobalVariable>(part) && holds_function(*cast<Constant>(part));
          }));
}

// The handler is a struct sigaction's first field.
bool may_hold_handler(const Value &action, const Function &caller) {
  const Value *object = action.stripPointerCasts();
  if (const auto *data = dyn_cast<Constant>(object); data != nullptr && holds_function(*data))
    return true;
  return any_of(instructions(caller), [&](const Instruction &instruction) {
    if (const auto *copy = dyn_cast<MemCpyInst>(&instruction)) {
      const auto *source = dyn_cast<Constant>(copy->getSource());
      return copy->getDest() == object && source != nullptr && holds_function(*source);
    }
    const auto *store = dyn_cast<StoreInst>(&instruction);
    return store != nullptr && store->getPointerOperand()->stripPointerCasts() == object &&
           may_be_handler(*store->getValueOperand(), *caller.getParent());
  });
}

bool installs_handler(const CallBase &call, StringRef symbol) {
  if (call.arg_size() < 2) return false;
  if (symbol == "sigaction") return may_hold_handler(*call.getArgOperand(1), *call.getFunction());
  return is_contained({"signal", "__sysv_signal", "sysv_signal", "bsd_signal", "sigset"}, symbol) &&
         may_be_handler(*call.getArgOperand(1), *call.getModule());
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
  if (is_own_frames_address(call)) return "";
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
    if (const Refusal *refusal = find_refusal(symbol))
      return cannot_run(Twine(refusal->construct) + " ('" + symbol + "')", refusal->reason);
    if (call != nullptr && call->getCalledOperand() == function && installs_handler(*call, symbol))
      return cannot_run("signal handlers ('" + symbol + "')", "a signal cannot interrupt a kernel");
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

}  // namespace

void refuse_what_no_device_does(Module &program, pass::Diagnostics &diagnostics) {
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
