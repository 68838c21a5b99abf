#include "host-rt/copy/write_log.h"

#include <gtest/gtest.h>

namespace hostrpc::write_log_test {
namespace {

constexpr uint64_t kAddress = 0x1000;
constexpr OwnedRange kPair{0, {kAddress, kAddress + 2}};

class Writes : public testing::Test {
 protected:
  WriteLog::Handle write_byte(uint32_t mailbox, uint32_t index, uint8_t value, uint64_t owner = 0) {
    wire::Patch patch{};
    patch.address = kAddress;
    patch.changed[0] = 1U << index;
    patch.bytes[index] = value;
    WriteLog::Handle write = WriteLog::make_write({owner, {}}, {patch});
    log.record(write, mailbox);
    return write;
  }

  WriteLog::Handle blocker_of(const WriteLog::Handle &write) {
    return log.clear_to_leave({&write, 1});
  }

  void complete(const WriteLog::Handle &write, uint32_t mailbox, uint64_t position) {
    ASSERT_EQ(blocker_of(write), nullptr);
    log.deliver({&write, 1}, mailbox);
    ASSERT_TRUE(log.confirm(mailbox, position));
  }

  // What a function would see of two bytes that were read as 9 and 9.
  std::array<uint8_t, 2> seen(uint64_t stamp) {
    std::array<uint8_t, 2> bytes{9, 9};
    missed = log.catch_up(kPair, stamp, bytes.data(), false);
    return bytes;
  }

  WriteLog log{false};
  WriteLog::Missed missed;
};

using Bytes = std::array<uint8_t, 2>;

TEST_F(Writes, AreLaidOverACopyUnlessConfirmedBeforeItsStamp) {
  const WriteLog::Handle first = write_byte(1, 0, 1);
  write_byte(2, 1, 2, /*owner=*/5);
  EXPECT_EQ(seen(100), (Bytes{1, 9}));
  complete(first, 1, 100);
  EXPECT_EQ(seen(100), (Bytes{1, 9}));
  EXPECT_EQ(seen(101), (Bytes{9, 9})) << "a kernel may have stored the 9 since";
  EXPECT_FALSE(missed.is_stale);
}

TEST_F(Writes, LeaveInOrderOnlyWhereTheyShareAByte) {
  const WriteLog::Handle first = write_byte(1, 0, 1);
  const WriteLog::Handle beside = write_byte(2, 1, 2);
  const WriteLog::Handle second = write_byte(3, 0, 3);
  EXPECT_EQ(seen(0), (Bytes{3, 2}));
  EXPECT_EQ(blocker_of(beside), nullptr);
  EXPECT_EQ(blocker_of(second), first);
  complete(first, 1, 10);
  EXPECT_EQ(blocker_of(second), nullptr);
}

TEST_F(Writes, OfOneGroupReplaceEachOtherUnlessAnotherComesBetween) {
  const WriteLog::Handle replaced = write_byte(1, 0, 1);
  const WriteLog::Handle kept = write_byte(1, 0, 2);
  const WriteLog::Handle between = write_byte(2, 0, 3);
  const WriteLog::Handle last = write_byte(1, 0, 4);
  EXPECT_TRUE(replaced->patches().empty());
  EXPECT_EQ(blocker_of(kept), nullptr);
  EXPECT_EQ(blocker_of(between), kept);
  EXPECT_EQ(blocker_of(last), between);
}

TEST_F(Writes, WhoseBytesAreNotKeptMakeACopyStale) {
  const WriteLog::Handle output = WriteLog::make_write(kPair);
  log.record(output, 1);
  seen(0);
  EXPECT_TRUE(missed.is_stale);
  EXPECT_EQ(missed.awaited, output);
  complete(output, 1, 10);
  seen(log.next_stamp());
  EXPECT_FALSE(missed.is_stale);
}

TEST_F(Writes, MakeAMeasuredCopyStale) {
  write_byte(1, 0, 1);
  Bytes bytes{};
  EXPECT_TRUE(log.catch_up(kPair, 0, bytes.data(), true).is_stale);
}

TEST_F(Writes, AreForgottenOnlyAtTheCostOfAFetch) {
  complete(write_byte(1, 0, 1), 1, 10);
  {
    const WriteLog::Pin pin(log, 5);
    complete(write_byte(1, 1, 2), 1, 100'000);
    EXPECT_EQ(seen(5), (Bytes{1, 2}));
    EXPECT_FALSE(missed.is_stale);
  }
  complete(write_byte(1, 1, 3), 1, 200'000);
  seen(5);
  EXPECT_TRUE(missed.is_stale);
  EXPECT_FALSE(log.is_quiet({0, {0, 1}}, 5));
}

}  // namespace
}  // namespace hostrpc::write_log_test
