// Heat flows across a plate of SIZE by SIZE cells, by Jacobi's method.
#pragma once

#include "shape.h"

enum { kSteps = 20 };  // Even, so that the result is in the first array.

static inline double *make_plate(int side) {
  double *plate = (double *)allocate((size_t)side * side, sizeof *plate);
  for (long i = 0; i < side; ++i) plate[i] = plate[i * side + side / 2] = 100 * uniform(i);
  return plate;
}

SHARED_CODE double relax(const double *cell, int side) {
  return 0.25 * (cell[-side] + cell[-1] + cell[1] + cell[side]);
}

// Each row is sampled, as one GPU thread would take long to read them all.
static inline void report(const double *plate, int side) {
  uint64_t sum = 0;
  for (long row = 0; row < side; ++row)
    sum += digest(plate + row * side + side / 2 - row % 2, sizeof *plate);
  printf("plate %llx\n", (unsigned long long)sum);
}
