// The HIP runtime calls that the back end makes, found at run time so that libhostrpc builds and
// starts without ROCm. docs/internals/hip.md says what each is relied on for.
#pragma once

#include <cstddef>
#include <optional>

#include "host-rt/backends/hip/constants.h"
#include "host-rt/base/loader.h"

// CALL(member, HIP's name, parameters). A stream is a void *, and an enumeration an int.
#define HOSTRPC_HIP_CALLS(CALL)                                                       \
  CALL(get_device, hipGetDevice, (int *))                                             \
  CALL(set_device, hipSetDevice, (int))                                               \
  CALL(device_synchronize, hipDeviceSynchronize, ())                                  \
  CALL(get_pci_bus_id, hipDeviceGetPCIBusId, (char *, int, int))                      \
  CALL(get_priority_range, hipDeviceGetStreamPriorityRange, (int *, int *))           \
  CALL(exchange_capture_mode, hipThreadExchangeStreamCaptureMode, (int *))            \
  CALL(stream_create, hipStreamCreateWithPriority, (void **, unsigned, int))          \
  CALL(stream_synchronize, hipStreamSynchronize, (void *))                            \
  CALL(device_malloc, hipMalloc, (void **, size_t))                                   \
  CALL(host_malloc, hipHostMalloc, (void **, size_t, unsigned))                       \
  CALL(host_register, hipHostRegister, (void *, size_t, unsigned))                    \
  CALL(host_unregister, hipHostUnregister, (void *))                                  \
  CALL(host_get_device_pointer, hipHostGetDevicePointer, (void **, void *, unsigned)) \
  CALL(memcpy_async, hipMemcpyAsync, (void *, const void *, size_t, int, void *))

namespace hostrpc::hip {

struct Library : VendorTable {
  // Finds the runtime that the program has loaded, whatever its version.
  static std::optional<Library> find();

  // Ends the process with HIP's reason unless `status` is success.
  void check(Status status, const char *action) const;

  const char *(*error_name)(Status) = required("hipGetErrorName");
// NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declarator.
#define HOSTRPC_HIP_MEMBER(member, name, parameters) Status(*member) parameters = required(#name);
  HOSTRPC_HIP_CALLS(HOSTRPC_HIP_MEMBER)
#undef HOSTRPC_HIP_MEMBER
};

}  // namespace hostrpc::hip
