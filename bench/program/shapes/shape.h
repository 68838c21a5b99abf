// What the builds of a shape share: NAME.c has OpenMP's version, and NAME.cu the hand-written one.
//
// usage: PROGRAM SIZE [ROUNDS]
// A shape prints its results, which are exact and so the same in every build. With ROUNDS it also
// prints, on standard error, the median nanoseconds of that many further runs.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// NOLINTBEGIN(modernize-use-nullptr): this is C too.
#ifdef __CUDACC__
#define SHARED_CODE static inline __host__ __device__
#else
#define SHARED_CODE static inline
#endif

SHARED_CODE uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 31) * 0x9E3779B97F4A7C15ULL;
  x = (x ^ x >> 29) * 0xD6E8FEB86659FD93ULL;
  return x ^ x >> 32;
}

// In [0, 1).
SHARED_CODE double uniform(uint64_t seed) { return (double)(scramble(seed + 1) >> 11) * 0x1p-53; }

static inline int size_given(int argc, char **argv) {
  const long size = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  if (size > 0 && size <= INT32_MAX) return (int)size;
  fprintf(stderr, "usage: %s SIZE [ROUNDS]\n", argv[0]);
  exit(2);
}

static inline void *allocate(size_t count, size_t size) {
  void *block = calloc(count, size);
  if (block != NULL) return block;
  perror("calloc");
  exit(1);
}

static inline uint64_t digest(const void *bytes, size_t size) {
  uint64_t sum = 0;
  for (size_t i = 0; i < size; ++i) sum = sum * 31 + ((const unsigned char *)bytes)[i];
  return sum;
}

static inline int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static inline int by_time(const void *left, const void *right) {
  return (*(const int64_t *)left > *(const int64_t *)right) -
         (*(const int64_t *)left < *(const int64_t *)right);
}

// The run that gave the results has already brought the pages to the device.
static inline void time_rounds(int argc, char **argv, void (*run)(void)) {
  const long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  if (rounds <= 0) return;
  int64_t *times = (int64_t *)allocate(rounds, sizeof *times);
  for (long round = 0; round < rounds; ++round) {
    const int64_t start = now();
    run();
    times[round] = now() - start;
  }
  qsort(times, rounds, sizeof *times, by_time);
  fprintf(stderr, "%lld\n", (long long)times[rounds / 2]);
  free(times);
}
// NOLINTEND(modernize-use-nullptr)
