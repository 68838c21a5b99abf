// Lets many threads use a C library whose host half runs on one.
#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// The host would take all threads for one: it would mix up their values, or wait for itself.
bool needs_own_host_thread(StringRef name) {
  constexpr StringLiteral kNames[] = {"pthread_getspecific",
                                      "pthread_setspecific",
                                      "tss_get",
                                      "tss_set",
                                      "pthread_cond_wait",
                                      "pthread_cond_timedwait",
                                      "cnd_wait",
                                      "cnd_timedwait",
                                      "pthread_barrier_wait",
                                      "pthread_spin_lock",
                                      "pthread_rwlock_rdlock",
                                      "pthread_rwlock_wrlock",
                                      "mtx_lock",
                                      "pthread_mutex_timedlock",
                                      "sem_wait"};
  return is_contained(kNames, name);
}

Value *is_team_running(Instruction &before) {
  IRBuilder<> builder(&before);
  return builder.CreateCall(&runtime_function(*before.getModule(), "__hostrpc_team_is_running"));
}

}  // namespace

void hold_library_lock(Instruction &during, Value *stream) {
  Module &program = *during.getModule();
  if (!has_threads(program)) return;
  IRBuilder<> builder(&during);
  builder.CreateCall(&runtime_function(program, "__hostrpc_team_lock"),
                     {stream != nullptr ? stream : ConstantPointerNull::get(builder.getPtrTy())});
  builder.SetInsertPoint(std::next(during.getIterator()));
  builder.CreateCall(&runtime_function(program, "__hostrpc_team_unlock"));
}

void switch_calls_in_teams(Module &program) {
  for (Function &function : make_filter_range(program, std::mem_fn(&Function::isDeclaration))) {
    const StringRef name = function.getName();
    Function *replacement = program.getFunction((kInTeamPrefix + name).str());
    if (replacement == nullptr && !needs_own_host_thread(name)) continue;
    for (CallBase *call : pass::direct_calls(function)) {
      pass::replace_if(*call, is_team_running(*call), [&](IRBuilder<> &branch) -> Value * {
        if (replacement == nullptr) {
          return fail_when_reached(branch, *call,
                                   "'" + name +
                                       "' cannot run in a parallel region: one host thread serves "
                                       "the whole team; use OpenMP's locks or threadprivate");
        }
        Value *result = call_loosely(branch, *replacement, to_vector_of<Value *>(call->args()));
        return call->use_empty() ? nullptr : coerce(branch, result, call->getType());
      });
    }
  }
}

}  // namespace hostrpc::program
