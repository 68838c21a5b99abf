// Only a function that may keep its pointer costs system calls, and the remark says which that is.
//
// RUN: %cxx-cpu -O0 -Rpass=host-rpc %s -Wl,--export-dynamic -o %t0 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %run %t0 | FileCheck %s --match-full-lines
// RUN: %cxx-cpu -O2 -Rpass=host-rpc %s -Wl,--export-dynamic -o %t2 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %run %t2 | FileCheck %s --match-full-lines
#include <hostrpc/contract.h>
#include <hostrpc/hostrpc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

// libhostrpc's calls come here, ahead of the C library.
static std::atomic<int> changes_of_mappings;
extern "C" void *mmap(void *address, size_t size, int access, int flags, int file, off_t offset) noexcept {
  ++changes_of_mappings;
  return reinterpret_cast<void *>(syscall(SYS_mmap, address, size, access, flags, file, offset));
}
extern "C" int mprotect(void *address, size_t size, int access) noexcept {
  ++changes_of_mappings;
  return syscall(SYS_mprotect, address, size, access);
}
int take_count() { return changes_of_mappings.exchange(0); }

void bump(int *value) { ++*value; }
[[gnu::weak]] void promised(HOSTRPC(inout) int *value) { ++*value; }
[[gnu::weak]] void unseen(int *value) { ++*value; }
void hands_on(int *value) { unseen(value); }
bool is_null(const int *value) { return value == nullptr; }

__device__ int value;

template <typename Call>
__device__ void count(const char *name, Call call) {
  call();
  take_count();
  for (int i = 0; i < 10; ++i) call();
  const int changes = take_count();
  printf("%s %d\n", name, changes);
}

__global__ void kernel() {
  // CHECK: proven 0
  // REMARK-DAG: 'bump': argument 1: 4 bytes to the host, and changes back in turn with other threads' calls{{;| \[}}
  count("proven", [] { bump(&value); });
  // CHECK-NEXT: promised 0
  // REMARK-DAG: 'promised': argument 1: 4 bytes to the host, and changes back in turn with other threads' calls{{;| \[}}
  count("promised", [] { promised(&value); });
  // CHECK-NEXT: not followed 0
  // REMARK-DAG: 'is_null': argument 1: passed as it is
  count("not followed", [] { is_null(&value); });
  // CHECK-NEXT: unseen 20
  // REMARK-DAG: 'unseen': {{.*}}in pages that are closed after the call, as the function's code is not in the build (give it a contract
  count("unseen", [] { unseen(&value); });
  // CHECK-NEXT: handed on 20
  // REMARK-DAG: 'hands_on': {{.*}}closed after the call, as the function hands the pointer to code that is not in the build
  count("handed on", [] { hands_on(&value); });
  // CHECK-NEXT: span 20
  count("span", [] { hostrpc::call<bump>(hostrpc::span(&value, 1)); });
  // CHECK-NEXT: borrowed 0
  count("borrowed", [] { hostrpc::call<bump>(hostrpc::borrowed(&value, 1)); });
  // CHECK-NEXT: 66
  printf("%d\n", value);
}

int main() {
  hostrpc::init();
  kernel<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
