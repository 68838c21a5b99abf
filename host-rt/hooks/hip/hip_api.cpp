#include "host-rt/hooks/hip/hip_api.h"

#include <hostrpc/image.h>

#include <cstdlib>
#include <cstring>

#include "host-rt/backends/hip/constants.h"
#include "host-rt/hooks/hip/hook_calls.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declarator.
#define HOSTRPC_HIP_DECLARE(name, parameters) extern "C" int name parameters;
HOSTRPC_HIP_HOOK_CALLS(HOSTRPC_HIP_DECLARE)

namespace hostrpc::hooks {
namespace {

bool hip_succeeds(auto call) { return succeeds_unseen<hipPeekAtLastError, hipGetLastError>(call); }

struct Callback {
  void (*function)(void *);
  void *argument;
};

void run_callback(void * /*stream*/, int /*status*/, void *data) {
  const Callback callback = *static_cast<Callback *>(data);
  std::free(data);
  callback.function(callback.argument);
}

uint64_t variable_address(const void *shadow) {
  void *address = nullptr;
  const bool found = hip_succeeds([&] { return hipGetSymbolAddress(&address, shadow); });
  return found ? reinterpret_cast<uint64_t>(address) : 0;
}

bool reads_pageable_memory() {
  int value = 0;
  return hip_succeeds([&] {
           return hipDeviceGetAttribute(&value, hip::kPageableMemoryAccess, HipApi::device());
         }) &&
         value != 0;
}

}  // namespace

int HipApi::device() {
  int device = 0;
  hipGetDevice(&device);
  return device;
}

bool HipApi::runs_work(void *stream) {
  int capture = 0;
  return hip_succeeds([&] { return hipStreamIsCapturing(stream, &capture); }) && capture == 0;
}

// HIP 5.2 declares hipLaunchHostFunc, but does not have it.
bool HipApi::enqueue(void *stream, void (*function)(void *), void *argument) {
  auto *callback = static_cast<Callback *>(std::malloc(sizeof(Callback)));
  if (callback == nullptr) return false;
  *callback = {function, argument};
  if (hip_succeeds([&] { return hipStreamAddCallback(stream, run_callback, callback, 0); }))
    return true;
  std::free(callback);
  return false;
}

void HipApi::prepare_launch_in(void *stream) {
  constexpr uintptr_t kLastNamedStream = 2;  // The null, legacy and per-thread ones.
  const int current = device();
  const int wanted = reinterpret_cast<uintptr_t>(stream) > kLastNamedStream
                         ? hipGetStreamDeviceId(stream)
                         : current;
  const bool has_moved =
      wanted != current && wanted >= 0 && hip_succeeds([&] { return hipSetDevice(wanted); });
  __hostrpc_hip_before_launch_in(stream);
  if (has_moved) hipSetDevice(current);
}

// Where HIP's documents and its versions disagree, the answer is no: a copy is always right.
bool HipApi::is_coherent(unsigned flags) {
  if ((flags & hip::kHostMallocNonCoherent) != 0) return false;
  if ((flags & hip::kHostMallocCoherent) != 0) return true;
  const char *chosen = std::getenv("HIP_HOST_COHERENT");
  if (chosen != nullptr) return std::strcmp(chosen, "1") == 0;
  return flags == 0 || (flags & hip::kHostMallocMapped) != 0;
}

}  // namespace hostrpc::hooks

extern "C" [[gnu::visibility("hidden")]] const hostrpc::RuntimeHooks __hostrpc_runtime_hooks{
    hostrpc::hooks::variable_address, hostrpc::hooks::reads_pageable_memory};
