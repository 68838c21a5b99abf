#include <errno.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host_part.h"


#pragma omp begin declare target device_type(host)
static int slow_calls;
HOSTRPC(no_wait) static void slow(void) {
  usleep(2000);
  ++slow_calls;
}
#pragma omp end declare target

static void many_threads(void) {
  enum { kCalls = 4000 };
  static char seen[kCalls + 1];
#pragma omp target teams distribute parallel for num_teams(4) thread_limit(8) map(seen)
  for (int i = 0; i < kCalls; ++i) {
    record(i);
    ++seen[next_number()];
  }
  int once = 0;
  for (int i = 1; i <= kCalls; ++i) once += seen[i] == 1;
  printf("total %ld, %d numbers seen once\n", recorded_total(), once);
}

static void own_errno(void) {
  int right = 0;
#pragma omp target parallel num_threads(16) reduction(+ : right)
  {
    const int is_odd = omp_get_thread_num() % 2;
    is_odd ? close(-1) : access("/no/such/file", F_OK);
#pragma omp barrier
    right += errno == (is_odd ? EBADF : ENOENT);
  }
  printf("%d threads have their own errno\n", right);
}

// Each of these ends with calls that nothing has waited for.
static void nothing_is_left(void) {
#pragma omp target
  slow();
  printf("target: %d\n", slow_calls);
#pragma omp target parallel num_threads(4)
  slow();
  printf("parallel: %d\n", slow_calls);
#pragma omp target teams distribute num_teams(2)
  for (int i = 0; i < 2; ++i) slow();
  printf("teams: %d\n", slow_calls);
#pragma omp target parallel num_threads(2)
#pragma omp single
  for (int i = 0; i < 3; ++i) {
#pragma omp task
    slow();
  }
  printf("tasks: %d\n", slow_calls);
#pragma omp target parallel if (parallel : 0)
  slow();
  printf("serialised: %d\n", slow_calls);
  for (int i = 0; i < 5; ++i) {
#pragma omp target nowait device(i % omp_get_num_devices())
    slow();
  }
#pragma omp taskwait
  printf("nowait: %d\n", slow_calls);
#pragma omp parallel num_threads(4)
#pragma omp target
  slow();
  printf("host threads: %d\n", slow_calls);
}

static void in_order(void) {
#pragma omp target
  {
    printf("before");
#pragma omp parallel for ordered schedule(dynamic) num_threads(8)
    for (int i = 0; i < 12; ++i) {
#pragma omp ordered
      printf(" %d", i);
    }
    printf(" after\n");
  }
}

// The object is two regions up.
static void nested(void) {
#pragma omp target teams num_teams(1)
  {
    int values[2] = {3, 4};
    int *volatile pointer = values;
#pragma omp parallel num_threads(2)
#pragma omp masked
#pragma omp parallel num_threads(1)
    printf("nested: %s", ~double_all(pointer, 2) != (uintptr_t)values ? "copied" : "in place");
    printf(", %d %d\n", values[0], values[1]);
  }
}

int main(void) {
  many_threads();
  own_errno();
  nothing_is_left();
  in_order();
  nested();
}
