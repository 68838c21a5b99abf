// A libhsa-runtime64 with a GPU and a CPU, each with a coarse-grained and a fine-grained pool.
#pragma once

#include <cstddef>
#include <cstdint>

struct HsaMock {
  static constexpr uint64_t kDistanceOnGpu = uint64_t{1} << 40;

  bool cpu_has_fine_grained_pool = true;
  // Of the last lock.
  size_t locked_bytes = 0;
  bool is_fine_grained = false;
};

extern HsaMock hsa_mock;
