#include "host-rt/memory/host_results.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>

namespace hostrpc {
namespace {

uint64_t address_of(const void *pointer) { return reinterpret_cast<uint64_t>(pointer); }
const char *text_at(std::optional<uint64_t> copy) {
  return reinterpret_cast<const char *>(copy.value_or(0));
}

class HostResultsTest : public testing::Test {
 protected:
  alignas(128) char memory[1024];
  HostResults results{{address_of(memory), address_of(memory + sizeof memory)}};
};

TEST_F(HostResultsTest, CallersShareACopyUntilItOrTheOriginalChanges) {
  char original[] = "first";
  const auto copy = results.copy_text(address_of(original), false);
  EXPECT_EQ(results.copy_text(address_of(original), false), copy);
  EXPECT_EQ(results.original_of(copy.value_or(0) + 2).value_or(HostResults::Original{}).begin,
            address_of(original));
  original[0] = 'F';
  EXPECT_STREQ(text_at(results.copy_text(address_of(original), false)), "First");
  EXPECT_STREQ(text_at(copy), "first");
  EXPECT_TRUE(results.original_of(copy.value_or(0))) << "the host may change its own";
  ++*reinterpret_cast<char *>(copy.value_or(0));
  EXPECT_FALSE(results.original_of(copy.value_or(0)));
}

TEST_F(HostResultsTest, AValidCopyOutlastsAnyNumberOfLaterOnes) {
  const char lasting[] = "outer entry";
  const auto kept = results.copy_text(address_of(lasting), true);
  char reused[16];
  std::optional<uint64_t> previous;
  for (int i = 0; i < 1000; ++i) {
    std::snprintf(reused, sizeof reused, "%d", i);
    const auto copy = results.copy_text(address_of(reused), true);
    ASSERT_STREQ(text_at(copy), reused);
    if (previous) {
      ASSERT_EQ(text_at(previous), std::to_string(i - 1));
    }
    previous = copy;
  }
  EXPECT_STREQ(text_at(kept), lasting);
}

TEST_F(HostResultsTest, RefusesRatherThanOverwriteAValidCopy) {
  char originals[3][400] = {};
  const auto copy = [&](int i) {
    return results.copy({address_of(originals[i]), address_of(originals[i]) + 400}, false);
  };
  EXPECT_TRUE(copy(0));
  EXPECT_TRUE(copy(1));
  EXPECT_FALSE(copy(2));
  originals[0][0] = 1;
  EXPECT_TRUE(copy(2));
}

TEST_F(HostResultsTest, AKeptCopyFollowsItsOriginalAndNeverGivesWay) {
  char original[100] = "first";
  const auto kept = results.copy_text(address_of(original), false);
  results.keep(kept.value_or(0), "");
  std::strcpy(original, "the second");
  char reused[] = "churn";
  for (int i = 0; i < 1000; ++i) ASSERT_TRUE(results.copy_text(address_of(reused), true));
  results.refresh_kept();
  EXPECT_STREQ(text_at(kept), "the second");
  std::memset(original, 'x', sizeof original - 1);
  EXPECT_FALSE(results.refresh(kept.value_or(0)));
}

TEST_F(HostResultsTest, AChangedCopyOutlastsReusedOnes) {
  char original[] = "first";
  const auto held = results.copy_text(address_of(original), false);
  original[0] = 'F';
  char reused[] = "churn";
  for (int i = 0; i < 1000; ++i) ASSERT_TRUE(results.copy_text(address_of(reused), true));
  EXPECT_TRUE(results.refresh(held.value_or(0)));
  EXPECT_STREQ(text_at(held), "First");
}

struct Link {
  Link *next;
  long value;
};

class OwnedListTest : public HostResultsTest {
 protected:
  Link *copy_of(Link *list) {
    StoredPointer pointer{&members.front(), address_of(list), sizeof(Link)};
    EXPECT_EQ(results.copy_targets(members, {&pointer, 1}, Sharing::kOwned), "");
    return reinterpret_cast<Link *>(pointer.address);
  }

  const ResultMembers &members =
      results.intern({{.name = "next",
                       .extent = Extent::kObject,
                       .size = {{.op = Term::kConstant, .operand = sizeof(Link)}},
                       .layout = {sizeof(Link), 0, 1}}});
};

TEST_F(OwnedListTest, PassingItBackDeliversTheKernelsChanges) {
  Link links[3] = {{&links[1], 0}, {&links[2], 1}, {&links[0], 2}};
  Link *copy = copy_of(links);
  ASSERT_NE(copy, links);
  EXPECT_EQ(copy->next->next->next, copy);
  copy->next = copy->next->next;
  copy->next->value = 20;
  ASSERT_TRUE(results.original_of(address_of(copy)));
  EXPECT_EQ(links[0].next, &links[2]);
  EXPECT_EQ(links[2].value, 20);
}

TEST_F(OwnedListTest, AReleasedListGivesWayThoughItsOriginalIsUnchanged) {
  Link lists[100][2] = {};
  for (Link *list : lists) {
    list->next = list + 1;
    const uint64_t copy = address_of(copy_of(list));
    results.release(copy);
    ASSERT_FALSE(results.original_of(copy));
  }
}

TEST_F(HostResultsTest, StopsAtMemoryThatCannotBeRead) {
  constexpr size_t kPage = 4096;
  auto *pages = static_cast<char *>(
      mmap(nullptr, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + kPage, kPage, PROT_NONE);
  char *entry = std::strcpy(pages + kPage - 5, "last");
  EXPECT_STREQ(text_at(results.copy({address_of(entry), address_of(entry) + 280}, true)), "last");
  munmap(pages, 2 * kPage);
}

}  // namespace
}  // namespace hostrpc
