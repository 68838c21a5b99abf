// Counts the bytes that cross for each kind of contract, with a buffer standing in for the device.
#include <gtest/gtest.h>
#include <hostrpc/abi.h>

#include <cstring>
#include <functional>

#include "host-rt/call/formula.h"
#include "host-rt/call/lane_call.h"

namespace hostrpc::transfer_test {
namespace {

constexpr uint64_t kBase = 0x7000'0003;
constexpr Term kTerms[] = {{.op = Term::kArgument, .bytes = 4, .is_signed = true, .operand = 1},
                           {.op = Term::kResult, .is_signed = true}};
constexpr Formula kSize{0, 1};
constexpr Formula kResult{1, 1};

using Function = std::function<int64_t(char *)>;

void call_third_argument(int32_t /*call_no*/, void *desc) {
  const auto &function = *reinterpret_cast<const Function *>(__kmpc_host_rpc_get_arg(desc, 2));
  __kmpc_host_rpc_set_ret_val(desc,
                              function(reinterpret_cast<char *>(__kmpc_host_rpc_get_arg(desc, 0))));
}

struct Traffic {
  uint64_t fetched = 0;
  uint64_t returned = 0;
  bool operator==(const Traffic &) const = default;
};

class Transfer : public testing::Test {
 protected:
  Traffic call(const Contract &contract, int size, const Function &function) {
    const CallArgument arguments[] = {{.contract = contract, .passing = Passing::kLocated}, {}, {}};
    const CallSite site{"f", "", arguments, {.num_arguments = 3, .num_located = 1}};
    const Image image{kImageVersion, 1,       &site,   nullptr, call_third_argument, "",
                      nullptr,       nullptr, nullptr, kTerms};
    const BoundImage bound(image, {}, false);
    const wire::Location location{kBase, device.size(), 0, false, true, false};
    const uint64_t values[] = {kBase, static_cast<uint64_t>(size),
                               reinterpret_cast<uint64_t>(&function), location.base,
                               location.pack_details()};
    LaneCall lane(bound, 0, values, {});
    Traffic traffic;
    while (const auto fetch = lane.measure()) traffic.fetched += serve(lane, *fetch);
    while (const auto fetch = lane.fill()) traffic.fetched += serve(lane, *fetch);
    lane.run();
    while (lane.has_patches()) {
      for (const uint16_t changed : lane.take_patch().changed)
        traffic.returned += __builtin_popcount(changed);
    }
    return traffic;
  }

  uint64_t serve(LaneCall &lane, const Fetch &fetch) const {
    const char *from = &device[fetch.range.begin - kBase];
    uint64_t size = fetch.range.size();
    if (fetch.step == wire::Step::kFetchText) size = std::min(size, std::strlen(from) + 1);
    lane.receive(fetch.range.begin, {reinterpret_cast<const uint8_t *>(from), size});
    return size;
  }

  static Function writes(size_t count, int64_t result) {
    return [=](char *bytes) { return std::memset(bytes, 0, count), result; };
  }

  std::string device = std::string(100'000, ';');
};

TEST_F(Transfer, WithoutAContractTheObjectGoesAndTheChangesReturn) {
  EXPECT_EQ(call({}, 0, writes(3, 0)), (Traffic{device.size(), 3}));
}

TEST_F(Transfer, ASizeLimitsWhatIsFetched) {
  EXPECT_EQ(
      call({.extent = Extent::kBytes, .access = Access::kRead, .size = kSize}, 77, writes(0, 0)),
      (Traffic{77, 0}));
  EXPECT_EQ(call({.extent = Extent::kBytes, .size = kSize}, 77, writes(5, 0)), (Traffic{77, 5}));
  EXPECT_EQ(call({.extent = Extent::kBytes, .size = kSize}, -1, writes(0, 0)), (Traffic{0, 0}));
}

TEST_F(Transfer, AnOutputIsNotFetched) {
  const Contract counted{
      .extent = Extent::kBytes, .access = Access::kWrite, .size = kSize, .written = kResult};
  EXPECT_EQ(call(counted, 90'000, writes(20, 12)), (Traffic{0, 12}));
  EXPECT_EQ(call(counted, 90'000, writes(0, -1)), (Traffic{0, 0}));
  EXPECT_EQ(call(counted, 8, writes(8, 99)), (Traffic{0, 8}));
}

TEST_F(Transfer, AnOutputThatMayBeLeftInPartIsCopiedBothWays) {
  const Contract filled{.extent = Extent::kBytes, .access = Access::kWrite, .size = kSize};
  EXPECT_EQ(call(filled, 1000, writes(1000, 0)), (Traffic{1000, 1000}));
  EXPECT_EQ(call(filled, 1000, writes(0, 0)), (Traffic{1000, 0}));
  EXPECT_EQ(call(filled, 256, writes(1, 0)), (Traffic{256, 1}));
  EXPECT_EQ(call({.extent = Extent::kText, .access = Access::kWrite}, 0, writes(1, 0)),
            (Traffic{0, 1}));
}

TEST_F(Transfer, TextGoesOnlyAsFarAsItIsRead) {
  device[5000] = 0;
  EXPECT_EQ(call({.extent = Extent::kText, .access = Access::kRead}, 0, writes(0, 0)).fetched,
            5001);
  EXPECT_EQ(call({.extent = Extent::kText, .access = Access::kRead, .size = kSize}, 9, writes(0, 0))
                .fetched,
            9);
  device.replace(0, 7, "  -1.5e");
  EXPECT_EQ(call({.extent = Extent::kNumber, .access = Access::kRead}, 0, writes(0, 0)).fetched,
            kLikelyNumberBytes);
}

TEST(Formula, IsExactWhereCWouldWrap) {
  const auto of = [](std::vector<Term> terms, uint64_t value) {
    Image image{};
    image.terms = terms.data();
    return evaluate(image, {0, static_cast<uint32_t>(terms.size())},
                    [=](const Term &) { return value; });
  };
  const Term size{Term::kArgument};
  EXPECT_EQ(of({size, size, {Term::kMultiply}, size, {Term::kMultiply}}, uint64_t{1} << 63),
            UINT64_MAX);
  EXPECT_EQ(of({size, size, {Term::kMultiply}, size, {Term::kDivide}}, uint64_t{1} << 40),
            uint64_t{1} << 40);
  EXPECT_EQ(of({size, size, {Term::kDivide}}, 0), UINT64_MAX);
  // Integers arrive sign-extended, whatever their type.
  EXPECT_EQ(of({{.op = Term::kArgument, .bytes = 1}}, UINT64_MAX), 255);
  EXPECT_EQ(of({{.op = Term::kArgument, .bytes = 1, .is_signed = true}}, UINT64_MAX), 0);
}

}  // namespace
}  // namespace hostrpc::transfer_test
