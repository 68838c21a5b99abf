#define _GNU_SOURCE
#include "host_part.h"

#include <pthread.h>
#include <string.h>

// No lock, as host functions run one at a time.
static long total;
static int last_number;

int on_service_thread(void) {
  char name[16];
  pthread_getname_np(pthread_self(), name, sizeof name);
  return strncmp(name, "hostrpc", strlen("hostrpc")) == 0;
}

void record(int value) { total += value; }
long recorded_total(void) { return total; }
int next_number(void) { return ++last_number; }

uintptr_t double_all(int *values, int count) {
  for (int i = 0; i < count; ++i) values[i] *= 2;
  return ~(uintptr_t)values;  // The address itself would be translated.
}

long sum(const int *values, int count) {
  long result = 0;
  for (int i = 0; i < count; ++i) result += values[i];
  return result;
}

struct mixed combine(struct small small, struct mixed mixed, struct large large) {
  return (struct mixed){mixed.x + small.count, mixed.y + large.values[11], mixed.id + small.tag};
}

struct large spread(long a, long b, long c, long d, long e, struct mixed on_stack) {
  return (struct large){{a + b + c + d + e, on_stack.x, [11] = on_stack.id}};
}
