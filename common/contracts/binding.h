// Applies a written contract to a function's types, which gives sizes in bytes.
#pragma once

#include "common/contracts/footprint.h"
#include "common/contracts/syntax.h"

namespace hostrpc::contracts {

// A Contract whose formulas are not in a table yet.
struct PointerUse {
  Extent extent = Extent::kObject;
  Access access = Access::kReadWrite;
  Terms size = {};
  Terms written = {};
  // Set for a member that is a `list`: the bytes of each entry, unless their type is to say.
  std::optional<Terms> list = {};

  bool operator==(const PointerUse &) const = default;
};

// A parameter through which the function hands the caller a block from malloc.
struct AllocatedBlock {
  uint32_t parameter;
  Terms size;  // After the call. Empty for a string.

  bool operator==(const AllocatedBlock &) const = default;
};

struct FunctionUse {
  // An entry for each of the signature's parameters. Nothing where the contract is silent.
  std::vector<std::optional<PointerUse>> parameters;
  Format format = Format::kNone;
  uint32_t format_parameter = 0;
  std::optional<Result> result;
  Terms result_size;
  bool result_is_reused = false;
  bool result_is_allocated = false;
  bool result_has_strings = false;
  bool uses_errno = false;
  // From the function's summary, if its code is in the build: an entry for each parameter.
  std::vector<PointerEffects> effects;
  std::vector<Footprint> footprints;  // Likewise.
  // Whether it may read or write memory that a kernel can reach, other than through its arguments.
  bool reaches_kernels_memory = true;
  // The C library's function follows the pointers inside what its contract names.
  bool follows_pointers = false;
  bool no_wait = false;  // Where the result is unused.
  // The kernel gets or lends memory of its own, through code that the pass puts around the call.
  bool needs_own_memory = false;
  // The call is right without the pass's code too, as its `kept` pointers refuse device memory.
  bool can_do_without = false;
  std::vector<AllocatedBlock> allocated_blocks;
  std::vector<uint32_t> host_parameters;  // The function stores pointers to host memory in these.
  bool releases = false;                  // It frees the host memory that its arguments lead to.
  std::string adapter;  // The function in device-rt/adapters that takes the call's place, if any.
  std::optional<std::string> refusal;

  std::optional<Mistake> mistake;  // If set, the other fields mean nothing.
};

bool has_same_arity(const Entry &entry, const Signature &signature);

FunctionUse bind(const Entry &entry, const Signature &signature);

// The mistakes that show without the function's types.
std::optional<Mistake> check(const Entry &entry);

}  // namespace hostrpc::contracts
