// What retargeted code may ask of the device process.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hostrpc::cpu {

using Extent = std::array<uint32_t, 3>;

// One lane's special registers, and the two words that its yield points write.
struct Registers {
  Extent tid, ntid, ctaid, nctaid;
  uint32_t laneid, warpid, smid, dynamic_smem_size;
  uint32_t gridid;
  uint32_t carry;  // Of add.cc and its like.
  uint64_t shared_memory;
  int32_t polls_left;  // The lane yields when its volatile and atomic reads have used this up.
  int32_t has_stored;  // Set by volatile and atomic stores: the lane is not merely spinning.
  uint64_t workspace;  // Where cooperative groups keep a grid's barrier. 0 in an ordinary launch.
};

// The device process's own functions. Every argument and result is a 64-bit word.
enum class Service {
  kRegisters,     // () -> Registers *
  kYield,         // ()
  kExit,          // (): ends the lane
  kActiveMask,    // () -> mask
  kWarp,          // (WarpOp, mask, value, shuffle lane, shuffle clamp) -> see WarpOp
  kBarrier,       // (BarrierOp, id, predicate) -> see BarrierOp
  kClock,         // () -> nanoseconds
  kAddressSpace,  // (address) -> AddressSpace
  kRounded,       // (RoundedOp, Rounding, is the result a double, a, b, c) -> bits
  kMalloc,        // (bytes) -> address
  kFree,          // (address)
  kAssertFail,    // (message, file, line, function)
  kMisaligned,    // (): does not return
  kCountBus,      // (BusEvent, address, bytes)

  // See texture.h. The coordinates are a Texel of x, y, z and the layer.
  kFetchTexel,     // (Texture *, Geometry, coordinates *, result *)
  kFindInSurface,  // (Texture *, Geometry, coordinates *, Boundary, bytes) -> address, or 0

  // For hostile mode; they do nothing outside it. A strong access is a volatile or atomic one.
  kHostileLoad,     // (address, scratch, bytes, is strong) -> where the image is to load from
  kHostileStore,    // (address, scratch with the value, bytes, is strong) -> where it is to store
  kHostileCopy,     // (to, from, bytes, is strong) -> the bytes that it is to copy: all or none
  kHostileFill,     // (to, value, bytes) -> likewise
  kHostileSettle,   // (address, bytes): the image itself is about to use these, or just has
  kHostileRelease,  // (Scope)
  kHostileAcquire,  // (Scope)
  kHostileStep,     // (may another lane run first)
  kCount
};

// Where an operation has two results, the predicate is bit 32.
enum class WarpOp {
  kSync,
  kShuffleIndex,
  kShuffleUp,
  kShuffleDown,
  kShuffleXor,
  kBallot,
  kAll,
  kAny,
  kUniform,
  kMatchAny,
  kMatchAll
};
constexpr bool is_shuffle(WarpOp operation) {
  return operation >= WarpOp::kShuffleIndex && operation <= WarpOp::kShuffleXor;
}

enum class BarrierOp { kSync, kCount, kAnd, kOr };
enum class AddressSpace { kOther, kLocal, kShared };
enum class RoundedOp { kAdd, kMultiply, kDivide, kSqrt, kFma, kNarrow, kFromInt, kFromUnsigned };
enum class Rounding { kNearest, kZero, kDown, kUp };
// The fence of an acquiring load or a releasing store counts only if the access does.
enum class BusEvent { kFence, kFenceOfAccess, kRead, kWrite, kAtomic };
// PTX has no scope for a warp, but __syncwarp acts as if it had.
enum class Scope { kWarp, kBlock, kDevice, kSystem };

// All that an image may leave undefined: the services, in order, then functions that do no I/O.
// Images import by name, so a new entry may go anywhere.
// clang-format off
inline constexpr auto kImports = std::to_array<std::string_view>({
    "__cpu_registers", "__cpu_yield", "__cpu_exit", "__cpu_active_mask", "__cpu_warp",
    "__cpu_barrier", "__cpu_clock", "__cpu_address_space", "__cpu_rounded", "__cpu_malloc",
    "__cpu_free", "__cpu_assert_fail", "__cpu_misaligned", "__cpu_count_bus",
    "__cpu_fetch_texel", "__cpu_find_in_surface", "__cpu_hostile_load",
    "__cpu_hostile_store", "__cpu_hostile_copy", "__cpu_hostile_fill", "__cpu_hostile_settle",
    "__cpu_hostile_release", "__cpu_hostile_acquire", "__cpu_hostile_step",

    "memcpy", "memmove", "memset", "memcmp",

    "__divti3", "__udivti3", "__modti3", "__umodti3", "__fixsfti", "__fixdfti", "__fixunssfti",
    "__fixunsdfti", "__floattisf", "__floattidf", "__floatuntisf", "__floatuntidf",
    "__extendhfsf2", "__truncsfhf2", "__truncdfhf2", "__powisf2", "__powidf2",

    "acos", "acosf", "acosh", "acoshf", "asin", "asinf", "asinh", "asinhf", "atan", "atanf",
    "atan2", "atan2f", "atanh", "atanhf", "cbrt", "cbrtf", "cos", "cosf", "cosh", "coshf", "erf",
    "erff", "erfc", "erfcf", "exp", "expf", "exp10", "exp10f", "exp2", "exp2f", "expm1", "expm1f",
    "fma", "fmaf", "fmax", "fmaxf", "fmin", "fminf", "fmod", "fmodf", "frexp", "frexpf", "hypot",
    "hypotf", "j0", "j0f", "j1", "j1f", "jn", "jnf", "ldexp", "ldexpf", "lgamma", "lgammaf",
    "llround", "llroundf", "log", "logf", "log10", "log10f", "log1p", "log1pf", "log2", "log2f",
    "lround", "lroundf", "modf", "modff", "pow", "powf", "remainder", "remainderf", "remquo",
    "remquof", "round", "roundf", "scalbn", "scalbnf", "sin", "sinf", "sincos", "sincosf", "sinh",
    "sinhf", "tan", "tanf", "tanh", "tanhf", "tgamma", "tgammaf", "y0", "y0f", "y1", "y1f", "yn",
    "ynf"});
// clang-format on

constexpr std::optional<size_t> find_import(std::string_view name) {
  const auto *found = std::find(kImports.begin(), kImports.end(), name);
  if (found == kImports.end()) return std::nullopt;
  return found - kImports.begin();
}

static_assert(find_import("memcpy") == static_cast<size_t>(Service::kCount));

}  // namespace hostrpc::cpu
