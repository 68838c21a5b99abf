// OpenMP's locks, and those that the C library needs once it has several threads.
#include <errno.h>
#include <pthread.h>

#include "device-rt/program/openmp/team.h"

using namespace hostrpc::program;

namespace {

// Zeros are an open lock.
class NestedLock {
 public:
  bool is_own() const { return load(owner_) == __hostrpc_thread_index() + 1; }

  void acquire() {
    if (!is_own()) lock_.acquire();
    enter();
  }

  // Returns the depth, or 0.
  uint32_t try_acquire() { return is_own() || lock_.try_acquire() ? enter() : 0; }

  void release() {
    if (--depth_ != 0) return;
    store(owner_, 0U);
    lock_.release();
  }

 private:
  uint32_t enter() {
    store(owner_, __hostrpc_thread_index() + 1);
    return ++depth_;
  }

  Lock lock_;
  uint32_t owner_;
  uint32_t depth_;
};

constinit thread_local uint32_t library_depth;

// glibc uses these bytes only while a robust mutex is held.
NestedLock &lock_of(pthread_mutex_t *mutex) {
  static_assert(sizeof(NestedLock) <= sizeof mutex->__data.__list);
  return *reinterpret_cast<NestedLock *>(&mutex->__data.__list);
}

int type_of(const pthread_mutex_t *mutex) {
  constexpr int kTypeBits = 3;
  return mutex->__data.__kind & kTypeBits;
}

[[gnu::noinline]] void lock_library() {
  if (library_depth++ == 0) team().library.acquire();
}

[[gnu::noinline]] void unlock_library() {
  if (--library_depth == 0) team().library.release();
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter): clang passes much that is of no use here.
extern "C" {

void __kmpc_critical(Source *, GlobalId, Lock *name) {
  if (team().threads != 0) name->acquire();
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
void omp_set_lock(Lock *lock) { lock->acquire(); }
void omp_unset_lock(Lock *lock) { lock->release(); }
int omp_test_lock(Lock *lock) { return lock->try_acquire() ? 1 : 0; }

void omp_init_nest_lock(NestedLock **lock) {
  *lock = static_cast<NestedLock *>(HOSTRPC_C(malloc)(sizeof(NestedLock)));
  if (*lock == nullptr) fail("the heap has no room for an OpenMP lock");
  **lock = {};
}

void omp_init_nest_lock_with_hint(NestedLock **lock, uintptr_t) { omp_init_nest_lock(lock); }
void omp_destroy_nest_lock(NestedLock **lock) { HOSTRPC_C(free)(*lock); }
void omp_set_nest_lock(NestedLock **lock) { (*lock)->acquire(); }
void omp_unset_nest_lock(NestedLock **lock) { (*lock)->release(); }
int omp_test_nest_lock(NestedLock **lock) { return static_cast<int>((*lock)->try_acquire()); }

void __hostrpc_team_lock() {
  if (team().threads != 0) lock_library();
}

void __hostrpc_team_unlock() {
  if (team().threads != 0) unlock_library();
}

uint32_t __hostrpc_team_lock_depth() { return library_depth; }

// While a team runs, the link has NAME call __hostrpc_in_team_NAME. On the host, one thread would
// hold all these locks.
void __hostrpc_in_team_flockfile(FILE *) { lock_library(); }
void __hostrpc_in_team_funlockfile(FILE *) { unlock_library(); }

int __hostrpc_in_team_ftrylockfile(FILE *) {
  if (library_depth == 0 && !team().library.try_acquire()) return EBUSY;
  ++library_depth;
  return 0;
}

int __hostrpc_in_team_pthread_mutex_lock(pthread_mutex_t *mutex) {
  if (type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK && lock_of(mutex).is_own()) return EDEADLK;
  lock_of(mutex).acquire();
  return 0;
}

int __hostrpc_in_team_pthread_mutex_trylock(pthread_mutex_t *mutex) {
  if (type_of(mutex) != PTHREAD_MUTEX_RECURSIVE && lock_of(mutex).is_own()) return EBUSY;
  return lock_of(mutex).try_acquire() != 0 ? 0 : EBUSY;
}

int __hostrpc_in_team_pthread_mutex_unlock(pthread_mutex_t *mutex) {
  if (!lock_of(mutex).is_own()) return EPERM;
  lock_of(mutex).release();
  return 0;
}
}
// NOLINTEND(readability-named-parameter)
