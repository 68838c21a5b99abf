// Compares, copies and fills bytes. A GPU faults on a misaligned access, so a wide one is used only
// where every address involved allows it.
#include "device-rt/libc/libc.h"
#include "device-rt/libc/text.h"

namespace {

using Chunk [[gnu::vector_size(16), gnu::may_alias]] = uint64_t;
using Word [[gnu::may_alias]] = uint32_t;

uintptr_t address_of(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <size_t Width>
void move_aligned(char *to, const char *from) {
  if constexpr (Width == sizeof(Chunk)) {
    *reinterpret_cast<Chunk *>(to) = *reinterpret_cast<const Chunk *>(from);
  } else if constexpr (Width == sizeof(Word)) {
    *reinterpret_cast<Word *>(to) = *reinterpret_cast<const Word *>(from);
  } else {
    *to = *from;
  }
}

template <size_t Width>
void copy_up(char *to, const char *from, size_t size) {
  for (; size != 0 && address_of(to) % Width != 0; --size) *to++ = *from++;
  for (; size >= Width; size -= Width, to += Width, from += Width) move_aligned<Width>(to, from);
  for (; size != 0; --size) *to++ = *from++;
}

template <size_t Width>
void copy_down(char *to, const char *from, size_t size) {
  to += size;
  from += size;
  for (; size != 0 && address_of(to) % Width != 0; --size) *--to = *--from;
  for (; size >= Width; size -= Width) move_aligned<Width>(to -= Width, from -= Width);
  for (; size != 0; --size) *--to = *--from;
}

enum class Direction { kUp, kDown };

template <Direction Way, size_t Width = sizeof(Chunk)>
void copy(void *to, const void *from, size_t size) {
  if constexpr (Width > 1) {
    constexpr size_t kNarrower = Width > sizeof(Word) ? sizeof(Word) : 1;
    const bool align_together = (address_of(to) - address_of(from)) % Width == 0;
    if (!align_together) return copy<Way, kNarrower>(to, from, size);
  }
  constexpr auto kLoop = Way == Direction::kUp ? copy_up<Width> : copy_down<Width>;
  kLoop(static_cast<char *>(to), static_cast<const char *>(from), size);
}

}  // namespace

int __hostrpc_libc_memcmp(const void *left, const void *right, size_t size) {
  return hostrpc::device::text::compare_arrays(static_cast<const char *>(left),
                                               static_cast<const char *>(right), size);
}

int __hostrpc_libc_bcmp(const void *left, const void *right, size_t size) {
  return __hostrpc_libc_memcmp(left, right, size);
}

void *__hostrpc_libc_memcpy(void *to, const void *from, size_t size) {
  copy<Direction::kUp>(to, from, size);
  return to;
}

void *__hostrpc_libc_memmove(void *to, const void *from, size_t size) {
  const bool starts_in_source = address_of(to) - address_of(from) < size;
  if (!starts_in_source) return __hostrpc_libc_memcpy(to, from, size);
  copy<Direction::kDown>(to, from, size);
  return to;
}

void *__hostrpc_libc_memset(void *to, int value, size_t size) {
  auto *at = static_cast<char *>(to);
  const auto byte = static_cast<char>(value);
  const uint64_t repeated = static_cast<uint8_t>(value) * uint64_t{0x0101'0101'0101'0101};
  for (; size != 0 && address_of(at) % sizeof(Chunk) != 0; --size) *at++ = byte;
  for (; size >= sizeof(Chunk); size -= sizeof(Chunk), at += sizeof(Chunk)) {
    *reinterpret_cast<Chunk *>(at) = Chunk{repeated, repeated};
  }
  for (; size != 0; --size) *at++ = byte;
  return to;
}

void *__hostrpc_libc_mempcpy(void *to, const void *from, size_t size) {
  return static_cast<char *>(__hostrpc_libc_memcpy(to, from, size)) + size;
}

void *__hostrpc_libc_memccpy(void *to, const void *from, int last, size_t size) {
  auto *target = static_cast<char *>(to);
  for (const auto *source = static_cast<const char *>(from); size != 0; --size) {
    const char byte = *source++;
    *target++ = byte;
    if (byte == static_cast<char>(last)) return target;
  }
  return nullptr;
}

void __hostrpc_libc_bzero(void *to, size_t size) { __hostrpc_libc_memset(to, 0, size); }

void __hostrpc_libc_explicit_bzero(void *to, size_t size) {
  // Volatile, so that the stores survive inlining into a caller that never reads them.
  for (auto *at = static_cast<volatile char *>(to); size != 0; --size) *at++ = 0;
}

void __hostrpc_libc_bcopy(const void *from, void *to, size_t size) {
  __hostrpc_libc_memmove(to, from, size);
}
