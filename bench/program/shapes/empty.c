// SIZE regions that do nothing, each on the whole device.
#include "shape.h"

static int regions;

static void run(void) {
  for (int i = 0; i < regions; ++i) {
#pragma omp parallel
    __asm__ volatile("");  // The native build would drop the region.
  }
}

int main(int argc, char **argv) {
  regions = size_given(argc, argv);
  run();
  printf("%d ended\n", regions);
  time_rounds(argc, argv, run);
}
