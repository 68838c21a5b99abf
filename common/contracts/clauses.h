// What a clause such as `in(count)` means for a pointer, be that a parameter, a result or a member.
#pragma once

#include "common/contracts/binding.h"
#include "common/contracts/counts.h"

namespace hostrpc::contracts {

// A type that is not known passes for whatever the contract takes it for.
class ClauseBinder : protected CountScope {
 protected:
  using CountScope::CountScope;

  // For the verbs that members have too. Nothing where only the IR is at hand, and the clause
  // counts elements.
  std::optional<PointerUse> pointer_use(const Clause &clause, const Shape &pointee);
  // Fails unless `name` is a pointer, and one to what can change if the clause writes.
  void check_pointer(const std::string &name, const Clause &clause, const Shape &type,
                     const Shape &pointee);
  void require_characters(const Clause &clause, const Shape &pointee, uint64_t char_size);
  // Likewise nothing where only the IR is at hand.
  std::optional<uint64_t> element_size(const Clause &clause, const Shape &pointee);
  // Empty for `unbounded`.
  Terms bytes(const Count &count, uint64_t element_size, Time time);
  // Of the clause's only count, or else of one element.
  Terms bytes_after_call(const Clause &clause, uint64_t element_size);

 private:
  PointerUse text(const Clause &clause, const Shape &pointee, Extent extent, Access access);
  PointerUse list(const Clause &clause, const Shape &pointee);
  std::optional<PointerUse> elements(const Clause &clause, const Shape &pointee, Access access);
};

}  // namespace hostrpc::contracts
