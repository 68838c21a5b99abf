// The tables that the compiler generates for each executable or shared library, and the entry
// points of libhostrpc that generated code and the CUDA hooks call.
#pragma once

#include <hostrpc/formula.h>
#include <stddef.h>
#include <stdint.h>

namespace hostrpc {

// Covers this file, formula.h, wire.h and the entry points of the hooks.
constexpr uint32_t kImageVersion = 8;

enum class Passing : uint8_t {
  kValue,     // A scalar, a handle or eight bytes of a struct.
  kConstant,  // Points into a string that the host image holds too.
  kLocated,   // A pointer that comes with a wire::Location.
  kCode,      // A function pointer, which must be the host's.
};

// Which bytes a function uses through a pointer.
enum class Extent : uint8_t {
  kObject,     // Not known, so all of the object pointed into.
  kBytes,      // As many as the size says.
  kText,       // Up to the terminator, or the size if there is one.
  kWideText,   // Likewise for wchar_t.
  kFormatted,  // As the call's format says.
  kNone,       // Only the address matters.
  kNumber,     // Text, as far as it could be a number.
  kKept,       // The function keeps the pointer, so no copy will do.
  kList,       // A device va_list, which holds what the call's format says.
  kAddress,  // As kNone, but a literal's address is the host's, and one into a copy stays in that.
  kPieces,   // Those of its pieces that lie in the object.
  kAhead,    // The function does not get this pointer. It brings bytes that another will need.
};

enum class Access : uint8_t { kRead, kReadWrite, kWrite };

// Where a function gets its copy of device memory. Each form is safer than the one before.
enum class Lending : uint8_t {
  kTrusted,  // Anywhere: the function is known to keep to its contract.
  kGuarded,  // Between unmapped pages that later calls use again: the function keeps no pointer.
  kClosed,   // At an address of the object's own, which is closed after the call.
};

// A copy keeps its alignment up to this.
constexpr uint64_t kPageBytes = 4096;

// How much of a number's text is sent at first.
constexpr uint64_t kLikelyNumberBytes = 64;

// Bytes that a function may use. The start is from the pointer, and may be negative.
struct Piece {
  Formula start;
  Formula size;
};

// Where a struct has pointers: a run of its site's members.
struct Layout {
  uint32_t size = 0;
  uint32_t first = 0;
  uint32_t count = 0;
};

struct Contract {
  Extent extent = Extent::kObject;
  Access access = Access::kReadWrite;
  bool holds_pointers = true;
  bool checks_access = false;     // Only the contract says that the function does not write.
  bool has_pointer_type = false;  // The type pointed to holds pointers, and is not merely unknown.
  bool steps_back = false;        // The function goes backwards from the pointer.
  Lending lending = Lending::kTrusted;
  // The function needs no more alignment than 1 << this, which lets its copy end at a guard page.
  uint8_t alignment_shift = 12;
  Formula size = {};     // With Extent::kObject: that of the type pointed to, if it holds pointers.
  Formula written = {};  // With Access::kWrite. An output that has none is copied both ways.
  Layout layout = {};    // Of the type pointed to, if the function may use pointers in that.
  // Not 0 if the contract is inferred from the function's code. The optimiser may have it load, and
  // discard, bytes of the object up to this far from those that it uses.
  uint32_t slack = 0;
  uint32_t first_piece = 0;  // Of its site's. With pieces, `size` is that of a view which has them.
  uint8_t num_pieces = 0;
  bool is_single = false;  // The function takes pointers from the first element only.
  // The function may leave the pointer unused, so it need not be valid, nor its size fit its
  // object.
  bool is_optional = false;
  bool keeps_distances =
      false;  // From other pointers into its object, which it may be compared with.
};

struct CallArgument {
  static constexpr uint16_t kThis = 0;
  static constexpr uint16_t kResult = 0xFFFF;

  Contract contract;
  uint32_t constant = 0;  // With Passing::kConstant: which one, and where in it.
  uint32_t offset = 0;
  uint16_t number = 1;  // In the source, from 1.
  Passing passing = Passing::kValue;
  uint8_t stream = 0;    // 1, 2 or 3 where the source has stdin, stdout or stderr.
  char member[28] = {};  // Its name, if this is a pointer inside the argument.
};
static_assert(sizeof(CallArgument) == 88);

// A pointer in a struct, or with Passing::kValue a struct that has the contract's layout.
struct Member {
  static constexpr uint32_t kFlexible = 0;

