// Inside the library a CUDA error is an exception. The entry points turn it into their result.
#pragma once

#include <driver_types.h>

#include <cstdio>
#include <cstring>
#include <exception>
#include <new>

namespace hostrpc::cpu {

struct Failure {
  cudaError_t error;
};

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) throw Failure{error};
}

// Reports a failure that no CUDA error explains.
[[noreturn]] inline void fail_to_start(const char *step, int error_number) {
  std::fprintf(stderr, "hostrpc CPU device: cannot %s: %s\n", step, std::strerror(error_number));
  throw Failure{cudaErrorInitializationError};
}

// A GPU would have done what was asked, so the bare error would mislead.
[[noreturn]] inline void lacks(const char *feature) {
  std::fprintf(stderr, "hostrpc CPU device: %s is not supported\n", feature);
  throw Failure{cudaErrorNotSupported};
}

template <typename Body>
cudaError_t result_of(Body body) noexcept {
  try {
    body();
    return cudaSuccess;
  } catch (const Failure &failure) {
    return failure.error;
  } catch (const std::bad_alloc &) {
    return cudaErrorMemoryAllocation;
  } catch (const std::exception &) {
    return cudaErrorOperatingSystem;
  }
}

}  // namespace hostrpc::cpu
