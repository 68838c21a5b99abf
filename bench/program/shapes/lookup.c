#include "lookup.h"

static const struct Point *grids;
static int particles;
static unsigned long long tally;

static void run(void) {
  unsigned long long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int particle = 0; particle < particles; ++particle) sum += look_up(grids, particle);
  tally = sum;
}

int main(int argc, char **argv) {
  particles = size_given(argc, argv);
  grids = make_grids();
  run();
  printf("tally %llu\n", tally);
  time_rounds(argc, argv, run);
}