  CallArgument pointer;
  uint32_t offset = 0;
  uint32_t count = 1;  // Of an array.
};

enum class Format : uint8_t { kNone, kPrintf, kScanf };

enum class Result : uint8_t {
  kValue,
  kPointer,      // May point into an argument.
  kReadPointer,  // Likewise, and the kernel follows it.
  kHostBytes,    // Likewise, or else to host memory of which the kernel needs a copy.
  kHostText,
  kReadAtOnce,  // Likewise, but the copy goes into the argument numbered CallArgument::kResult.
};

struct CallShape {
  uint32_t num_arguments = 0;
  uint32_t num_located = 0;
  uint32_t format_argument = 0;
  uint32_t first_formatted = 0;
  Format format = Format::kNone;
  Result result = Result::kValue;
  bool direct = false;         // No pointer needs more than a constant's address put in its place.
  bool carries_errno = false;  // As the last argument.
  bool result_is_reused = false;  // The next call overwrites it, so each caller gets its own copy.
  bool frees_result = false;      // The kernel moves the copy to its own heap at once.
  uint8_t num_omitted = 0;  // Unless 0, no Passing::kConstant is sent, and there are this many.
  bool is_c_library = false;
  bool names_caller = false;      // A wire::Caller follows the locations.
  bool prints_to_buffer = false;  // It is the C library's, and has a printf format.
  bool answers_requests = false;  // The lanes know wire::Step::kAnswer.
  bool releases = false;          // The function frees the originals that its arguments lead to.
  uint32_t num_members = 0;
  Formula result_size = {};
  // These follow the site's other members, and their layouts count from the first of them. They are
  // the pointers that the kernel follows if the function leaves them pointing to host memory. The
  // first few stand for what holds such pointers: `offset` is an argument's index, or kInReply.
  uint32_t num_result_members = 0;
  uint16_t num_result_holders = 0;
  // The function may give a system call a pointer from inside an argument, and overwrite errno.
  bool may_hide_bad_address = false;
  uint8_t padding = 0;

  static constexpr uint32_t kInReply = UINT32_MAX;
};

struct CallSite {
  const char *function;
  const char *location;  // file:line:column
  const CallArgument *arguments;
  CallShape shape;
  const Member *members = nullptr;
  const Piece *pieces = nullptr;
};
static_assert(sizeof(CallSite) == 88);

struct ConstantBytes {
  const char *bytes;
  uint64_t size;
};

// What only the image's own copy of the CUDA runtime can answer, about the current device.
struct RuntimeHooks {
  // Returns 0 on failure. Creates the context if there is none.
  uint64_t (*variable_address)(const void *shadow);
  bool (*reads_pageable_memory)();
};

struct Image {
  uint32_t version;
  uint32_t num_sites;
  const CallSite *sites;
  const ConstantBytes *constants;
  void (*invoke)(int32_t call_no, void *desc);
  const char *driver_library;
  const RuntimeHooks *hooks;
  const void *binding;  // The host shadows of the wire::Binding and the wire::GlobalTable.
  const void *globals;
  const Term *terms = nullptr;
  const uint64_t *functions = nullptr;  // The host functions whose addresses kernels take.
  uint32_t num_functions = 0;
  uint32_t needs = 0;

  enum Need : uint32_t {
    kBounds = 1,          // Of allocations.
    kReadableRanges = 2,  // In the wire::DeviceState.
    kResultMemory = 4,    // For copies of host-owned results.
    kDeviceOnlyRanges = 8,
    kPackedLists = 16,   // A va_list's values are aligned to four bytes, whatever their size.
    kStreams = 1 << 13,  // In the wire::Binding.
    kLocale = 1 << 14,   // In the wire::DeviceState.
    kOpen = 1 << 15,     // It serves the modules that the pass has not linked.
  };
};
static_assert(sizeof(Image) == 88);

}  // namespace hostrpc

#pragma GCC visibility push(default)
extern "C" {

void __hostrpc_register_image(const hostrpc::Image *image);
void __hostrpc_unregister_image(const hostrpc::Image *image);

// Ends the process if a host function is making this CUDA call, which could then wait forever.
void __hostrpc_before_wait(const char *call);

// Ends the process if a host function is about to use the placeholder of this device variable.
void __hostrpc_before_shadow_access(const char *variable);

// Binds every image to the calling thread's context. Does nothing if the context is unusable, so
// that the launch reports that in CUDA's own way. The first is for a launch that comes later, in a
// stream that is not known. __hostrpc_after_launch must follow the second.
void __hostrpc_before_launch();
void __hostrpc_before_launch_in(void *stream);

// Says that a CUDA call has returned `status`, which is an error. If that is because a context has
// died, this returns once the calls that its kernels did not wait for have happened.
void __hostrpc_after_failure(int status);
}
#pragma GCC visibility pop
