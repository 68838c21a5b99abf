// The constructs that make a team's threads meet, or choose one of them.
#include "device-rt/program/openmp/team.h"

using namespace hostrpc::program;

namespace {

// Given two lists of pointers to variables, it updates the first's from the second's.
using Combine = void (*)(void *to, void *from);

// Returns 1 to the one thread that is to add its result to the shared variables. Once this is
// inlined, `combine` is a direct call.
[[gnu::always_inline]] inline int reduce(void *own, Combine combine) {
  const uint32_t threads = member.threads;
  for (uint32_t distance = 1; distance < threads; distance *= 2) {
    if (void *other = __hostrpc_collective_partner(distance, own)) combine(own, other);
  }
  __hostrpc_collective_barrier();  // A result must outlive its use.
  return member.number == 0 ? 1 : 0;
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter): clang passes much that is of no use here.
extern "C" {

void __kmpc_barrier(Source *, GlobalId) { __hostrpc_collective_barrier(); }

// The load marks this as a place where a thread may be waiting for another.
void __kmpc_flush(Source *) {
  if (load(team().threads) != 0) __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

int __kmpc_masked(Source *, GlobalId, uint32_t filter) { return member.number == filter ? 1 : 0; }
int __kmpc_master(Source *, GlobalId) { return __kmpc_masked(nullptr, 0, 0); }

// The first after a barrier goes to thread 0, which has the large stack for a tree of tasks. Any
// that follow with nowait go to the next threads. A race would take an atomic operation of each.
int __kmpc_single(Source *, GlobalId) {
  const uint32_t chosen = member.next_single;
  member.next_single = chosen + 1 < member.threads ? chosen + 1 : 0;
  return __kmpc_masked(nullptr, 0, chosen);
}

void __kmpc_end_masked(Source *, GlobalId) {}
void __kmpc_end_master(Source *, GlobalId) {}
void __kmpc_end_single(Source *, GlobalId) {}

[[gnu::always_inline]] void __kmpc_copyprivate(Source *, GlobalId, size_t, void *own, Combine copy,
                                               int is_source) {
  void *source = __hostrpc_collective_broadcast(own, is_source != 0);
  if (is_source == 0) copy(own, source);
  __hostrpc_collective_barrier();
}

// clang puts a barrier after the form that waits.
[[gnu::always_inline]] int __kmpc_reduce(Source *, GlobalId, int, size_t, void *own,
                                         Combine combine, Lock *) {
  return reduce(own, combine);
}

[[gnu::always_inline]] int __kmpc_reduce_nowait(Source *, GlobalId, int, size_t, void *own,
                                                Combine combine, Lock *) {
  return reduce(own, combine);
}

void __kmpc_end_reduce(Source *, GlobalId, Lock *) {}
void __kmpc_end_reduce_nowait(Source *, GlobalId, Lock *) {}
}
// NOLINTEND(readability-named-parameter)
