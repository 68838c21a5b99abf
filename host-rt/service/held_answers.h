// Where no hook sees the program's synchronisations, a kernel must not be able to end before what
// it printed is flushed. So while such output is in the buffer, the service thread holds back what
// would let a device thread go on, and one write then serves all the calls of that time.
#pragma once

#include <hostrpc/wire.h>

#include <span>

#include "host-rt/base/kernel_output.h"

namespace hostrpc {

class Ring;

enum class Flushing : uint8_t {
  kByHooks,
  kInBatches,
  kAtOnce,  // With several service threads, none of which knows what the others hold.
};

// Each returns false if the answer is to be given now.
bool hold_position(Flushing flushing, uint64_t &consumed, uint64_t position);
bool hold_replies(Flushing flushing, Ring &ring, uint32_t mailbox,
                  std::span<const wire::Reply> replies);

void give_answers_if_due(bool is_busy);

// Comes after each round of polls. Returns whether the thread has, or had, work.
inline bool tend_held_answers(bool has_worked) {
  if (give_held_answers == nullptr) return has_worked;
  give_answers_if_due(has_worked);
  return true;
}

inline void give_any_held_answers() {
  if (give_held_answers != nullptr) give_held_answers();
}

}  // namespace hostrpc
