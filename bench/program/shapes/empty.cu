// SIZE kernels of one thread. The host waits for each, as a program does for a region.
#include "kernels.cuh"

namespace {

int launches;

__global__ void nothing() {}

void run() {
  for (int i = 0; i < launches; ++i) {
    nothing<<<1, 1>>>();
    check(cudaDeviceSynchronize());
  }
}

}  // namespace

int main(int argc, char **argv) {
  launches = size_given(argc, argv);
  run();
  printf("%d ended\n", launches);
  time_rounds(argc, argv, run);
}
