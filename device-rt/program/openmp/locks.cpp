// OpenMP's locks, and those that the C library needs once it has several threads.
#include <errno.h>

#include "device-rt/program/openmp/team.h"

using namespace hostrpc::program;

namespace {

bool is_own(const NestedLock &nested) { return load(nested.owner) == __hostrpc_thread_index() + 1; }

uint32_t enter(NestedLock &nested) {
  store(nested.owner, __hostrpc_thread_index() + 1);
  return ++nested.depth;
}

template <typename... Watch>
void acquire(NestedLock &nested, Watch... on_wait) {
  if (!is_own(nested)) nested.lock.acquire(on_wait...);
  enter(nested);
}

// Returns the depth, or 0.
uint32_t try_acquire(NestedLock &nested) {
  return is_own(nested) || nested.lock.try_acquire() ? enter(nested) : 0;
}

void release(NestedLock &nested) {
  if (--nested.depth != 0) return;
  store(nested.owner, 0U);
  nested.lock.release();
}

NestedLock &lock_of(const FILE *stream) {
  return team().streams[reinterpret_cast<uintptr_t>(stream) % Team::kStreamLocks];
}

constinit thread_local uint32_t library_depth;
constinit thread_local const FILE *locked_stream;

// A stream's lock comes first, so a thread that has the library's goes without.
[[gnu::noinline]] void lock_library(const FILE *stream) {
  if (library_depth == 0) {
    locked_stream = stream;
    if (stream != nullptr) acquire(lock_of(stream));
    team().library.acquire();
  }
  ++library_depth;
}

[[gnu::noinline]] void unlock_library() {
  if (--library_depth != 0) return;
  team().library.release();
  if (locked_stream != nullptr) release(lock_of(locked_stream));
}

}  // namespace

// Locks do not record their holders, so only time tells a deadlock from a long wait.
void DeadlockWatch::check(uint32_t progress) {
  constexpr uint64_t kPatience = 10'000'000'000;  // Nanoseconds.
  const uint64_t now = __hostrpc_host_wall_time();
  if (since_ == 0 || progress != progress_ || !team().library.has_waiters()) since_ = now;
  progress_ = progress;
  if (now - since_ < kPatience) return;
  fail(
      "deadlock in a parallel region: a callback or a signal's handler has waited 10 s for a lock, "
      "and meanwhile no other thread can use a stream, the heap or a host library. Take the lock "
      "around the library's call instead");
}

// NOLINTBEGIN(readability-named-parameter): clang passes much that is of no use here.
extern "C" {

void __kmpc_critical(Source *, GlobalId, Lock *name) {
  if (team().threads != 0) name->acquire(DeadlockWatch());
}

void __kmpc_critical_with_hint(Source *, GlobalId, Lock *name, uint32_t) {
  __kmpc_critical(nullptr, 0, name);
}

// A team may have started and ended in between, but not done just one of the two.
void __kmpc_end_critical(Source *, GlobalId, Lock *name) {
  if (team().threads != 0) name->release();
}

// omp_lock_t and omp_nest_lock_t each have the room of a pointer.
void omp_init_lock(Lock *lock) { *lock = {}; }
void omp_init_lock_with_hint(Lock *lock, uintptr_t) { omp_init_lock(lock); }
void omp_destroy_lock(Lock *) {}
void omp_set_lock(Lock *lock) { lock->acquire(DeadlockWatch()); }
void omp_unset_lock(Lock *lock) { lock->release(); }
int omp_test_lock(Lock *lock) { return lock->try_acquire() ? 1 : 0; }

void omp_init_nest_lock(NestedLock **lock) {
  *lock = static_cast<NestedLock *>(HOSTRPC_C(malloc)(sizeof(NestedLock)));
  if (*lock == nullptr) fail("the heap has no room for an OpenMP lock");
  **lock = {};
}

void omp_init_nest_lock_with_hint(NestedLock **lock, uintptr_t) { omp_init_nest_lock(lock); }
void omp_destroy_nest_lock(NestedLock **lock) { HOSTRPC_C(free)(*lock); }
void omp_set_nest_lock(NestedLock **lock) { acquire(**lock, DeadlockWatch()); }
void omp_unset_nest_lock(NestedLock **lock) { release(**lock); }
int omp_test_nest_lock(NestedLock **lock) { return static_cast<int>(try_acquire(**lock)); }

void __hostrpc_team_lock(FILE *stream) {
  if (team().threads != 0) lock_library(stream);
}

void __hostrpc_team_unlock() {
  if (team().threads != 0) unlock_library();
}

uint32_t __hostrpc_team_lock_depth() { return library_depth; }

// While a team runs, the link has NAME call __hostrpc_in_team_NAME. On the host, one thread would
// hold all these locks.
void __hostrpc_in_team_flockfile(FILE *stream) {
  if (library_depth == 0) acquire(lock_of(stream));
}

void __hostrpc_in_team_funlockfile(FILE *stream) {
  if (library_depth == 0) release(lock_of(stream));
}

int __hostrpc_in_team_ftrylockfile(FILE *stream) {
  return library_depth != 0 || try_acquire(lock_of(stream)) != 0 ? 0 : EBUSY;
}
}
// NOLINTEND(readability-named-parameter)
