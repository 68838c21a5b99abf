// What the launcher needs of CUDA or HIP. A status is 0 for success.
#pragma once

#include <stddef.h>

namespace hostrpc::program {

struct Dimensions {
  unsigned x = 1, y = 1, z = 1;
};

// Whose memory the shared memory takes.
enum class Residence { kDevice, kHost, kEither };

struct Vendor {
  // Memory that both sides can use while a kernel runs, and that is fast on the device.
  int (*allocate_shared)(void **memory, size_t size);
  int (*allocate_pinned)(void **memory, size_t size);
  Residence (*shared_residence)();
  int (*memory_info)(size_t *free_bytes, size_t *total_bytes);
  int (*copy_to_variable)(const void *shadow, const void *from, size_t size);
  // Runs the kernel on one thread, and waits for it.
  int (*run)(const void *kernel);
  const char *(*error_name)(int status);
};

// These values are the same in CUDA and HIP.
constexpr int kOutOfMemory = 2;
constexpr int kIllegalAddress = 700;
constexpr unsigned kAttachGlobally = 1;
constexpr int kHostToDevice = 1;

}  // namespace hostrpc::program
