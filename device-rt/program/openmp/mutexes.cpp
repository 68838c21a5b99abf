// pthread.h's mutexes, within a team. They keep their state where glibc does, so the initial thread
// can hold one across a region's start or end.
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "device-rt/program/openmp/team.h"

using namespace hostrpc::program;

namespace {

int type_of(const pthread_mutex_t &mutex) {
  constexpr int kTypeBits = 3;
  return mutex.__data.__kind & kTypeBits;
}

int id_of_initial_thread() {
  static int id;
  if (load(id) == 0) store(id, static_cast<int>(gettid()));
  return load(id);
}

// The initial thread is the host's thread. The others have negative ids.
int own_id() {
  const auto index = static_cast<int>(__hostrpc_thread_index());
  return index != 0 ? -index : id_of_initial_thread();
}

// The device can neither wake such a thread, nor be sure that their atomic operations meet.
void require_no_host_thread(const pthread_mutex_t &mutex) {
  constexpr int kHasSleepers = 2;
  const int owner = load(mutex.__data.__owner);
  if (load(mutex.__data.__lock) == kHasSleepers || (owner > 0 && owner != id_of_initial_thread()))
    fail("a parallel region cannot share a mutex with a host library's thread");
}

bool is_own(const pthread_mutex_t &mutex) { return load(mutex.__data.__owner) == own_id(); }

}  // namespace

extern "C" {

int __hostrpc_in_team_pthread_mutex_trylock(pthread_mutex_t *mutex) {
  auto &state = mutex->__data;
  require_no_host_thread(*mutex);
  const bool is_recursive = type_of(*mutex) == PTHREAD_MUTEX_RECURSIVE;
  if (is_recursive && is_own(*mutex)) {
    ++state.__count;
    return 0;
  }
  int open = 0;
  if (load(state.__lock) != 0 || !__atomic_compare_exchange_n(&state.__lock, &open, 1, false,
                                                              __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
    return EBUSY;
  store(state.__owner, own_id());
  if (is_recursive) state.__count = 1;
  ++state.__nusers;
  return 0;
}

int __hostrpc_in_team_pthread_mutex_lock(pthread_mutex_t *mutex) {
  constexpr uint32_t kLongestNap = 1 << 19;
  if (type_of(*mutex) == PTHREAD_MUTEX_ERRORCHECK && is_own(*mutex)) return EDEADLK;
  DeadlockWatch watch;
  for (uint32_t nap = kPollNanoseconds; __hostrpc_in_team_pthread_mutex_trylock(mutex) != 0;) {
    watch(load(mutex->__data.__owner));
    __hostrpc_gpu_sleep(nap);
    if (nap < kLongestNap) nap *= 2;
  }
  return 0;
}

int __hostrpc_in_team_pthread_mutex_unlock(pthread_mutex_t *mutex) {
  auto &state = mutex->__data;
  require_no_host_thread(*mutex);
  const int type = type_of(*mutex);
  if ((type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK) && !is_own(*mutex))
    return EPERM;
  if (type == PTHREAD_MUTEX_RECURSIVE && --state.__count != 0) return 0;
  store(state.__owner, 0);
  --state.__nusers;
  publish(state.__lock, 0);
  return 0;
}
}
