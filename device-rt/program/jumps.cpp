// setjmp and longjmp. A jump only notes its buffer and returns. The link has each caller return
// too, up to the one that filled that buffer.
#include <setjmp.h>
#include <signal.h>

#include "device-rt/program/library.h"

namespace {

struct Buffer {
  hostrpc::program::JumpTarget target;  // The link fills it in.
  uint32_t lock_depth;
  bool has_mask;
  sigset_t mask;
};
static_assert(sizeof(Buffer) <= sizeof(jmp_buf));

}  // namespace

extern "C" {

constinit thread_local hostrpc::program::JumpTarget *__hostrpc_jump;

int HOSTRPC_C(_setjmp)(Buffer *buffer) {
  buffer->lock_depth = __hostrpc_team_lock_depth();
  buffer->has_mask = false;
  return 0;
}

int HOSTRPC_C(__sigsetjmp)(Buffer *buffer, int saves_mask) {
  buffer->lock_depth = __hostrpc_team_lock_depth();
  buffer->has_mask = saves_mask != 0;
  if (buffer->has_mask) __hostrpc_host_get_mask(&buffer->mask);
  return 0;
}

int HOSTRPC_C(sigsetjmp)(Buffer *buffer, int saves_mask) {
  return HOSTRPC_C(__sigsetjmp)(buffer, saves_mask);
}

// setjmp.h makes setjmp a macro for _setjmp. The function of that name saves the mask.
int HOSTRPC_C(setjmp)(Buffer *buffer) { return HOSTRPC_C(__sigsetjmp)(buffer, 1); }

void HOSTRPC_C(longjmp)(Buffer *buffer, int value) {
  buffer->target.value = value != 0 ? value : 1;
  __hostrpc_jump = &buffer->target;
}

void HOSTRPC_C(_longjmp)(Buffer *buffer, int value) { HOSTRPC_C(longjmp)(buffer, value); }
void HOSTRPC_C(siglongjmp)(Buffer *buffer, int value) { HOSTRPC_C(longjmp)(buffer, value); }

// The link calls these where a jump arrives, and where no caller is left.
void __hostrpc_end_jump() {
  const auto *buffer = reinterpret_cast<const Buffer *>(__hostrpc_jump);
  __hostrpc_jump = nullptr;
  while (__hostrpc_team_lock_depth() > buffer->lock_depth) __hostrpc_team_unlock();
  if (buffer->has_mask) __hostrpc_host_set_mask(&buffer->mask);
}

[[noreturn]] void __hostrpc_lose_jump() {
  __hostrpc_jump = nullptr;
  hostrpc::program::fail(
      "longjmp found no setjmp for its buffer: that function has returned, or ran on another "
      "thread or outside the parallel region");
}
}
