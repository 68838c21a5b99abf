// The few CUDA Driver API calls that the back end makes, loaded at run time so that libhostrpc
// builds and starts without CUDA.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "host-rt/base/loader.h"

namespace hostrpc::cuda {

using Status = int;
using DeviceAddress = unsigned long long;
struct ContextHandle;
struct EventHandle;
struct StreamHandle;

constexpr Status kSuccess = 0;
constexpr Status kDeinitialized = 4;
constexpr Status kInvalidContext = 201;
constexpr Status kNotFound = 500;
constexpr Status kContextIsDestroyed = 709;
constexpr Status kNotPermitted = 800;
constexpr unsigned kRegisterDeviceMap = 2;
constexpr unsigned kHostAllocPortableAndMapped = 3;
constexpr unsigned kStreamNonBlocking = 1;
constexpr unsigned kEventWithoutTiming = 2;
constexpr int kCaptureModeRelaxed = 2;
constexpr int kConcurrentManagedAccess = 89;
constexpr int kPointerMemoryType = 2;
constexpr int kPointerIsManaged = 8;
constexpr int kPointerDevice = 9;
constexpr unsigned kDeviceMemoryType = 2;

// Whether this is one of the errors that end a context's kernels, and that it then always returns.
bool is_sticky(Status status);

struct Driver : VendorTable {
  // Returns nothing if the library is not installed.
  static std::optional<Driver> load(const char *library);

  std::string name_of(Status status) const;
  // Ends the process with the driver's reason unless `status` is success.
  void check(Status status, const char *action) const;

  // Returns null if the calling thread has none.
  ContextHandle *current_context() const;
  // Returns nothing unless the handle is a live context's.
  std::optional<unsigned long long> id_of(ContextHandle *context) const;
  bool has_primary_context(int device) const;
  bool is_primary_context(const ContextHandle *context, int device) const;
  // Does nothing with a driver that cannot list a module's kernels.
  void load_kernels(void *module) const;

  Status (*get_error_name)(Status, const char **) = required("cuGetErrorName");
  Status (*ctx_get_current)(ContextHandle **) = required("cuCtxGetCurrent");
  Status (*ctx_set_current)(ContextHandle *) = required("cuCtxSetCurrent");
  Status (*ctx_synchronize)() = required("cuCtxSynchronize");
  Status (*ctx_get_id)(ContextHandle *, unsigned long long *) = required("cuCtxGetId");
  Status (*ctx_get_device)(int *) = required("cuCtxGetDevice");
  Status (*primary_ctx_get_state)(int, unsigned *, int *) = required("cuDevicePrimaryCtxGetState");
  Status (*primary_ctx_retain)(ContextHandle **, int) = required("cuDevicePrimaryCtxRetain");
  Status (*primary_ctx_release)(int) = required("cuDevicePrimaryCtxRelease_v2");
  Status (*exchange_capture_mode)(int *) = required("cuThreadExchangeStreamCaptureMode");
  Status (*mem_alloc)(DeviceAddress *, size_t) = required("cuMemAlloc_v2");
  Status (*mem_host_alloc)(void **, size_t, unsigned) = required("cuMemHostAlloc");
  Status (*mem_host_register)(void *, size_t, unsigned) = required("cuMemHostRegister_v2");
  Status (*mem_host_get_device_pointer)(DeviceAddress *, void *,
                                        unsigned) = required("cuMemHostGetDevicePointer_v2");
  Status (*stream_create)(StreamHandle **, unsigned) = required("cuStreamCreate");
  Status (*stream_synchronize)(StreamHandle *) = required("cuStreamSynchronize");
  Status (*stream_query)(StreamHandle *) = required("cuStreamQuery");
  Status (*stream_is_capturing)(StreamHandle *, int *) = required("cuStreamIsCapturing");
  Status (*stream_get_context)(StreamHandle *, ContextHandle **) = required("cuStreamGetCtx");
  Status (*stream_get_id)(StreamHandle *, unsigned long long *) = required("cuStreamGetId");
  Status (*event_create)(EventHandle **, unsigned) = required("cuEventCreate");
  Status (*event_record)(EventHandle *, StreamHandle *) = required("cuEventRecord");
  Status (*event_query)(EventHandle *) = required("cuEventQuery");
  Status (*func_get_module)(void **, void *) = required("cuFuncGetModule");
  Status (*memcpy_to_device)(DeviceAddress, const void *, size_t,
                             StreamHandle *) = required("cuMemcpyHtoDAsync_v2");
  Status (*memcpy_to_host)(void *, DeviceAddress, size_t,
                           StreamHandle *) = required("cuMemcpyDtoHAsync_v2");

  // These may be null for the CPU device.
  Status (*device_get_attribute)(int *, int, int) = if_present("cuDeviceGetAttribute");
  Status (*device_get_pci_bus_id)(char *, int, int) = if_present("cuDeviceGetPCIBusId");
  Status (*pointer_get_attributes)(unsigned, int *, void **,
                                   DeviceAddress) = if_present("cuPointerGetAttributes");
  using FindGlobal = Status (*)(DeviceAddress *, size_t *, void *, const char *);
  FindGlobal module_get_global = if_present("cuModuleGetGlobal_v2");
  FindGlobal library_get_global = if_present("cuLibraryGetGlobal");
  Status (*library_get_module)(void **, void *) = if_present("cuLibraryGetModule");

  // These are null before CUDA 12.4.
  Status (*module_get_function_count)(unsigned *, void *) = if_present("cuModuleGetFunctionCount");
  Status (*module_enumerate_functions)(void **, unsigned,
                                       void *) = if_present("cuModuleEnumerateFunctions");
  Status (*func_load)(void *) = if_present("cuFuncLoad");
};

}  // namespace hostrpc::cuda
