// Stands between a program and CUDA when its fat binaries come and go.

#include <hostrpc/detail/own_runtime.h>

#include "host-rt/hooks/cuda/last_error.h"
#include "host-rt/hooks/cuda/managed_variables.h"

extern "C" int cudaGetFuncBySymbol(void **function, const void *stub);

namespace {

hostrpc::hooks::FatBinaries fat_binaries;
const void *newest_stub = nullptr;  // A kernel of the fat binary that is being registered.

void *function_of(const void *stub) {
  void *function = nullptr;
  const auto find = [&] { return cudaGetFuncBySymbol(&function, stub); };
  return hostrpc::hooks::cuda_succeeds(find) ? function : nullptr;
}

}  // namespace

extern "C" {

void **__real___cudaRegisterFatBinary(void *binary);
int __real___cudaRegisterFunction(void **, const void *, char *, const char *, int, void *, void *,
                                  void *, void *, int *);
void __real___cudaRegisterFatBinaryEnd(void **handle);
void __real___cudaUnregisterFatBinary(void **handle);

void **__wrap___cudaRegisterFatBinary(void *binary) {
  newest_stub = nullptr;
  return fat_binaries.add(__real___cudaRegisterFatBinary, binary);
}

int __wrap___cudaRegisterFunction(void **handle, const void *stub, char *a, const char *b, int c,
                                  void *d, void *e, void *f, void *g, int *h) {
  newest_stub = stub;
  return __real___cudaRegisterFunction(handle, stub, a, b, c, d, e, f, g, h);
}

void __wrap___cudaRegisterFatBinaryEnd(void **handle) {
  __real___cudaRegisterFatBinaryEnd(handle);
  if (newest_stub != nullptr)
    __hostrpc_add_kernels(static_cast<void *>(handle), {newest_stub, function_of});
}

void __wrap___cudaUnregisterFatBinary(void **handle) {
  __hostrpc_remove_kernels(static_cast<void *>(handle));
  fat_binaries.remove(__real___cudaUnregisterFatBinary, handle);
  if (hostrpc::hooks::withdraw_managed_variables != nullptr)
    hostrpc::hooks::withdraw_managed_variables(handle);
}
}
