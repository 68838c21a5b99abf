// One of libomptarget's devices.
#pragma once

#include "host-rt/base/loader.h"
#include "host-rt/runtime/backend.h"

namespace hostrpc::openmp {

// The calls of libomptarget that the back end makes. They are found at run time, so that libhostrpc
// builds and starts without OpenMP.
struct Library : VendorTable {
  int (*get_initial_device)() = required("omp_get_initial_device");
  const char *(*get_uid_from_device)(int device) = required("omp_get_uid_from_device");
  void *(*get_mapped_ptr)(const void *host, int device) = required("omp_get_mapped_ptr");
  void *(*target_alloc)(size_t size, int device) = required("omp_target_alloc");
  void *(*target_alloc_host)(size_t size, int device) = required("llvm_omp_target_alloc_host");
  int (*target_memcpy)(void *to, const void *from, size_t size, size_t to_offset,
                       size_t from_offset, int to_device,
                       int from_device) = required("omp_target_memcpy");
};

// The part of libomptarget that drives a device. The host's plugin runs regions in this process.
enum class Plugin : uint8_t { kHost, kCuda, kAmdGpu };

// Ends the process if the device has another plugin.
Plugin plugin_of(const Library &library, int device);

// No CUDA or HIP context has such an id.
constexpr uint64_t context_id(int device) { return (uint64_t{1} << 61) + device; }

std::unique_ptr<Device> make_device(const Library &library, int device);

// Pins memory for an AMD GPU, and returns the address at which every GPU sees it. Ends the process
// on failure.
uint64_t pin_fine_grained(void *memory, size_t size);

}  // namespace hostrpc::openmp
