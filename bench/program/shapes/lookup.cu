#include "kernels.cuh"
#include "lookup.h"

namespace {

const Point *grids;
int particles;
unsigned long long tally;
unsigned long long *sum;

__global__ void look_up_all(const Point *__restrict__ grids, int particles,
                            unsigned long long *sum) {
  const int particle = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  int own = particle < particles ? look_up(grids, particle) : 0;
  for (int distance = 16; distance != 0; distance /= 2) own += __shfl_down_sync(~0U, own, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(sum, own);
}

void run() {
  check(cudaMemsetAsync(sum, 0, sizeof *sum));
  look_up_all<<<blocks_for(particles), kBlock>>>(grids, particles, sum);
  fetch(&tally, sum, 1);
}

}  // namespace

int main(int argc, char **argv) {
  particles = size_given(argc, argv);
  grids = on_device(make_grids(), size_t{kNuclides} * kPoints);
  sum = on_device(&tally, 1);
  run();
  printf("tally %llu\n", tally);
  time_rounds(argc, argv, run);
}
