// tally.cpp
#include "tally.h"

static long total;

void tally_add(int value) { total += value; }

void tally_add_all(const int *values, int count) {
  for (int i = 0; i < count; ++i) total += values[i];
}

long tally_total() { return total; }
