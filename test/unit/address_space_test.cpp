#include "host-rt/address_space.h"

#include "host-rt/allocation_table.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cerrno>

namespace hostrpc {
namespace {

TEST(HostCanRead, TellsAccessibleMemoryFromReservedToTheByte) {
  constexpr size_t kPage = 4096;
  void *pages = mmap(nullptr, 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_EQ(mprotect(pages, kPage, PROT_READ), 0);
  const auto boundary = reinterpret_cast<uint64_t>(pages) + kPage;
  errno = ENOENT;
  EXPECT_TRUE(host_can_read(boundary - 1));
  EXPECT_FALSE(host_can_read(boundary));
  EXPECT_FALSE(host_can_read(1));
  EXPECT_TRUE(is_reserved(boundary));
  EXPECT_FALSE(is_reserved(0x1234));
  EXPECT_FALSE(is_reserved(0xDEADBEEF'DEADBEEF));
  EXPECT_EQ(errno, ENOENT);
  munmap(pages, 2 * kPage);
}

TEST(AllocationTable, FindsInteriorAndEndPointersAndPrefersTheAllocationThatStartsThere) {
  AllocationTable table;
  table.add({100, 200}, 0);
  table.add({200, 300}, 0);
  EXPECT_EQ(table.find(99), std::nullopt);
  EXPECT_EQ(table.find(199), (Range{100, 200}));
  EXPECT_EQ(table.find(200), (Range{200, 300}));
  EXPECT_EQ(table.find(300), (Range{200, 300}));
  EXPECT_EQ(table.find(301), std::nullopt);
}

TEST(AllocationTable, ALateFreeLeavesTheAddressesNewOwnerAlone) {
  AllocationTable table;
  table.add({100, 200}, 0);
  const uint64_t freed = table.serial_of(100);
  table.add({100, 150}, 0);
  table.remove(100, freed);
  EXPECT_EQ(table.find(100), (Range{100, 150}));
  table.remove(100, table.serial_of(100));
  EXPECT_EQ(table.find(100), std::nullopt);
}

TEST(AllocationTable, ForgetsWhatIsOverlappedOrReset) {
  AllocationTable table;
  table.add({100, 200}, 0);
  table.add({150, 160}, 0);
  table.add({400, 500}, 1);
  EXPECT_EQ(table.find(100), std::nullopt);
  table.remove_all_on(0);
  EXPECT_EQ(table.find(150), std::nullopt);
  EXPECT_EQ(table.find(400), (Range{400, 500}));
}

}  // namespace
}  // namespace hostrpc
