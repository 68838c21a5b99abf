// Where a program's signal handlers may run. The host's half is host-rt/program/signals.cpp.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

constexpr StringLiteral kTakeSignals = "__hostrpc_take_signals";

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

// The loop that waits for a handler's flag may make no host call.
bool may_read_flag(const Instruction &instruction) {
  const auto *load = dyn_cast<LoadInst>(&instruction);
  return load != nullptr && (load->isVolatile() || load->isAtomic()) &&
         load->getType()->isIntegerTy() &&
         isa<GlobalVariable>(getUnderlyingObject(load->getPointerOperand()));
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
  SmallVector<Instruction *> loads;
  for (Function &function : program)
    append_range(loads,
                 make_pointer_range(make_filter_range(instructions(function), may_read_flag)));
  for (Instruction *load : loads) take_signals_before(*load);
}

void never_take_signals(Module &program) {
  for (CallBase *call : pass::direct_calls(runtime_function(program, kTakeSignals)))
    call->eraseFromParent();
}

// A call that is left out here still runs the handlers, but only once it returns.
bool needs_handlers_during(StringRef symbol) {
  constexpr StringLiteral kWaiting[] = {"__hostrpc_host_borrow_input",
                                        "__hostrpc_host_deliver_signals",
                                        "abort",
                                        "__assert_fail",
                                        "accept",
                                        "accept4",
                                        "clock_nanosleep",
                                        "connect",
                                        "epoll_pwait",
                                        "epoll_wait",
                                        "fcntl",
                                        "flock",
                                        "fread",
                                        "fscanf",
                                        "lockf",
                                        "nanosleep",
                                        "open",
                                        "pause",
                                        "pclose",
                                        "poll",
                                        "ppoll",
                                        "pselect",
                                        "read",
                                        "readv",
                                        "recv",
                                        "recvfrom",
                                        "recvmsg",
                                        "scanf",
                                        "select",
                                        "sem_wait",
                                        "sigsuspend",
                                        "sleep",
                                        "system",
                                        "usleep",
                                        "vfscanf",
                                        "vscanf",
                                        "wait",
                                        "wait3",
                                        "wait4",
                                        "waitid",
                                        "waitpid"};
  return is_contained(kWaiting, StringRef(contracts::library_name(symbol)));
}

}  // namespace hostrpc::program
