// A kernel writes a gzip file through zlib and reads it back. zlib.h is as installed; a side file
// that comes with libhostrpc says what its functions do with their pointers.
// flags: --hostrpc-contracts=zlib -lz
#include <zlib.h>

#include <cstdio>

constexpr int kCount = 1 << 16;
constexpr int kBytes = kCount * sizeof(int);

__device__ int sample(int index) { return index / 100; }

__global__ void fill(int *samples) {
  for (int i = static_cast<int>(threadIdx.x); i < kCount; i += static_cast<int>(blockDim.x)) {
    samples[i] = sample(i);
  }
}

__global__ void save(const int *samples) {
  gzFile file = gzopen("samples.gz", "wb");
  if (file == nullptr) return perror("samples.gz");
  const int written = gzwrite(file, samples, kBytes);
  gzprintf(file, "%d samples, the last of them %d", kCount, samples[kCount - 1]);
  if (gzclose(file) == Z_OK) printf("Compressed %d bytes of device memory.\n", written);
}

__global__ void load(int *samples) {
  gzFile file = gzopen("samples.gz", "rb");
  if (file == nullptr) return perror("samples.gz");
  const int bytes_read = gzread(file, samples, kBytes);
  // Only the bytes that gzread returns are copied back, so the zeros after them stay.
  char note[64] = {};
  gzread(file, note, sizeof note - 1);
  gzclose(file);

  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += samples[i] != sample(i) ? 1 : 0;
  printf("Read back %d bytes, with %d wrong samples.\n", bytes_read, wrong);
  printf("The file's note says: %s.\n", note);
}

int main() {
  int *samples = nullptr;
  cudaError_t error = cudaMalloc(&samples, kBytes);
  if (error == cudaSuccess) {
    fill<<<1, 128>>>(samples);
    save<<<1, 1>>>(samples);
    cudaMemset(samples, 0, kBytes);
    load<<<1, 1>>>(samples);
    error = cudaGetLastError();
  }
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(error));
  cudaFree(samples);
  return error != cudaSuccess;
}
