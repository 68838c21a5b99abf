#include "host-rt/base/address_space.h"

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

}  // namespace
}  // namespace hostrpc
