// The CPU device has glibc's math, which would hide a mistake here.
#include "device-rt/program/exact_powers.h"

#include <gtest/gtest.h>

#include <cmath>

namespace hostrpc::program {
namespace {

TEST(ExactPowers, AreGlibcsOrNone) {
  int exact = 0;
  for (const double x : {-3., -0.5, -0., 0.1, 1., 1.5, 2., 7., 10., 1e200, HUGE_VAL}) {
    for (int twice = -2200; twice <= 2200; ++twice) {
      const double result = exact_pow(x, twice / 2.);
      if (std::isnan(result)) continue;
      ASSERT_EQ(result, std::pow(x, twice / 2.)) << x << " to " << twice / 2.;
      ++exact;
    }
  }
  EXPECT_GT(exact, 5000);
  EXPECT_EQ(exact_pow(10., 22.), 1e22);
  EXPECT_EQ(exact_pow(3.F, 15.F), 14348907.F);
  EXPECT_TRUE(std::isnan(exact_pow(3.F, 16.F)));
}

TEST(ExactPowers, MendALogarithmOnlyOfAPower) {
  const double nearly_three = std::nextafter(3., 0.);
  EXPECT_EQ(logarithm(2., 8., nearly_three), 3);
  EXPECT_EQ(logarithm(10., 1000., nearly_three), 3);
  EXPECT_EQ(logarithm(2., 0.125, -nearly_three), -3);
  EXPECT_EQ(logarithm(2., std::nextafter(8., 0.), nearly_three), nearly_three);
  EXPECT_EQ(logarithm(2., 0., -HUGE_VAL), -HUGE_VAL);
}

}  // namespace
}  // namespace hostrpc::program
