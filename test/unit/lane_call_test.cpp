// Objects that touch, which the CPU device's allocator does not produce but a GPU's does.
#include "host-rt/call/lane_call.h"

#include <gtest/gtest.h>
#include <hostrpc/abi.h>
#include <sys/mman.h>

#include "host-rt/memory/allocation_table.h"

namespace hostrpc::lane_call_test {
namespace {

constexpr uint64_t kPage = 4096;

void subtract(int32_t /*call_no*/, void *desc) {
  __kmpc_host_rpc_set_ret_val(desc,
                              __kmpc_host_rpc_get_arg(desc, 1) - __kmpc_host_rpc_get_arg(desc, 0));
}

constexpr CallArgument kUnknown{.contract = {}, .passing = Passing::kLocated};
constexpr CallArgument kHundredBytes{.contract = {.extent = Extent::kBytes, .size = {0, 1}},
                                     .passing = Passing::kLocated};
constexpr CallArgument kRange[] = {kUnknown, kUnknown};
constexpr CallArgument kSized[] = {kHundredBytes, kHundredBytes};
constexpr CallShape kShape{.num_arguments = 2, .num_located = 2};
constexpr CallSite kSites[] = {{"range", "", kRange, kShape}, {"sized", "", kSized, kShape}};
constexpr ConstantBytes kLiteral{"literal", 8};
constexpr Term kHundred{.op = Term::kConstant, .operand = 100};
constexpr Image kImage{kImageVersion, 2,       kSites,  &kLiteral, subtract, "",
                       nullptr,       nullptr, nullptr, &kHundred};

class Neighbours : public testing::Test {
 protected:
  ~Neighbours() override {
    AllocationTable::instance().remove_all_on(0);
    munmap(pages, 2 * kPage);
  }

  static void allocate(uint64_t page, int access) {
    mprotect(reinterpret_cast<void *>(page), kPage, access);
    AllocationTable::instance().add({page, page + kPage}, 0);
  }

  // Returns the distance between the two pointers as the host function sees it.
  uint64_t distance(uint32_t site, uint64_t from, uint64_t to,
                    std::vector<wire::GlobalObject> globals = {}) {
    const BoundImage bound(kImage, std::move(globals), false);
    const uint64_t values[] = {from, to, 0, 0, 0, 0};
    LaneCall call(bound, site, values, {});
    EXPECT_FALSE(call.measure());
    copied = call.bytes_to_copy();
    while (const auto fetch = call.fill())
      call.receive(fetch->range.begin, std::vector<uint8_t>(fetch->range.size()));
    call.run();
    return call.outcome().value;
  }

  void *pages = mmap(nullptr, 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  uint64_t first = reinterpret_cast<uint64_t>(pages);
  uint64_t second = first + kPage;
  uint64_t copied = 0;
};

TEST_F(Neighbours, ARangeKeepsItsLengthWhateverAllocationFollowsIt) {
  for (const int first_access : {PROT_NONE, PROT_READ}) {
    for (const int second_access : {PROT_NONE, PROT_READ}) {
      allocate(first, first_access);
      allocate(second, second_access);
      EXPECT_EQ(distance(0, first, second), kPage) << first_access << second_access;
    }
  }
  EXPECT_EQ(copied, 0) << "pinned memory is used in place";
}

TEST_F(Neighbours, ARangeKeepsItsLengthBeforeALiteral) {
  EXPECT_EQ(distance(0, first, second, {{first, kPage, wire::kNoConstant, 0}, {second, 8, 0, 1}}),
            kPage);
}

TEST_F(Neighbours, AnUnknownAllocationDoesNotTakeTheBoundsOfTheOneBeforeIt) {
  allocate(first, PROT_NONE);
  EXPECT_EQ(distance(1, second, second), 0);
  EXPECT_EQ(copied, 100);
}

}  // namespace
}  // namespace hostrpc::lane_call_test
