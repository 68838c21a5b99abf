// Turns the pointers that a function returns or stores, such as strtod's end, into the device's.
#pragma once

#include "host-rt/call/copies.h"
#include "host-rt/call/structure.h"

namespace hostrpc {

class Translation {
 public:
  // Made once the copies are lent, and before the function runs.
  Translation(std::span<const PointerArgument> pointers, Copies &copies);

  std::optional<uint64_t> of_result(uint64_t address) const;
  // After the call.
  void rewrite_stored_pointers(const PointerArgument &holder) const;
  void rewrite_stored_pointers(const Structure &structure) const;

 private:
  // How sure it is that a word is a pointer. The less sure, the nearer it must be to a copy.
  enum class Word : uint8_t { kAny, kOfTypeWithPointers, kPointer };

  std::optional<uint64_t> from_copy(uint64_t address, Word word) const;
  std::optional<uint64_t> from_twin(uint64_t address) const;
  Range candidates(Word word) const;
  ToDevice to_device(Word word) const;
  void rewrite_in_place(const PointerArgument &holder, Word word) const;
  bool may_show_kernel_a_twin(const PointerArgument &holder) const;
  bool is_in_twin(uint64_t address) const;

  struct Place {
    Range host;
    uint64_t device;  // For its start.
  };
  using Places = RecycledVector<Place>;  // Sorted.
  static std::optional<uint64_t> find(const Places &places, uint64_t address);

  std::span<const PointerArgument> pointers_;
  Copies &copies_;
  RecycledVector<const View *> views_;
  Places copied_;
  Places twins_;
  bool has_poisoned_ = false;
  // The place and value of each pointer into a twin that was there before the call.
  RecycledVector<std::pair<uint64_t, uint64_t>> earlier_twin_pointers_;
};

}  // namespace hostrpc
