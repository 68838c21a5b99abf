// REQUIRES: mpi
// Open MPI 4 lacks the calls of MPI 4.
// RUN: %python %S/Inputs/use_every_entry.py %build/share/hostrpc/contracts/mpi.contracts mpi.h \
// RUN:   '_c$|Isendrecv|MPI_P(send|recv)' > %t.cu
// RUN: %check-device --hostrpc-contracts=mpi -Werror -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX %mpi-cflags %t.cu
// RUN: %cxx-cpu --hostrpc-contracts=mpi %mpi-cflags %s %mpi-libs -o %t

// One rank talks to itself, so it needs no network.
// DEFINE: %{run} = env UCX_TLS=self OMPI_MCA_btl=self OMPI_MCA_ess_singleton_isolated=1 %run %t
// RUN: %{run} | diff - %S/../../../samples/mpi/send.out
// RUN: %{run} types | FileCheck %s --match-full-lines
// RUN: not %{run} kept 2>&1 | FileCheck %s --check-prefix=KEPT
// RUN: not %{run} backwards 2>&1 | FileCheck %s --check-prefix=BACKWARDS
#define main run_sample
#include "../../../samples/mpi/send.cu"
#undef main

constexpr int kHuge = 65 << 18;

// Each buffer ends where `huge` does, so a count that is too large is an error as well.
__global__ void kernel(int *huge, int *pinned, char scenario) {
  int *end = huge + kHuge;
  for (int i = 1; i <= 8; ++i) end[-i] = i;
  MPI_Datatype strided, backwards;
  MPI_Type_vector(2, 1, 3, MPI_INT, &strided);
  MPI_Type_vector(2, 1, -1, MPI_INT, &backwards);
  MPI_Type_commit(&strided), MPI_Type_commit(&backwards);

  MPI_Request request;
  // KEPT: mpi.cu:[[#@LINE+1]]{{.*}} 'MPI_Irecv': argument 1 points to device memory, and the function keeps
  MPI_Irecv(scenario == 'k' ? huge : pinned, 8, MPI_INT, 0, 1, MPI_COMM_SELF, &request);
  // BACKWARDS: mpi.cu:[[#@LINE+1]]{{.*}} 'MPI_Send': argument 1 is refused by its contract: its datatype has bytes before
  MPI_Send(end - 8, 2, scenario == 'b' ? backwards : strided, 0, 1, MPI_COMM_SELF);
  MPI_Status status;
  int count;
  MPI_Wait(&request, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  // CHECK: 4 ints: 8 5 4 1
  printf("%d ints: %d %d %d %d\n", count, pinned[0], pinned[1], pinned[2], pinned[3]);

  // A short message leaves the rest of its room alone, and the gaps.
  MPI_Isend(pinned + 1, 1, backwards, 0, 2, MPI_COMM_SELF, &request);
  MPI_Recv(end - 8, 2, strided, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
  // CHECK-NEXT: 5 7 6 8 4 1
  printf("%d %d %d %d %d %d\n", end[-8], end[-7], end[-6], end[-5], end[-4], end[-1]);

  int local[2];
  MPI_Sendrecv(end - 2, 2, MPI_INT, 0, 3, local, 2, MPI_INT, 0, 3, MPI_COMM_SELF, &status);
  // CHECK-NEXT: 2 1, tag 3
  printf("%d %d, tag %d\n", local[0], local[1], status.MPI_TAG);
  MPI_Type_free(&strided), MPI_Type_free(&backwards);
}

int main(int argc, char **argv) {
  if (argc == 1) return run_sample();
  int level, *huge, *pinned;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  cudaMalloc(&huge, kHuge * sizeof(int));
  cudaMallocHost(&pinned, 8 * sizeof(int));
  kernel<<<1, 1>>>(huge, pinned, *argv[1]);
  return cudaDeviceSynchronize() + MPI_Finalize();
}
