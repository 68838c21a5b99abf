#include "host-rt/program/mirror.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host-rt/program/launcher.h"

namespace hostrpc::program {
namespace {

using Word [[gnu::may_alias]] = uint64_t;

Word &word_at(char *bytes, size_t offset) { return *reinterpret_cast<Word *>(bytes + offset); }

// 0xFF for each byte that differs.
Word differing_bytes(Word left, Word right) {
  constexpr Word kLowBits = 0x7F7F'7F7F'7F7F'7F7F;
  const Word bits = left ^ right;
  return ((((bits & kLowBits) + kLowBits) | bits) & ~kLowBits) / 0x80 * 0xFF;
}

Word blend(Word old, Word given, Word mask) { return (old & ~mask) | (given & mask); }

}  // namespace

// Linux reads the signal mask before it rejects the operation, so the call has no effect.
bool can_read(const void *address) {
  constexpr int kInvalidOperation = -1;
  const uintptr_t page = reinterpret_cast<uintptr_t>(address) & -kPageBytes;
  const int kept = errno;
  syscall(SYS_rt_sigprocmask, kInvalidOperation, page, nullptr, sizeof(uint64_t));
  const bool faults = errno == EFAULT;
  errno = kept;
  return page != 0 && !faults;
}

Mirror Mirror::of(char *original, char *copy, size_t size) {
  void *twin = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (twin == MAP_FAILED) __hostrpc_host_fail("the host has no memory left");
  const Mirror made{original, copy, static_cast<char *>(twin), size};
  for (size_t page = 0; page < size; page += kPageBytes) made.reload(page);
  return made;
}

void Mirror::release() const { munmap(twin, size); }

bool Mirror::program_changed(size_t page) const {
  return memcmp(copy + page, twin + page, kPageBytes) != 0;
}

bool Mirror::host_changed(size_t page) const {
  return can_read(original + page) && memcmp(original + page, twin + page, kPageBytes) != 0;
}

// Another thread or process may be writing the bytes in between.
bool Mirror::push(size_t page) const {
  bool is_alone = true;
  for (size_t at = page; at < page + kPageBytes; at += sizeof(Word)) {
    const Word given = word_at(copy, at);
    const Word mask = differing_bytes(given, word_at(twin, at));
    if (mask == 0) continue;
    Word old = word_at(twin, at);
    while (!__atomic_compare_exchange_n(&word_at(original, at), &old, blend(old, given, mask), true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
      continue;
    is_alone &= ((old ^ word_at(twin, at)) & mask) == 0;
    word_at(twin, at) = given;
  }
  return is_alone;
}

void Mirror::pull(size_t page) const {
  for (size_t at = page; at < page + kPageBytes; at += sizeof(Word)) {
    const Word given = __atomic_load_n(&word_at(original, at), __ATOMIC_ACQUIRE);
    const Word mask = differing_bytes(given, word_at(twin, at));
    if (mask == 0) continue;
    // The program's other threads may be writing the bytes in between.
    for (size_t byte = 0; byte < sizeof(Word); ++byte) {
      if ((mask >> 8 * byte & 1) != 0) copy[at + byte] = static_cast<char>(given >> 8 * byte);
    }
    word_at(twin, at) = given;
  }
}

void Mirror::reload(size_t page) const {
  can_read(original + page) ? memcpy(twin + page, original + page, kPageBytes)
                            : memset(twin + page, 0, kPageBytes);
  memcpy(copy + page, twin + page, kPageBytes);
}

}  // namespace hostrpc::program
