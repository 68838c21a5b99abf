#include "stencil.h"

static double *plates[2];
static int side;

static void run(void) {
#pragma omp parallel
  for (int step = 0; step < kSteps; ++step) {
    const double *from = plates[step % 2];
    double *to = plates[1 - step % 2];
#pragma omp for collapse(2)
    for (int row = 1; row < side - 1; ++row) {
      for (int column = 1; column < side - 1; ++column)
        to[(long)row * side + column] = relax(from + (long)row * side + column, side);
    }
  }
}

int main(int argc, char **argv) {
  side = size_given(argc, argv);
  plates[0] = make_plate(side);
  plates[1] = make_plate(side);
  run();
  report(plates[0], side);
  time_rounds(argc, argv, run);
}
