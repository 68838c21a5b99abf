// Where a host-owned result has pointers, and how much host memory each of them stands for.
#pragma once

#include <hostrpc/image.h>

#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host-rt/base/address_space.h"

namespace hostrpc {

inline uint64_t word_at(const void *bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}
inline void set_word(void *bytes, uint64_t word) { std::memcpy(bytes, &word, sizeof word); }

inline std::string_view view_of(Range range) {
  return {reinterpret_cast<const char *>(range.begin), range.size()};
}
// The part that can be read: readdir's last entry is shorter than its type.
inline std::string_view bytes_of(Range range) {
  return view_of({range.begin, range.begin + readable_bytes(range)});
}

// With the terminator, which is `unit` bytes of zeros. The host may have freed what is measured.
Range text_at(uint64_t begin, uint64_t unit = 1, uint64_t most = UINT64_MAX);

// A pointer in a result, or a struct with pointers in another. It is a Member that needs no image.
struct ResultMember {
  std::string name;
  uint32_t offset = 0;
  uint32_t count = 1;  // Of an array.
  bool is_struct = false;
  // kObject is one element, and kList ends with a null. kNone cannot be copied. Nor can kKept, and
  // there the kernel makes no checks, so host memory is refused at once.
  Extent extent = Extent::kNone;
  std::vector<Term> size = {};  // Of a list's entries, or else of all that is pointed to.
  Layout layout = {};
  bool is_optional = false;  // The kernel is not seen to follow it, but may.
  bool has_twin = true;      // Even in a result that is reused.

  std::string describe() const;
  // `read` gives the bytes at an address, or null. Unbounded if there is no formula.
  using Read = std::function<const void *(uint64_t address, uint64_t size)>;
  std::optional<uint64_t> count_in(uint64_t holder, const Read &read) const;
  bool operator==(const ResultMember &other) const;
};
using ResultMembers = std::vector<ResultMember>;

ResultMembers read_members(const Image &image, std::span<const Member> members);

struct ResultType {
  const ResultMembers *members = nullptr;
  Layout layout = {};
  uint64_t entry_bytes = 0;  // Of what each pointer leads to, if this is a list that says so.

  // Calls `visit(member, place, holder)` for the structs in `range`, which may end inside one.
  using Visit = std::function<void(const ResultMember &, uint64_t place, uint64_t holder)>;
  void for_each_pointer(Range range, const Visit &visit) const;
};

}  // namespace hostrpc
