#include "kernels.cuh"
#include "stencil.h"

namespace {

double *plates[2];
int side;

__global__ void relax_all(const double *__restrict__ from, double *__restrict__ to, int side) {
  const long row = blockIdx.y + 1;
  const long column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column > 0 && column < side - 1)
    to[row * side + column] = relax(from + row * side + column, side);
}

void run() {
  for (int step = 0; step < kSteps; ++step) {
    relax_all<<<dim3(blocks_for(side), side - 2), kBlock>>>(plates[step % 2], plates[1 - step % 2],
                                                            side);
  }
  check(cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char **argv) {
  side = size_given(argc, argv);
  const size_t cells = static_cast<size_t>(side) * side;
  double *plate = make_plate(side);
  for (double *&copy : plates) copy = on_device(plate, cells);
  run();
  fetch(plate, plates[0], cells);
  report(plate, side);
  free(plate);
  time_rounds(argc, argv, run);
}
