#include <hostrpc/leaving.h>
#include <stdlib.h>

extern "C" {

// Null in a self-contained object, unless its link wraps the call too.
[[gnu::weak]] void __real_exit(int status);

void __wrap_exit(int status) {
  __hostrpc_before_exit(status);
  (__real_exit != nullptr ? __real_exit : exit)(status);
}
}
