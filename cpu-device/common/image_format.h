// The bytes that build_image writes and the runtime loads: a header, then an ELF shared object
// whose entry point is the address of an ImageTable.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hostrpc::cpu {

// The last character is the version of this file and of lane_abi.h.
inline constexpr std::array<char, 8> kImageMagic{'h', 'r', 'p', 'c', 'c', 'p', 'u', '1'};
// The same format, in an image that counts its bus traffic.
inline constexpr std::array<char, 8> kCountingImageMagic{'h', 'r', 'p', 'c', 'b', 'u', 's', '1'};
// The same format, in an image that can run in hostile mode.
inline constexpr std::array<char, 8> kHostileImageMagic{'h', 'r', 'p', 'c', 'h', 'o', 's', '1'};

struct ImageHeader {
  std::array<char, 8> magic;
  uint64_t elf_bytes;
};

// Every field of the tables is one 64-bit word. Names, lists and entries are device addresses.
struct ImageTable {
  uint64_t kernels;
  uint64_t kernel_count;
  uint64_t variables;
  uint64_t variable_count;
};

struct KernelEntry {
  uint64_t name;
  uint64_t entry;  // void (const void *parameters)
  uint64_t parameters;
  uint64_t parameter_count;
  uint64_t shared_bytes;  // Static shared memory.
  uint64_t frame_bytes;   // Stack for the deepest chain of calls, leaving recursion aside.
  uint64_t max_threads;   // From __launch_bounds__.
};

struct ParameterEntry {
  uint64_t offset;
  uint64_t bytes;
};

// A __managed__ variable's entry holds only its first value. Kernels read its address from the
// variable whose name has this suffix.
inline constexpr std::string_view kManagedPointerSuffix = ".pointer";

struct VariableEntry {
  uint64_t name;
  uint64_t address;
  uint64_t bytes;
};

}  // namespace hostrpc::cpu
