// One of libomptarget's devices.
#pragma once

#include "host-rt/backends/openmp/library.h"
#include "host-rt/runtime/backend.h"

namespace hostrpc::openmp {

// The part of libomptarget that drives a device. The host's runs regions in this process.
enum class Plugin : uint8_t { kHost, kCuda, kAmdGpu };

// Ends the process if it is none of these.
Plugin plugin_of(const Library &library, int device);

// No CUDA or HIP context has such an id.
constexpr uint64_t context_id(int device) { return (uint64_t{1} << 61) + device; }

std::unique_ptr<Device> make_device(const Library &library, int device);

}  // namespace hostrpc::openmp
