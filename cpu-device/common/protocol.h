// What the runtime, in the host process, and the device process agree on: one range of addresses,
// two memory files, a socket of messages and one for pageable memory.
#pragma once

#include <sched.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu-device/common/lane_abi.h"
#include "cpu-device/common/limits.h"

namespace hostrpc::cpu {

// A part of the address range. One that both processes map has the same offset in its memory file.
struct Window {
  uint64_t offset;
  uint64_t bytes;

  constexpr uint64_t end() const { return offset + bytes; }
  constexpr bool holds(uint64_t base, uint64_t address) const {
    return address - base - offset < bytes;
  }
};

// Only the device process has the next four windows.
inline constexpr Window kStackWindow{0, 128 * kGiB};
inline constexpr Window kSharedWindow{kStackWindow.end(), 32 * kGiB};
inline constexpr Window kParameterWindow{kSharedWindow.end(), 4 * kGiB};
inline constexpr Window kHeapWindow{kParameterWindow.end(), 16 * kGiB};
// The host cannot touch these addresses; the runtime copies through a second mapping.
inline constexpr Window kImageWindow{kHeapWindow.end(), 12 * kGiB};
inline constexpr Window kDeviceWindow{kImageWindow.end(), 64 * kGiB};
// Both processes use the next windows at the same addresses.
inline constexpr Window kManagedWindow{kDeviceWindow.end(), 64 * kGiB};
inline constexpr Window kVariableWindow{kManagedWindow.end(), 4 * kGiB};  // __managed__ variables.
inline constexpr Window kPinnedWindow{kVariableWindow.end(), 64 * kGiB};
inline constexpr Window kRegisteredWindow{kPinnedWindow.end(), 16 * kGiB};
inline constexpr Window kTallyWindow{kRegisteredWindow.end(), kPageBytes};
inline constexpr uint64_t kRangeBytes = kTallyWindow.end();

// The only descriptors that the device process starts with, beside /dev/null on 0 to 2.
inline constexpr int kSocketDescriptor = 3;
inline constexpr int kMemoryDescriptor = 4;
// The file of the managed, variable and pinned windows, which all of a program's devices share.
inline constexpr int kCommonMemoryDescriptor = 5;
// A socket if kernels can access pageable memory, and /dev/null if not.
inline constexpr int kPageableDescriptor = 6;

// The first message to the device.
struct Setup {
  uint64_t base;
  int32_t host_pid;
  uint32_t workers;
  std::optional<uint64_t> hostile_seed;
  bool accesses_pageable_memory;
};

// The first message to the host.
struct Greeting {
  int32_t error_number;  // Nonzero if the device could not start.
  std::array<uint64_t, kImports.size()> imports;
};

struct Protection {
  uint64_t address;
  uint64_t bytes;
  int32_t flags;
};

struct Grid {
  uint64_t id;
  uint64_t entry;
  uint64_t name;
  Extent blocks;
  Extent lanes;
  uint32_t dynamic_shared_bytes;
  uint64_t stack_bytes;
  uint64_t heap_bytes;
  bool is_cooperative;
};

// A launch's parameters follow it in the same message.
struct Command {
  enum class Kind { kProtect, kLaunch } kind;
  Protection protection;
  Grid grid;
};

enum class Outcome {
  kFinished,
  kIllegalAddress,
  kMisalignedAddress,
  kIllegalInstruction,
  kTrap,
  kAssert
};

// After any outcome but kFinished the device process ends.
struct Report {
  Outcome outcome;
  uint64_t grid_id;
  std::array<char, 2048> text;  // For the host's stderr.
};

// The answer to a read is the bytes, or `false`. The bytes of a write follow it in a message of
// their own, and its answer is whether they were written.
struct PageableRequest {
  enum class Kind : uint64_t { kRead, kWrite } kind;
  uint64_t address;
  uint64_t bytes;
};

inline uint32_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace hostrpc::cpu
