// usage: probe DEVICE
// hostrpc-info builds this as CUDA or as HIP. It succeeds if a kernel can call the host.
#include <cstdio>
#include <cstdlib>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define API(name) hip##name
#else
#define API(name) cuda##name
#endif

static int heard;

int answer(int question) {
  heard = question;
  return question + 1;
}

__global__ void ask(int question, int *reply) { *reply = answer(question); }

static void require(API(Error_t) status) {
  if (status == API(Success)) return;
  std::puts(API(GetErrorString)(status));
  std::exit(1);
}

int main(int argc, char **argv) {
  constexpr int kQuestion = 41;
  int *on_device = nullptr;
  int reply = 0;
  require(API(SetDevice)(argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 0));
  require(API(Malloc)(&on_device, sizeof reply));
  ask<<<1, 1>>>(kQuestion, on_device);
  require(API(GetLastError)());
  require(API(Memcpy)(&reply, on_device, sizeof reply, API(MemcpyDeviceToHost)));
  if (heard == kQuestion && reply == kQuestion + 1) return 0;
  std::printf("the kernel sent %d, the host heard %d, and the reply was %d\n", kQuestion, heard,
              reply);
  return 1;
}
