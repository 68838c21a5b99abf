#include "host-rt/base/kernel_output.h"

#include "host-rt/base/address_space.h"
#include "host-rt/base/flush.h"

namespace hostrpc {

// The count follows the flush, so that no other thread takes the output for written before it is.
void flush_kernel_output() {
  const uint64_t printed = num_printing_calls;
  uint64_t flushed = num_flushed_calls;
  if (flushed >= printed) return;
  const KeptErrno kept;
  flush_stream(stdout);
  while (flushed < printed && !num_flushed_calls.compare_exchange_weak(flushed, printed)) continue;
}

}  // namespace hostrpc
