// Where a program's signal handlers may run. The host's half is host-rt/program/signals.cpp.
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

constexpr StringLiteral kTakeSignals = "__hostrpc_take_signals";
constexpr StringLiteral kTakeSignalsSeldom = "__hostrpc_take_signals_seldom";

bool could_be_handler(const Function &function) {
  const FunctionType &type = *function.getFunctionType();
  if (type.getNumParams() > 3 ||
      (type.getNumParams() != 0 && !type.getParamType(0)->isIntegerTy(32)))
    return false;
  return any_of(function.uses(), [](const Use &use) {
    const auto *call = dyn_cast<CallBase>(use.getUser());
    return !pass::is_callee(use) &&
           (call == nullptr || !call->getCalledOperand()->getName().ends_with("exit"));
  });
}

// SIG_IGN, SIG_DFL and a null action are no handlers.
bool may_install_handler(const Use &use) {
  if (!pass::is_callee(use)) return true;
  const auto &call = *cast<CallBase>(use.getUser());
  return call.arg_size() >= 2 &&
         !isa<ConstantPointerNull, ConstantExpr>(call.getArgOperand(1)->stripInBoundsOffsets());
}

// What the instruction reads, if that may be a handler's flag. The loop that waits for one may make
// no host call.
const Value *flag_read_by(const Instruction &instruction) {
  const auto *load = dyn_cast<LoadInst>(&instruction);
  if (load == nullptr || !load->getType()->isIntegerTy() || load->isSimple()) return nullptr;
  const Value *object = getUnderlyingObject(load->getPointerOperand());
  return isa<AllocaInst>(object) ? nullptr : object;
}

}  // namespace

bool may_handle_signals(const Module &program) {
  const auto installs = [&](StringRef name) {
    const Function *function = program.getFunction(name);
    return function != nullptr && function->isDeclaration() &&
           any_of(function->uses(), may_install_handler);
  };
  constexpr StringLiteral kInstallers[] = {"sigaction", "signal", "bsd_signal", "sysv_signal",
                                           "__sysv_signal"};
  return any_of(kInstallers, installs) && any_of(program, could_be_handler);
}

void take_signals_before(Instruction &instruction) {
  IRBuilder<> builder(&instruction);
  pass::call_runtime(builder, kTakeSignals, builder.getVoidTy(), {});
}

void take_signals_at_flags(Module &program) {
  for (Function &function : program) {
    for (Instruction &instruction : instructions(function)) {
      const Value *flag = flag_read_by(instruction);
      if (flag == nullptr) continue;
      IRBuilder<> builder(&instruction);
      pass::call_runtime(builder, isa<GlobalVariable>(flag) ? kTakeSignals : kTakeSignalsSeldom,
                         builder.getVoidTy(), {});
    }
  }
}

void never_take_signals(Module &program) {
  for (CallBase *call : pass::direct_calls(runtime_function(program, kTakeSignals)))
    call->eraseFromParent();
}

// A call that is left out here runs the handlers only once it returns.
bool needs_handlers_during(StringRef symbol) {
  static const StringSet<> waiting(
      from_range,
      split("__hostrpc_host_borrow_input __hostrpc_host_deliver_signals abort __assert_fail "
            "pause sigsuspend sleep usleep nanosleep clock_nanosleep "
            "poll ppoll select pselect epoll_wait epoll_pwait "
            "open openat creat fopen freopen flock lockf fcntl ioctl "
            "read readv write writev fread scanf fscanf vscanf vfscanf "
            "accept accept4 connect recv recvfrom recvmsg send sendto sendmsg "
            "system pclose wait wait3 wait4 waitid waitpid sem_wait",
            ' '));
  return waiting.contains(contracts::library_name(symbol));
}

}  // namespace hostrpc::program
