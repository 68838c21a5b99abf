#include "host-rt/memory/closed_pages.h"

#include <gtest/gtest.h>

namespace hostrpc::closed_pages_test {
namespace {

uint64_t address_of(const ClosedPages::Object &object) {
  return ClosedPages(object, object.begin, "borrower").start();
}

TEST(ClosedPages, AreOpenOnlyWhileLentAndNameTheirBorrower) {
  const ClosedPages::Object object{1, 0x1234, 0x1240, 4096};
  uint64_t start = 0;
  {
    const ClosedPages pages(object, object.begin, "first");
    start = pages.start();
    EXPECT_EQ(start % 4096, 0x234);
    EXPECT_TRUE(host_can_read(start));
    EXPECT_EQ(ClosedPages::borrower_of(start), nullptr);
  }
  EXPECT_FALSE(host_can_read(start));
  EXPECT_EQ(address_of(object), start);
  EXPECT_STREQ(ClosedPages::borrower_of(start), "first");
  EXPECT_EQ(ClosedPages::to_device(start + 12), 0x1240);
  EXPECT_EQ(ClosedPages::to_device(start + 13), std::nullopt);
  EXPECT_NE(address_of({2, 0x1234, 0x1240, 4096}), start);
}

// Empty objects take addresses, but no system call.
TEST(ClosedPages, KeepTheAddressesOfObjectsInUseWhenOthersDisplaceEachOther) {
  const auto on_chip = [](uint64_t owner) { return ClosedPages::Object{owner, 0, 0, 1, true}; };
  const ClosedPages::Object global{0, 0x1000, 0x1004, 1};
  const uint64_t of_global = address_of(global);
  const uint64_t of_used = address_of(on_chip(0));
  const uint64_t of_unused = address_of(on_chip(1));
  for (uint64_t owner = 2; owner < 300'000; ++owner) {
    ASSERT_NE(address_of(on_chip(owner)), of_used);
    if (owner % 100'000 == 0) ASSERT_EQ(address_of(on_chip(0)), of_used);
  }
  EXPECT_EQ(address_of(on_chip(0)), of_used);
  EXPECT_EQ(address_of(global), of_global);
  EXPECT_NE(address_of(on_chip(1)), of_unused) << "the table is bounded";
}

}  // namespace
}  // namespace hostrpc::closed_pages_test
