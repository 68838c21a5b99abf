#include "host-rt/copy/arrived_bytes.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace hostrpc {
namespace {

constexpr uint64_t kAddresses = 1 << 14;
constexpr uint64_t kMostBytes = 24;

// Each address's byte, if it has come.
using Model = std::vector<std::optional<uint8_t>>;

void expect_same(const ArrivedBytes &arrived, const Model &model, Range range) {
  std::vector<uint8_t> expected(range.size());
  uint64_t next = range.begin;
  for (; next < range.end && model[next]; ++next)
    expected[next - range.begin] = model[next].value_or(0);
  std::vector<uint8_t> bytes(range.size());
  arrived.read(range, bytes.data());
  EXPECT_EQ(bytes, expected);
  EXPECT_EQ(arrived.missing(range),
            next < range.end ? std::optional(Range{next, range.end}) : std::nullopt);
}

// The parameter is the longest step between two accesses. Short ones stay near the last search.
class ArrivedBytesWalk : public testing::TestWithParam<uint64_t> {};

TEST_P(ArrivedBytesWalk, KeepsTheFirstValueOfEachByte) {
  std::mt19937_64 random(GetParam());
  Arena arena;
  ArrivedBytes arrived(arena);
  Model model(kAddresses + kMostBytes);
  uint64_t address = 0;
  const auto next_range = [&] {
    address = (address + random() % (2 * GetParam() + 1) - GetParam()) % kAddresses;
    return Range{address, address + random() % kMostBytes};
  };
  for (int step = 1; step <= 2000 && !HasFailure(); ++step) {
    const Range range = next_range();
    const auto value = static_cast<uint8_t>(step);
    arrived.add(range.begin, std::vector(range.size(), value));
    for (uint64_t at = range.begin; at < range.end; ++at) model[at] = model[at].value_or(value);
    expect_same(arrived, model, next_range());
  }
  EXPECT_EQ(arrived.size(), model.size() - std::ranges::count(model, std::optional<uint8_t>()));
}

INSTANTIATE_TEST_SUITE_P(Steps, ArrivedBytesWalk, testing::Values(16, 100, kAddresses));

}  // namespace
}  // namespace hostrpc
