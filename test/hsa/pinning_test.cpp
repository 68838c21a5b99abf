#include <gtest/gtest.h>

#include "host-rt/backends/openmp/device.h"
#include "test/hsa/mock.h"

namespace hostrpc::openmp {
namespace {

char ring[4096];

uint64_t pin_for_amd_gpu() {
  Library library{};
  library.get_uid_from_device = [](int /*device*/) { return "AMDGPU-0"; };
  return make_device(library, 0)->pin(ring, sizeof ring);
}

TEST(OpenMpRing, IsFineGrainedOnAnAmdGpu) {
  EXPECT_EQ(pin_for_amd_gpu(), reinterpret_cast<uint64_t>(ring) + HsaMock::kDistanceOnGpu);
  EXPECT_EQ(hsa_mock.locked_bytes, sizeof ring);
  EXPECT_TRUE(hsa_mock.is_fine_grained);
}

TEST(OpenMpRingDeathTest, IsNeverCoarseGrained) {
  EXPECT_EXIT((hsa_mock.cpu_has_fine_grained_pool = false, pin_for_amd_gpu()),
              testing::ExitedWithCode(1), "no fine-grained host memory");
}

}  // namespace
}  // namespace hostrpc::openmp
