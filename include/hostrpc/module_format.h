// What a module that was compiled without the pass shares with libhostrpc.
// docs/internals/protocol.md tells the story. Such a module has no table of call sites: it
// describes each at its first use, and keeps the number that the host answers.
#pragma once

#include <hostrpc/wire.h>

namespace hostrpc::wire {

// Covers this file and wire.h. It is in the state's symbol.
constexpr int kModuleVersion = 5;

// The number of a call site, beside 40 bits of its key in each word. A torn entry matches no key.
struct alignas(16) KnownSite {
  uint64_t words[2];
};

// One for each module. The host writes the binding, and kernels the rest.
struct ModuleState {
  static constexpr uint32_t kSites = 256;

  Binding binding;
  KnownSite sites[kSites];
};

enum class TypeKind : uint8_t {
  kVoid,
  kSigned,
  kUnsigned,
  kFloat,
  kPointer,
  kRecord,
  kOpaque,
  kPrinted,  // A value for hostrpc::print. In place of its size it has its formatting::Type.
};

// How the kernel gave an argument. All but the first come with a Location.
enum class Given : uint8_t {
  kValue,
  kAddress,  // A bare pointer, which only a contract can explain.
  kText,
  // These also come with their size in bytes, after the words of all the arguments.
  kIn,
  kInOut,
  kOut,
  kRoom,  // Never sent ahead. A result that is given so has its address after the arguments.
};

// The result or an argument of a call site.
struct Operand {
  TypeKind kind;  // These three describe what a pointer points to.
  uint32_t size;
  bool is_const;
  bool is_pointer;
  Given given;
  uint8_t words;
  bool is_string = false;    // A const char *, as opposed to a pointer to other bytes.
  bool is_borrowed = false;  // The kernel promises that the function does not keep the pointer.
  // Of a result. The reply has the view's address, and its room starts with its size in bytes.
  bool is_view = false;
  uint8_t members = 0;  // At most 7.

  HOSTRPC_ANYWHERE constexpr bool is_located() const { return given != Given::kValue; }
  HOSTRPC_ANYWHERE constexpr bool is_sized() const { return given >= Given::kIn; }
  // The last of these in a call is where Step::kReturnBytes copies to.
  HOSTRPC_ANYWHERE constexpr bool is_output() const {
    return given == Given::kAddress || given == Given::kRoom;
  }

  HOSTRPC_ANYWHERE constexpr uint64_t pack() const {
    return static_cast<uint64_t>(kind) | static_cast<uint64_t>(given) << 8 | uint64_t{words} << 16 |
           uint64_t{is_const} << 24 | uint64_t{is_pointer} << 25 | uint64_t{is_string} << 26 |
           uint64_t{is_borrowed} << 27 | uint64_t{is_view} << 28 | uint64_t{members} << 29 |
           uint64_t{size} << 32;
  }

  HOSTRPC_ANYWHERE static constexpr Operand unpack(uint64_t word) {
    return {static_cast<TypeKind>(word & 0xFF),   static_cast<uint32_t>(word >> 32),
            low_bits(word >> 24, 1) != 0,         low_bits(word >> 25, 1) != 0,
            static_cast<Given>(word >> 8 & 0xFF), static_cast<uint8_t>(word >> 16),
            low_bits(word >> 26, 1) != 0,         low_bits(word >> 27, 1) != 0,
            low_bits(word >> 28, 1) != 0,         static_cast<uint8_t>(low_bits(word >> 29, 3))};
  }
};

// A pointer in each element of an operand. In a description, an operand is followed by each of its
// members, and a member by the operand that describes its pointer.
struct Member {
  uint8_t offset = 0;
  uint8_t count_offset = 0;  // Of the unsigned number of elements pointed to, or of bytes for void.
  uint8_t count_bytes = 0;   // If 0, the number is fixed.
  uint32_t fixed_count = 0;

  HOSTRPC_ANYWHERE constexpr uint64_t pack() const {
    return offset | uint64_t{count_offset} << 8 | uint64_t{count_bytes} << 16 |
           uint64_t{fixed_count} << 32;
  }

  HOSTRPC_ANYWHERE static constexpr Member unpack(uint64_t word) {
    return {static_cast<uint8_t>(word), static_cast<uint8_t>(word >> 8),
            static_cast<uint8_t>(word >> 16), static_cast<uint32_t>(word >> 32)};
  }
};

// The top byte of a string result that the kernel is to move to its own heap. No address and no
// marker has it.
constexpr uint64_t kAllocatedResult = uint64_t{0x41} << 56;

// The call with this number describes a site, and returns its number. Its arguments:
constexpr uint32_t kDescribeSite = 0;
enum SiteField : uint8_t {
  kSiteName,      // Given::kIn, with its terminator. Empty for a wrapper.
  kSiteFile,      // Likewise.
  kSiteOperands,  // Given::kIn: the packed result, then the arguments with their members.
  kSiteLine,
  kSiteWrapper,  // What the host wrote to the wrapper's variable.
  kSiteFlags,    // Above them, the number of parameters before `...`.
  kSiteFields,
};

enum SiteFlag : uint32_t {
  kHasWrapper = 1,
  // The name is the C library's, whatever has been registered. Any other call that has a Location
  // also has a Caller.
  kIsStandard = 2,
  kIsVariadic = 4,
  kCarriesErrno = 8,
  // The call is hostrpc::print, and the name is its format. The parameters are the stream, unless
  // that is stdout, and the format if the name cannot have it.
  kIsPrint = 16,
  kEndsLine = 32,
};
constexpr uint32_t kParametersShift = 16;

}  // namespace hostrpc::wire
