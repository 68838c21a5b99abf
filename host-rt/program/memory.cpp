// Sizes the program's memory, and lays it out.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <new>

#include "host-rt/program/launcher.h"
#include "host-rt/program/vendor.h"

namespace hostrpc::program {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
// Where the memory is really pinned, all of it is taken at once.
constexpr size_t kPinnedHeapBytes = size_t{1} << 30;
// Above the heap, so that strerror works when that is full. Further results take the heap's top.
constexpr size_t kResultBytes = kMebibyte / 2;

// What the host can give without swapping. No limit if Linux does not say.
size_t available_host_bytes() {
  FILE *file = fopen("/proc/meminfo", "re");
  if (file == nullptr) return SIZE_MAX;
  size_t bytes = SIZE_MAX;
  constexpr char kLabel[] = "MemAvailable:";
  for (char line[128]; fgets(line, sizeof line, file) != nullptr;) {
    if (strncmp(line, kLabel, strlen(kLabel)) == 0)
      bytes = strtoull(line + strlen(kLabel), nullptr, 10) * 1024;
  }
  fclose(file);
  return bytes;
}

struct FreeMemory {
  size_t bytes;
  const char *owner;
};

// Asking for more managed memory than is free can hang a GPU.
FreeMemory free_memory(const Vendor &vendor, Residence residence) {
  size_t on_device = SIZE_MAX;
  size_t total = 0;
  if (residence != Residence::kHost)
    require_success(vendor.memory_info(&on_device, &total), "ask for the device's free memory");
  const size_t on_host = residence != Residence::kDevice ? available_host_bytes() : SIZE_MAX;
  return on_device < on_host ? FreeMemory{on_device, "device"} : FreeMemory{on_host, "host"};
}

[[noreturn]] void refuse_sizes(size_t heap_bytes, size_t other_bytes, FreeMemory free) {
  __hostrpc_fail(
      Message(
          "the program needs %zu MiB for its heap and %zu MiB for its stack and variables, but the "
          "%s has %zu MiB free; lower HOSTRPC_HEAP_MIB or HOSTRPC_STACK_MIB",
          heap_bytes / kMebibyte, (other_bytes + kMebibyte - 1) / kMebibyte, free.owner,
          free.bytes / kMebibyte)
          .text);
}

// The other half is for the driver, which has yet to load the kernel, and for other processes.
size_t default_heap_bytes(size_t spare_bytes, Residence residence) {
  const size_t most = residence == Residence::kDevice ? SIZE_MAX : kPinnedHeapBytes;
  return std::clamp(spare_bytes / 2, kMebibyte, most);
}

}  // namespace

void allocate_program_memory(ProgramSettings sizes) {
  const Vendor &vendor = *__hostrpc_program.vendor;
  const size_t data_bytes = whole_pages(__hostrpc_program.data_bytes);
  const Residence residence = vendor.shared_residence();
  const FreeMemory free = free_memory(vendor, residence);
  const size_t before_threads = data_bytes + sizes.stack_bytes + whole_pages(sizeof(Heap));
  const size_t before_heap =
      before_threads +
      plan_threads(free.bytes - std::min(free.bytes, before_threads + sizes.heap_bytes),
                   residence != Residence::kDevice);
  const size_t other_bytes = kPageBytes + before_heap + kResultBytes;  // A page aligns the start.
  const size_t spare_bytes = free.bytes - std::min(free.bytes, other_bytes);
  size_t heap_bytes =
      sizes.heap_bytes != 0 ? sizes.heap_bytes : default_heap_bytes(spare_bytes, residence);
  if (heap_bytes > spare_bytes) refuse_sizes(heap_bytes, other_bytes, free);

  void *memory = nullptr;
  int status = 0;
  // The system may pin less than is free.
  for (;; heap_bytes /= 2) {
    heap_bytes = heap_bytes / kMebibyte * kMebibyte;
    status = vendor.allocate_shared(&memory, other_bytes + heap_bytes);
    if (status != kOutOfMemory || sizes.heap_bytes != 0 || heap_bytes < 32 * kMebibyte) break;
  }
  require_success(status, "allocate the program's memory",
                  "; lower HOSTRPC_HEAP_MIB or HOSTRPC_STACK_MIB");
  layout.memory = reinterpret_cast<char *>(whole_pages(reinterpret_cast<size_t>(memory)));
  layout.memory_bytes = before_heap + heap_bytes + kResultBytes;
  layout.stack_limit = layout.memory + data_bytes;
  layout.stack_top = layout.stack_limit + sizes.stack_bytes;
  place_threads(layout.memory + before_threads);
  char *heap = layout.memory + before_heap;
  layout.heap = new (layout.stack_top) Heap(heap, heap + heap_bytes);
}

}  // namespace hostrpc::program
