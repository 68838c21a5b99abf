#include "host-rt/base/address_space.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace hostrpc {
namespace {

std::atomic<bool> may_map_device_memory = false;

// Linux lends out no page of a device's mapping, so this fails there though a load would not.
bool is_device_mapping(uint64_t address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{reinterpret_cast<void *>(address), 1};
  const KeptErrno kept;
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT;
}

}  // namespace

bool host_can_read(uint64_t address) {
  constexpr uint64_t kMaskBytes = 8;
  const uint64_t aligned = address - address % kMaskBytes;
  if (aligned == 0) return false;
  // Linux reads the signal mask before it rejects the invalid operation, so this has no effect and
  // fails with EFAULT just where a load would fault. It needs no descriptor and no permission.
  constexpr int kInvalidOperation = -1;
  const KeptErrno kept;
  syscall(SYS_rt_sigprocmask, kInvalidOperation, aligned, nullptr, kMaskBytes);
  return errno != EFAULT;
}

void expect_mapped_device_memory() { may_map_device_memory = true; }

bool is_host_memory(uint64_t address) {
  return host_can_read(address) && !(may_map_device_memory && is_device_mapping(address));
}

bool is_mapped_device_memory(uint64_t address) {
  return may_map_device_memory && host_can_read(address) && is_device_mapping(address);
}

uint64_t readable_bytes(Range range) {
  constexpr uint64_t kPage = 4096;
  uint64_t end = range.begin;
  while (end < range.end && host_can_read(end)) end += kPage - end % kPage;
  return std::min(end, range.end) - range.begin;
}

bool is_reserved(uint64_t address) {
  const auto page_size = static_cast<uint64_t>(getpagesize());
  const KeptErrno kept;
  unsigned char resident = 0;
  return mincore(reinterpret_cast<void *>(address - address % page_size), 1, &resident) == 0 ||
         errno != ENOMEM;
}

}  // namespace hostrpc
