// The program must not see an error from a runtime call that it did not make.
#pragma once

#include "host-rt/hooks/cuda_api.h"

extern "C" {
int cudaPeekAtLastError();
int cudaGetLastError();
}

namespace hostrpc::hooks {

template <typename Call>
bool succeeds_unseen(Call call) {
  const bool had_error = cudaPeekAtLastError() != kSuccess;
  if (call() == kSuccess) return true;
  if (!had_error) cudaGetLastError();
  return false;
}

}  // namespace hostrpc::hooks
