#include "kernels.cuh"
#include "particles.h"

namespace {

const Mass *masses;
Particle *particles;
int num_masses, count;

__global__ void push_all(Particle *__restrict__ particles, int count,
                         const Mass *__restrict__ masses, int num_masses) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) push(&particles[i], masses, num_masses);
}

void run() {
  for (int step = 0; step < kSteps; ++step)
    push_all<<<blocks_for(count), kBlock>>>(particles, count, masses, num_masses);
  check(cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char **argv) {
  count = size_given(argc, argv);
  Mass given[kMostMasses];
  num_masses = read_masses(given);
  masses = on_device(given, num_masses);
  auto *all = static_cast<Particle *>(allocate(count, sizeof(Particle)));
  for (int i = 0; i < count; ++i) all[i] = make_particle(i);
  particles = on_device(all, count);
  run();
  fetch(all, particles, count);
  report(all, count);
  free(all);
  time_rounds(argc, argv, run);
}
