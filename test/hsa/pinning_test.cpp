#include <gtest/gtest.h>

#include "host-rt/backends/openmp/device.h"
#include "test/hsa/stand_in.h"

namespace hostrpc::openmp {
namespace {

char ring[4096];

uint64_t pin_for_amd_gpu() {
  Library library{};
  library.get_uid_from_device = [](int /*device*/) { return "AMDGPU-0"; };
  return make_device(library, 0)->pin(ring, sizeof ring);
}

TEST(OpenMpRing, IsFineGrainedOnAnAmdGpu) {
  EXPECT_EQ(pin_for_amd_gpu(), reinterpret_cast<uint64_t>(ring) + HsaStandIn::kDistanceOnGpu);
  EXPECT_EQ(hsa_stand_in.locked_bytes, sizeof ring);
  EXPECT_TRUE(hsa_stand_in.is_fine_grained);
}

TEST(OpenMpRingDeathTest, IsNeverCoarseGrained) {
  EXPECT_EXIT((hsa_stand_in.cpu_has_fine_grained_pool = false, pin_for_amd_gpu()),
              testing::ExitedWithCode(1), "no fine-grained host memory");
}

}  // namespace
}  // namespace hostrpc::openmp
