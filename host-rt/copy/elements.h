// A run of structs in memory, and the places of the pointers in them.
#pragma once

#include <hostrpc/image.h>

#include <algorithm>
#include <span>

#include "host-rt/base/address_space.h"

namespace hostrpc {

struct Elements {
  const Member *members;  // The site's.
  Layout layout;
  Range range;  // It starts with an element, and may end inside one.

  // Those that lie in `bytes`, in step with the one at `pointer`.
  static Elements within(const Member *members, Layout layout, Range bytes, uint64_t pointer) {
    const uint64_t size = layout.size;
    const uint64_t skipped = pointer >= bytes.begin
                                 ? (pointer - bytes.begin) % size
                                 : (size - (bytes.begin - pointer) % size) % size;
    const uint64_t begin = std::min(bytes.begin + skipped, bytes.end);
    return {members, layout, {begin, begin + (bytes.end - begin) / size * size}};
  }

  uint64_t count() const { return range.size() / layout.size; }

  // Calls `visit(member, place, holder)`, where `holder` is the address of the innermost struct.
  template <typename Visit>
  void for_each_pointer(Visit visit) const {
    for (uint64_t holder = range.begin; holder < range.end; holder += layout.size)
      visit_struct(layout, holder, visit);
  }

 private:
  template <typename Visit>
  void visit_struct(Layout type, uint64_t holder, Visit &visit) const {
    for (const Member &member : std::span(members + type.first, type.count)) {
      const bool is_struct = member.pointer.passing == Passing::kValue;
      const uint64_t stride = is_struct ? member.pointer.contract.layout.size : sizeof(void *);
      uint64_t place = holder + member.offset;
      for (uint32_t i = 0; i < member.count || member.count == Member::kFlexible; ++i) {
        if (place + sizeof(void *) > range.end) break;
        is_struct ? visit_struct(member.pointer.contract.layout, place, visit)
                  : visit(member, place, holder);
        place += stride;
      }
    }
  }
};

}  // namespace hostrpc
