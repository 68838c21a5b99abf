// The accesses that a kernel makes through an address in the host's memory.
#include <hostrpc/library_helpers.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <type_traits>

#include "host-rt/library/helper.h"

namespace {

using hostrpc::library::Update;

template <typename Word>
Word with_real(Update update, Word old, Word value) {
  if constexpr (sizeof(Word) < sizeof(float)) {
    return old;
  } else {
    using Real = std::conditional_t<sizeof(Word) == sizeof(float), float, double>;
    const auto left = std::bit_cast<Real>(old);
    const auto right = std::bit_cast<Real>(value);
    return std::bit_cast<Word>(update == Update::kAddReal ? left + right : left - right);
  }
}

template <typename Word>
Word updated(Update update, Word old, Word value, Word expected) {
  using Signed = std::make_signed_t<Word>;
  const bool is_less = static_cast<Signed>(old) < static_cast<Signed>(value);
  switch (update) {
    case Update::kExchange: return value;
    case Update::kCompareAndSwap: return old == expected ? value : old;
    case Update::kAdd: return old + value;
    case Update::kSubtract: return old - value;
    case Update::kAnd: return old & value;
    case Update::kOr: return old | value;
    case Update::kXor: return old ^ value;
    case Update::kMax: return is_less ? value : old;
    case Update::kMin: return is_less ? old : value;
    case Update::kUnsignedMax: return std::max(old, value);
    case Update::kUnsignedMin: return std::min(old, value);
    case Update::kIncrement: return old >= value ? 0 : old + 1;
    case Update::kDecrement: return old == 0 || old > value ? value : old - 1;
    case Update::kAddReal:
    case Update::kSubtractReal: return with_real(update, old, value);
  }
  return old;
}

template <typename Word>
uint64_t update_word(void *address, Update update, uint64_t value, uint64_t expected) {
  const std::atomic_ref<Word> word(*static_cast<Word *>(address));
  Word old = word.load();
  while (!word.compare_exchange_weak(old, updated<Word>(update, old, value, expected))) {
  }
  return old;
}

}  // namespace

void __hostrpc_host_copy(void *to, const void *from, size_t size) { std::memmove(to, from, size); }

void __hostrpc_host_fill(void *to, int byte, size_t size) { std::memset(to, byte, size); }

uint64_t __hostrpc_host_update(void *address, size_t size, Update update, uint64_t value,
                               uint64_t expected) {
  switch (size) {
    case sizeof(uint8_t): return update_word<uint8_t>(address, update, value, expected);
    case sizeof(uint16_t): return update_word<uint16_t>(address, update, value, expected);
    case sizeof(uint32_t): return update_word<uint32_t>(address, update, value, expected);
    default: return update_word<uint64_t>(address, update, value, expected);
  }
}

void __hostrpc_host_refuse_address(uint64_t address) {
  if (hostrpc::is_marker(address) ||
      hostrpc::library::is_only_the_devices(reinterpret_cast<void *>(address), false))
    return;
  hostrpc::fatal(*hostrpc::current_call(),
                 "the kernel hands an address in the host's memory to an operation that only works "
                 "on the device's; use a local copy, or do this in hostrpc::on_host");
}
