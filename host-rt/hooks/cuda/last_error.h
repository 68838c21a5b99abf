// Apart from cuda_api.h, as these declarations clash with the toolkit's, which a test includes too.
#pragma once

#include "host-rt/hooks/cuda/cuda_api.h"

extern "C" {
int cudaPeekAtLastError();
int cudaGetLastError();
}

namespace hostrpc::hooks {

bool cuda_succeeds(auto call) {
  return succeeds_unseen<cudaPeekAtLastError, cudaGetLastError>(call);
}

}  // namespace hostrpc::hooks
