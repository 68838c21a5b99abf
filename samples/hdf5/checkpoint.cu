// A kernel checkpoints its state to an HDF5 file as it runs, and another restarts from that file.
// hdf5.h is as it is installed.
//
//   hostrpc-c++ --hostrpc-contracts=hdf5 checkpoint.cu $(pkg-config --cflags --libs hdf5)
#include <hdf5.h>

#include <cstdio>

constexpr int kCells = 128;
constexpr int kCheckpoints = 4;
constexpr int kStepsBetween = 25;

// Heat spreads around a ring, with a thread for each cell.
__device__ void diffuse(float *heat, int steps) {
  const unsigned i = threadIdx.x;
  for (int step = 0; step < steps; ++step) {
    const float next = (heat[(i + kCells - 1) % kCells] + 2 * heat[i] + heat[(i + 1) % kCells]) / 4;
    __syncthreads();
    heat[i] = next;
    __syncthreads();
  }
}

// A checkpoint is a row of the dataset. `transfer` gets its spaces in memory and on file.
template <typename Transfer>
__device__ void with_row(hid_t dataset, hsize_t row, Transfer transfer) {
  const hsize_t start[] = {row, 0};
  const hsize_t count[] = {1, kCells};
  const hid_t in_memory = H5Screate_simple(2, count, nullptr);
  const hid_t on_file = H5Dget_space(dataset);
  H5Sselect_hyperslab(on_file, H5S_SELECT_SET, start, nullptr, count, nullptr);
  transfer(in_memory, on_file);
  H5Sclose(on_file);
  H5Sclose(in_memory);
}

__global__ void simulate() {
  __shared__ float heat[kCells];
  heat[threadIdx.x] = threadIdx.x == 0 ? 1000 : 0;
  hid_t file = 0;
  hid_t dataset = 0;
  if (threadIdx.x == 0) {
    const hsize_t sizes[] = {kCheckpoints, kCells};
    const hid_t space = H5Screate_simple(2, sizes, nullptr);
    file = H5Fcreate("heat.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    dataset =
        H5Dcreate2(file, "heat", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sclose(space);
  }
  __syncthreads();
  for (int row = 0; row < kCheckpoints; ++row) {
    diffuse(heat, kStepsBetween);
    if (threadIdx.x != 0) continue;
    with_row(dataset, row, [&](hid_t in_memory, hid_t on_file) {
      H5Dwrite(dataset, H5T_NATIVE_FLOAT, in_memory, on_file, H5P_DEFAULT, heat);
    });
  }
  if (threadIdx.x != 0) return;
  H5Dclose(dataset);
  H5Fclose(file);
}

// Takes the first checkpoint, and does the remaining steps again.
__global__ void restart(float *heat) {
  if (threadIdx.x == 0) {
    const hid_t file = H5Fopen("heat.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, "heat", H5P_DEFAULT);
    with_row(dataset, 0, [&](hid_t in_memory, hid_t on_file) {
      H5Dread(dataset, H5T_NATIVE_FLOAT, in_memory, on_file, H5P_DEFAULT, heat);
    });
    H5Dclose(dataset);
    H5Fclose(file);
  }
  __syncthreads();
  diffuse(heat, (kCheckpoints - 1) * kStepsBetween);
}

int main() {
  float restarted[kCells];
  float *heat = nullptr;
  cudaError_t error = cudaMalloc(&heat, sizeof restarted);
  if (error == cudaSuccess) {
    simulate<<<1, kCells>>>();
    restart<<<1, kCells>>>(heat);
    error = cudaGetLastError();
  }
  if (error == cudaSuccess)
    error = cudaMemcpy(restarted, heat, sizeof restarted, cudaMemcpyDeviceToHost);
  if (error != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return 1;
  }

  float saved[kCheckpoints][kCells];
  const hid_t file = H5Fopen("heat.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "heat", H5P_DEFAULT);
  if (H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, saved) < 0) return 1;
  H5Dclose(dataset);
  H5Fclose(file);
  for (int row = 0; row < kCheckpoints; ++row)
    printf("After %d steps the hottest cell has %.2f.\n", (row + 1) * kStepsBetween, saved[row][0]);
  int differing = 0;
  for (int i = 0; i < kCells; ++i) differing += restarted[i] != saved[kCheckpoints - 1][i] ? 1 : 0;
  printf("The restarted run differs from the last checkpoint in %d cells.\n", differing);
  return cudaFree(heat) != cudaSuccess;
}
