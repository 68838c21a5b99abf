// Round trips to a function with no contract, which reads one element of an array in device memory.
//
// That element holds the chain's value, so a stale copy breaks the chain.
#pragma once

#include <cstdint>

#include "bench/chain.cuh"

namespace hostrpc::bench {

int64_t next_of_element(const int64_t *values, size_t index) { return next(values[index]); }

struct ElementCall {
  int64_t *values;
  size_t index;

  __device__ int64_t operator()(int64_t request) const {
    values[index] = request;
    return next_of_element(values, index);
  }
};

Measurement time_element(const Method &method, size_t array_bytes) {
  const size_t count = array_bytes / sizeof(int64_t);
  const DeviceArray<int64_t> values(count);
  return time_chain(method, ElementCall{values.get(), count / 2}, use_service_thread);
}

}  // namespace hostrpc::bench
