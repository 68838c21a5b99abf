// A kernel sends its results to its own process as it finds them, with mpi.h as it is installed.
// One rank is enough, so the program needs no mpirun.
//
//   hostrpc-c++ --hostrpc-contracts=mpi send.cu $(pkg-config --cflags --libs mpi)
#define MPICH_SKIP_MPICXX
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>

constexpr int kBlocks = 4;
constexpr int kThreads = 64;

__device__ bool is_prime(int number) {
  for (int divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return number > 1;
}

// Each block sends the primes of its range straight from shared memory, tagged with its number.
__global__ void find_primes() {
  __shared__ int primes[kThreads];
  const int block = static_cast<int>(blockIdx.x);
  const int number = block * kThreads + static_cast<int>(threadIdx.x);
  primes[threadIdx.x] = is_prime(number) ? number : 0;
  __syncthreads();
  if (threadIdx.x != 0) return;

  int count = 0;
  for (int i = 0; i < kThreads; ++i) {
    if (primes[i] != 0) primes[count++] = primes[i];
  }
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Send(primes, count, MPI_INT, rank, block, MPI_COMM_WORLD);
}

int main() {
  // The kernel's calls come from another thread.
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  if (level < MPI_THREAD_SERIALIZED) MPI_Abort(MPI_COMM_WORLD, 1);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  // A send may block until its receive is posted, so the receives come first.
  int primes[kBlocks][kThreads];
  MPI_Request requests[kBlocks];
  for (int block = 0; block < kBlocks; ++block)
    MPI_Irecv(primes[block], kThreads, MPI_INT, rank, block, MPI_COMM_WORLD, &requests[block]);

  find_primes<<<kBlocks, kThreads>>>();
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  MPI_Status statuses[kBlocks];
  MPI_Waitall(kBlocks, requests, statuses);
  for (int block = 0; block < kBlocks; ++block) {
    int count = 0;
    MPI_Get_count(&statuses[block], MPI_INT, &count);
    printf("Block %d sent %d primes, from %d to %d.\n", block, count, primes[block][0],
           primes[block][count - 1]);
  }
  return MPI_Finalize();
}
