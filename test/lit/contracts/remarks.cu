// Each call is reported once, with what it copies, whether or not there is a link.
// RUN: %cxx-cpu -O2 -Rpass=host-rpc %s -o %t 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %cxx-gpu -O0 -c -Rpass='host.*' %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %cxx-gpu -c -Rpass=other %s -o %t.o 2>&1 | count 0
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <hostrpc/collective.h>

static constexpr const char *kNames[] = {"first", "second"};

struct Pair { double a, b; };
Pair swapped(Pair pair) { return {pair.b, pair.a}; }
void (*hook)(char *);
void unknown(char *text) { hook(text); }

static __device__ void inner(char *bytes) {
  // CHECK-DAG: remarks.cu:[[@LINE+1]]:{{.*}} remark: {{.*}}'unknown': argument 1: no contract, so the whole object (24 bytes)
  unknown(bytes + 1);
}
static __device__ void outer(char *bytes) { inner(bytes); }
__global__ void through_helpers() {
  char bytes[24];
  outer(bytes);
}

__global__ void kernel(FILE *file, char *text, size_t size) {
  char line[80];
  // CHECK: remarks.cu:[[@LINE+1]]:{{[0-9]+}}: remark: host call to 'fgets': argument 1: a string of at most 80 bytes from the host; argument 3: passed as it is
  fgets(line, sizeof line, file);
  // CHECK: remarks.cu:[[@LINE+1]]:{{.*}} remark: {{.*}}'fwrite': argument 1: (4 * argument 3) bytes to the host
  fwrite(text, 4, size, file);
  // CHECK: remarks.cu:[[@LINE+1]]:{{.*}} remark: {{.*}}'printf': argument 1: a constant, not copied; argument 2: a string of at most 3 bytes to the host; argument 3: passed as it is; carries errno; does not wait if its bytes fit
  printf("%.3s %p %zu", line, text, strlen(text));
  // CHECK: remarks.cu:[[@LINE+1]]:{{.*}} remark: {{.*}}'unknown': argument 1: no contract, so the whole object (80 bytes) to the host, and changes back
  unknown(line);
  // CHECK: remarks.cu:[[@LINE+1]]:{{.*}} remark: {{.*}}'unknown': argument 1: no contract, so the whole object (found at run time)
  unknown(text);
  // CHECK: remarks.cu:[[@LINE+1]]:{{.*}} remark: {{.*}}'swapped': argument 1: 16 bytes by value; result: 16 bytes by value
  text[0] = swapped({1, 2}).a;
  // CHECK: remarks.cu:[[@LINE+1]]:{{.*}} remark: {{.*}}'getenv': {{.*}}result: a copy of the host's string; carries errno [-Rpass=host-rpc]
  text[1] = getenv("HOME")[0];
  // CHECK: remarks.cu:[[@LINE+1]]:{{.*}} remark: {{.*}}'puts': argument 1: a constant, not copied; carries errno; does not wait [
  puts(kNames[size]);
  // CHECK: remarks.cu:[[@LINE+1]]:{{.*}} remark: {{.*}}'fread': {{.*}}; once for the block
  hostrpc::block_call<fread>(text, 1, size, file);
}

int main() {}
