#include "host-rt/hooks/vendor_api.h"

namespace {
hostrpc::hooks::FatBinaries fat_binaries;
}

extern "C" {

void **__real___hipRegisterFatBinary(void *binary);
void __real___hipUnregisterFatBinary(void **handle);

void **__wrap___hipRegisterFatBinary(void *binary) {
  return fat_binaries.add(__real___hipRegisterFatBinary, binary);
}

void __wrap___hipUnregisterFatBinary(void **handle) {
  fat_binaries.remove(__real___hipUnregisterFatBinary, handle);
}
}
