#include "host-rt/base/address_space.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cerrno>

#include "host-rt/runtime/device_tables.h"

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

TEST(PageRuns, JoinsNeighboursAndKeepsTheLargestWhenFull) {
  const auto runs = page_runs({{0x5000, 0x5001}, {0x1FFF, 0x2001}, {0x3000, 0x4000}});
  ASSERT_EQ(runs.size(), 2);
  for (uint64_t page = 0; page < 7; ++page) {
    EXPECT_EQ(runs[0].holds(page), page >= 1 && page <= 3) << page;
    EXPECT_EQ(runs[1].holds(page), page == 5) << page;
  }
  std::vector<Range> many;
  for (uint64_t i = 0; i <= wire::ReadableRanges::kMost; ++i)
    many.push_back({i << 20, (i << 20) + (i == 7 ? 1 : 0x2000)});
  const auto kept = page_runs(many);
  ASSERT_EQ(kept.size(), wire::ReadableRanges::kMost);
  EXPECT_EQ(kept[7].first(), 8 << 8);
}

}  // namespace
}  // namespace hostrpc
