// The methods of Structure that run around the function, once the copies are made.
#include <cstring>

#include "host-rt/call/copies.h"
#include "host-rt/call/formula.h"
#include "host-rt/call/structure.h"
#include "host-rt/memory/result_types.h"

namespace hostrpc {

// Other threads may be writing their own elements of an array in managed memory, so only those that
// the function certainly uses count there.
bool Structure::has_moved(const Copies &copies, bool are_changed) const {
  bool moved = false;
  for (const auto &[elements, is_in_place, is_certain, is_written] : searches_) {
    if (is_in_place ? !is_certain : !are_changed) continue;
    const Range range = elements.range;
    const uint8_t *now = is_in_place ? reinterpret_cast<const uint8_t *>(range.begin)
                                     : copies.fetched_at(range.begin);
    RecycledVector<uint8_t> before(range.size());
    arrived_.read(range, before.data());
    const auto compare = [&](uint64_t place, uint64_t size) {
      const uint64_t offset = place - range.begin;
      moved |=
          offset + size <= range.size() && std::memcmp(now + offset, &before[offset], size) != 0;
    };
    elements.for_each_pointer([&](const Member &member, uint64_t place, uint64_t holder) {
      const auto compare_counts = [&](Formula formula) {
        for (const Term &term : terms_of(bound_.image(), formula)) {
          if (term.op == Term::kMember) compare(holder + term.offset, term.bytes);
        }
      };
      const Contract &contract = member.pointer.contract;
      compare(place, sizeof(void *));
      compare_counts(contract.size);
      for (const Piece &piece :
           std::span(site_.pieces + contract.first_piece, contract.num_pieces)) {
        compare_counts(piece.start);
        compare_counts(piece.size);
      }
    });
  }
  return moved;
}

void Structure::translate_members(const Copies &copies) {
  for (size_t index = 0; index < pointers_.size(); ++index) {
    const PointerArgument &pointer = pointers_[index];
    if (!pointer.is_member()) continue;
    Link &link = links_[index];
    link.given = copies.host_address(pointer);
    uint8_t *copy = copies.lent_at(link.place);
    if (link.given == pointer.address() || copy == nullptr || word_at(copy) != pointer.address())
      continue;
    set_word(copy, link.given);
    link.copy = copy;
  }
}

void Structure::restore_members() const {
  for (size_t index = 0; index < pointers_.size(); ++index) {
    const Link &link = links_[index];
    const uint64_t address = pointers_[index].address();
    if (link.copy != nullptr && word_at(link.copy) == link.given) set_word(link.copy, address);
  }
}

}  // namespace hostrpc
