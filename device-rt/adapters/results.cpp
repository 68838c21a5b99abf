// Keeps a kernel within the copy of a host-owned result, and that copy up to date.
#include <hostrpc/library_helpers.h>

#include HOSTRPC_INTRINSICS

namespace gpu = hostrpc::gpu;
using hostrpc::library::MemberWindow;
using hostrpc::library::ResultWindow;

namespace {

// Where the copies are, once any thread has asked. Each is 0 until then. They spare a function that
// is also given ordinary memory its trips to the host.
gpu::Global<uint64_t> copies_begin;
gpu::Global<uint64_t> copies_end;

}  // namespace

extern "C" {

void __hostrpc_adapter_check_result(uint64_t root, uint64_t address, size_t size, bool is_late,
                                    ResultWindow *known) {
  const uint64_t offset = address - known->begin;
  if (root - known->copy_begin <= known->copy_size && offset < known->size &&
      size <= known->size - offset)
    return;
  const uint64_t end = gpu::load_relaxed(&copies_end);
  if (root < gpu::load_relaxed(&copies_begin) || (end != 0 && root >= end)) return;
  hostrpc::library::CheckedResult found;
  __hostrpc_host_check_result(root, address, size, is_late, &found);
  *known = found.window;
  gpu::store_relaxed(&copies_begin, found.memory_begin);
  gpu::store_relaxed(&copies_end, found.memory_end);
}

// Returns the host's pointer for `address`. The pointer may well be to other memory, so the window
// can stand for all that lies on one side of the copies.
uint64_t __hostrpc_adapter_check_member(uint64_t root, uint64_t address, size_t size, uint32_t use,
                                        MemberWindow *known) {
  const uint64_t offset = address - known->begin;
  if (root - known->copy_begin <= known->copy_size &&
      ((use & ~hostrpc::library::kIsLate) == 0 ||
       (offset < known->size && size <= known->size - offset)))
    return address + known->shift;
  const uint64_t begin = gpu::load_relaxed(&copies_begin);
  const uint64_t end = gpu::load_relaxed(&copies_end);
  if (root < begin) {
    *known = {{0, begin - 1, 0, UINT64_MAX}, 0};
  } else if (end != 0 && root >= end) {
    *known = {{end, ~end, 0, UINT64_MAX}, 0};
  } else if (root != 0) {
    hostrpc::library::CheckedMember found;
    __hostrpc_host_check_member(root, address, size, use, &found);
    *known = found.window;
    gpu::store_relaxed(&copies_begin, found.memory_begin);
    gpu::store_relaxed(&copies_end, found.memory_end);
  } else {
    return address;
  }
  return address + known->shift;
}

void __hostrpc_adapter_keep_result(uint64_t address) {
  if (address != 0) __hostrpc_host_keep_result(address);
}

// Follows a call after which the host may have refreshed a kept copy. If the thread did not wait
// for that call, any later one that it waits for will do.
void __hostrpc_adapter_see_kept_results(bool may_be_posted) {
  if (may_be_posted) __hostrpc_host_keep_result(0);
  gpu::acquire_from_host();
}

}  // extern "C"
