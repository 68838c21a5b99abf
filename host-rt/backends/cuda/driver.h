// The few CUDA Driver API calls that the back end makes, loaded at run time so that libhostrpc
// builds and starts without CUDA.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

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

struct Driver {
  // Nothing if the library is not installed.
  static std::optional<Driver> load(const char *library);

  std::string name_of(Status status) const;
  // Ends the process with the driver's reason unless `status` is success.
  void check(Status status, const char *action) const;

  // Null if the calling thread has none.
  ContextHandle *current_context() const;
  // Nothing unless the handle is a live context's.
  std::optional<unsigned long long> id_of(ContextHandle *context) const;
  bool has_primary_context(int device) const;
  bool is_primary_context(const ContextHandle *context, int device) const;
  // Does nothing with a driver that cannot list a module's kernels.
  void load_kernels(void *module) const;

  Status (*get_error_name)(Status, const char **);
  Status (*ctx_get_current)(ContextHandle **);
  Status (*ctx_set_current)(ContextHandle *);
  Status (*ctx_synchronize)();
  Status (*ctx_get_id)(ContextHandle *, unsigned long long *);
  Status (*ctx_get_device)(int *);
  Status (*primary_ctx_get_state)(int, unsigned *, int *);
  Status (*primary_ctx_retain)(ContextHandle **, int);
  Status (*primary_ctx_release)(int);
  Status (*exchange_capture_mode)(int *);
  Status (*mem_alloc)(DeviceAddress *, size_t);
  Status (*mem_host_alloc)(void **, size_t, unsigned);
  Status (*mem_host_register)(void *, size_t, unsigned);
  Status (*mem_host_get_device_pointer)(DeviceAddress *, void *, unsigned);
  Status (*stream_create)(StreamHandle **, unsigned);
  Status (*stream_synchronize)(StreamHandle *);
  Status (*stream_query)(StreamHandle *);
  Status (*stream_is_capturing)(StreamHandle *, int *);
  Status (*stream_get_context)(StreamHandle *, ContextHandle **);
  Status (*stream_get_id)(StreamHandle *, unsigned long long *);
  Status (*event_create)(EventHandle **, unsigned);
  Status (*event_record)(EventHandle *, StreamHandle *);
  Status (*event_query)(EventHandle *);
  Status (*func_get_module)(void **, void *);
  Status (*memcpy_to_device)(DeviceAddress, const void *, size_t, StreamHandle *);
  Status (*memcpy_to_host)(void *, DeviceAddress, size_t, StreamHandle *);

  // These may be null for the CPU device.
  Status (*device_get_attribute)(int *, int, int);
  Status (*device_get_pci_bus_id)(char *, int, int);
  Status (*pointer_get_attributes)(unsigned, int *, void **, DeviceAddress);
  using FindGlobal = Status (*)(DeviceAddress *, size_t *, void *, const char *);
  FindGlobal module_get_global;
  FindGlobal library_get_global;
  Status (*library_get_module)(void **, void *);

  // These are null before CUDA 12.4.
  Status (*module_get_function_count)(unsigned *, void *);
  Status (*module_enumerate_functions)(void **, unsigned, void *);
  Status (*func_load)(void *);
};

}  // namespace hostrpc::cuda
