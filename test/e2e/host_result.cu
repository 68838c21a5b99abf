// A kernel can read a result in pinned memory, and is told if other host memory needs a contract.
// levels: 2
// status: 1
// stderr: host_result\.cu:[0-9]+:[0-9]+: host call to 'text': it returned a pointer to host memory
#include <cstdio>

static char *pinned;
const char *text(bool from_pinned) { return from_pinned ? pinned : "host"; }

__global__ void letter(bool from_pinned, int index) { printf("%c\n", text(from_pinned)[index]); }

int main() {
  int pageable = 0;
  if (cudaDeviceGetAttribute(&pageable, cudaDevAttrPageableMemoryAccess, 0)) return 2;
  if (pageable) {
    fputs("this GPU has pageable memory access, so it can read host pointers\n", stderr);
    return 77;
  }
  cudaMallocHost(&pinned, 1);
  *pinned = 'p';
  letter<<<1, 1>>>(true, 0);
  letter<<<1, 1>>>(false, 0);
  cudaDeviceSynchronize();
}
