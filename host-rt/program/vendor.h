// What the launcher needs of CUDA or HIP. A status is 0 for success.
#pragma once

#include <stddef.h>

#include "common/program/threads.h"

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
  // Of kBlockLanes, on the whole device.
  int (*count_resident_blocks)(const void *kernel, int *blocks);
  // Runs the kernel, and waits for it. The launch fails unless all the blocks are resident. With 0
  // blocks there is one thread.
  int (*run)(const void *kernel, unsigned blocks);
  const char *(*error_name)(int status);
};

// These values are the same in CUDA and HIP.
constexpr int kOutOfMemory = 2;
constexpr int kIllegalAddress = 700;
constexpr unsigned kAttachGlobally = 1;
constexpr int kHostToDevice = 1;

}  // namespace hostrpc::program
