// REQUIRES: hdf5
// RUN: %python %S/Inputs/use_every_entry.py %build/share/hostrpc/contracts/hdf5.contracts hdf5.h > %t.cu
// RUN: %check-device --hostrpc-contracts=hdf5 -Werror %hdf5-cflags %t.cu
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %cxx-cpu --hostrpc-contracts=hdf5 %hdf5-cflags %s %hdf5-libs -o main
// RUN: %run ./main | diff - %S/../../../samples/hdf5/checkpoint.out
// RUN: %run ./main spaces | FileCheck %s --match-full-lines
// RUN: not %run ./main variable 2>&1 | FileCheck %s --check-prefix=VARIABLE
// RUN: not %run ./main list 2>&1 | FileCheck %s --check-prefix=LIST
#define main run_sample
#include "../../../samples/hdf5/checkpoint.cu"
#undef main

constexpr int kHuge = 65 << 18;

// Each buffer ends where `huge` does, so a count that is too large is an error as well.
__global__ void spaces(int *huge, char scenario) {
  const hid_t type = H5T_NATIVE_INT, text_type = H5Tcopy(H5T_C_S1);
  H5Tset_size(text_type, H5T_VARIABLE);
  const auto last = [&](int count) { return huge + kHuge - count; };
  for (int i = 0; i < 12; ++i) last(12)[i] = i;
  const hsize_t sizes[] = {3, 4}, start[] = {1, 1}, count[] = {2, 2};
  const hid_t file = H5Fcreate("spaces.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(2, sizes, nullptr);
  const hid_t dataset = H5Dcreate2(file, "d", type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, last(12));
  const hid_t attribute = H5Acreate2(dataset, "a", type, space, H5P_DEFAULT, H5P_DEFAULT);
  H5Awrite(attribute, type, last(12));

  // With H5S_ALL for memory, the buffer has the file's extent, and keeps what is not selected.
  H5Sselect_hyperslab(space, H5S_SELECT_SET, start, nullptr, count, nullptr);
  for (int i = 0; i < 12; ++i) last(12)[i] = -1;
  H5Dread(dataset, type, H5S_ALL, space, H5P_DEFAULT, last(12));
  // CHECK: -1 5 10 -1
  printf("%d %d %d %d\n", last(12)[4], last(12)[5], last(12)[10], last(12)[11]);
  const hid_t small = H5Screate_simple(2, count, nullptr);
  H5Dread(dataset, type, small, space, H5P_DEFAULT, last(4));
  // CHECK-NEXT: 5 6 9 10
  printf("%d %d %d %d\n", last(4)[0], last(4)[1], last(4)[2], last(4)[3]);
  H5Aread(attribute, type, last(12));
  H5Sget_simple_extent_dims(space, (hsize_t *)last(4), nullptr);
  // CHECK-NEXT: 7 3 4
  printf("%d %d %d\n", last(12)[7], last(4)[0], last(4)[2]);

  // VARIABLE: hdf5.cu:[[#@LINE+1]]{{.*}} 'H5Dread': argument 6 is refused by its contract: elements of variable length
  if (scenario == 'v') H5Dread(dataset, text_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, huge);
  // These are H5S_BLOCK and H5S_PLIST.
  // LIST: hdf5.cu:[[#@LINE+1]]{{.*}} 'H5Dwrite': argument 6 is refused by its contract: with H5S_BLOCK and H5S_PLIST
  if (scenario == 'l') H5Dwrite(dataset, type, 1, 2, H5P_DEFAULT, huge);
#ifdef H5S_BLOCK
  H5Dread(dataset, type, H5S_BLOCK, space, H5P_DEFAULT, last(4));
  if (last(4)[3] != 10) puts("H5S_BLOCK is wrong");
#endif

  // The counts have closed the spaces that they opened. A space's id ends in a serial number.
  int num_open = 0;
  for (hid_t id = space, next = H5Screate(H5S_SCALAR); id != next; ++id) num_open += H5Iis_valid(id);
  // CHECK-NEXT: 2 spaces are open
  printf("%d spaces are open\n", num_open);
}

int main(int argc, char **argv) {
  if (argc == 1) return run_sample();
  int *huge;
  cudaMalloc(&huge, kHuge * sizeof(int));
  spaces<<<1, 1>>>(huge, *argv[1]);
  return cudaDeviceSynchronize();
}
