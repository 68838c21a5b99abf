#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

#include "host-rt/base/settings.h"
#include "test/unit/ring_writer.h"

namespace hostrpc {
namespace {

using testing::ElementsAreArray;

TEST(Ring, IsEmptyAtFirst) { EXPECT_FALSE(Ring().peek()); }

TEST(Ring, KeepsEveryFieldOfAHeader) {
  Ring ring;
  RingWriter(ring).send({.call_no = wire::kMaxCallSites - 1,
                         .image = wire::kMaxImages - 2,
                         .mailbox = wire::kMailboxes - 3,
                         .lanes = 0,
                         .resumes = true},
                        LaneValues(wire::kMaxLanes));
  const wire::Header header = ring.peek().value_or(wire::Header{});
  EXPECT_EQ(header.call_no, wire::kMaxCallSites - 1);
  EXPECT_EQ(header.image, wire::kMaxImages - 2);
  EXPECT_EQ(header.mailbox, wire::kMailboxes - 3);
  EXPECT_EQ(header.lanes, wire::kMaxLanes);
  EXPECT_TRUE(header.resumes);
}

TEST(Wire, KeepsTheWordsThatCarryBytes) {
  const wire::Header waiting = wire::Header::unpack(
      wire::Header{0, 0, wire::kAllMailboxes - 1, 1, false, false, wire::kMostCarriedWords, true}
          .pack());
  EXPECT_EQ(std::tuple(waiting.mailbox, waiting.lanes, waiting.byte_words, waiting.cancelled),
            std::tuple(wire::kAllMailboxes - 1, 1U, wire::kMostCarriedWords, true));
  const uint32_t most = wire::byte_words_for(wire::kMostPostedBytes);
  const wire::Header posted =
      wire::Header::unpack(wire::Header{0, 0, 0, 1, false, true, most}.pack());
  EXPECT_EQ(std::tuple(posted.mailbox, posted.lanes, posted.byte_words, posted.cancelled),
            std::tuple(0U, 1U, most, false));
}

// Nothing orders a message's stores, and each lands on a word of the previous lap.
TEST(Ring, TakesAMessageOnlyWhenItsLastWordArrivesWhateverTheOrderAndTheLap) {
  constexpr uint32_t kShift = 11;
  Ring ring(kShift);
  RingWriter writer(ring);
  std::mt19937_64 random(testing::UnitTest::GetInstance()->random_seed());
  while (writer.position() >> kShift < 300) {
    const uint32_t count = random() % 24;
    LaneValues lanes(1 + random() % wire::kMaxLanes, std::vector<uint64_t>(count));
    for (auto &values : lanes) std::generate(values.begin(), values.end(), std::ref(random));
    auto words = writer.message({}, lanes);
    std::shuffle(words.begin(), words.end(), random);
    for (const RingWriter::Word &word : words) {
      ASSERT_FALSE(ring.peek() && ring.take(lanes.size(), count));
      writer.write(word);
    }
    ASSERT_TRUE(ring.peek() && ring.take(lanes.size(), count));
    for (size_t rank = 0; rank < lanes.size(); ++rank) {
      ASSERT_THAT(lanes[rank], ElementsAreArray(ring.values(rank).data(), count));
    }
    ASSERT_LT(ring.pinned().consumed, writer.position());
    ring.release();
    ASSERT_EQ(ring.pinned().consumed, writer.position());
  }
}

TEST(Wire, AReceiptNamesItsPositionOrALaterOneThatExists) {
  constexpr uint64_t kLap = uint64_t{1} << 31;
  for (const uint64_t position : {uint64_t{0}, kLap - 1, kLap, 5 * kLap + 7}) {
    const uint32_t receipt = wire::receipt_for(position);
    EXPECT_NE(receipt, 0);
    EXPECT_EQ(wire::position_of(receipt, position + 1), position);
    EXPECT_EQ(wire::position_of(receipt, position + kLap), position);
    EXPECT_EQ(wire::position_of(receipt, position + kLap + 1), position + kLap);
  }
}

TEST(Wire, KeepsTheCountsOfABulkMailbox) {
  const wire::Location sent{uint64_t{1} << 56, 9, wire::kBulkStagingBytes, false, false, false};
  const wire::Location got = wire::Location::unpack(sent.pack_base(), sent.pack_details());
  EXPECT_EQ(std::tuple(got.base, got.size, got.staged, got.from_pointer),
            std::tuple(sent.base, sent.size, sent.staged, false));
  const wire::Reply reply = wire::Reply::unpack(
      wire::Reply{1, wire::Step::kReturnBytes, true, 0, wire::kBulkStagingBytes, 1022}.pack(
          wire::reply_tag(0)));
  EXPECT_EQ(std::tuple(reply.count, reply.error_number),
            std::tuple(wire::kBulkStagingBytes, 1022U));
}

TEST(Ring, PinsAtMost16MiBWithTheDefaultRoomForResults) {
  EXPECT_LE(Ring().pinned_bytes() + Settings().result_bytes, 16U << 20);
}

TEST(Ring, AsksForHugePagesThroughout) {
  if (!std::filesystem::exists("/sys/kernel/mm/transparent_hugepage"))
    GTEST_SKIP() << "this kernel has no transparent huge pages";
  const Ring ring;
  const auto begin = reinterpret_cast<uint64_t>(&ring.pinned());
  EXPECT_EQ(begin % (2 << 20), 0U);
  EXPECT_EQ(ring.pinned_bytes() % (2 << 20), 0U);

  std::ostringstream range;
  range << std::hex << begin << '-' << begin + ring.pinned_bytes();
  std::ifstream mappings("/proc/self/smaps");
  std::string line;
  while (std::getline(mappings, line) && !line.starts_with(range.str())) continue;
  while (std::getline(mappings, line) && !line.starts_with("VmFlags:")) continue;
  EXPECT_THAT(line, testing::HasSubstr(" hg"));
}

TEST(Ring, KeepsEveryFieldOfAReply) {
  Ring ring;
  const wire::Reply sent{0xFEDCBA9876543210, wire::Step::kFetchWideText, false,
                         wire::kStagingBytes - wire::kChunkBytes, wire::kStagingBytes};
  ring.reply(7, {&sent, 1});
  const wire::Reply got = RingWriter(ring).reply(7, 0, 0).value_or(wire::Reply{});
  EXPECT_EQ(std::tie(got.value, got.step, got.offset, got.count),
            std::tie(sent.value, sent.step, sent.offset, sent.count));
}

TEST(Ring, ACellThatRepliesSkipNeverPassesForFresh) {
  Ring ring;
  const RingWriter device(ring);
  const wire::Reply replies[2];
  ring.reply(0, replies);
  for (uint32_t number = 1; number < 1U << 17; ++number) {
    ASSERT_FALSE(device.reply(0, 0, number)) << number;
    ASSERT_FALSE(device.reply(0, 1, number)) << number;
    ring.reply(0, {replies, 1});
    ASSERT_TRUE(device.reply(0, 0, number)) << number;
  }
}

TEST(Ring, ClearsTheCellsOfAnOutputWithTheNextReply) {
  Ring ring;
  const RingWriter device(ring);
  const wire::Reply output{.step = wire::Step::kReturnBytes, .offset = 3, .count = 128};
  ring.reply(0, {&output, 1});
  EXPECT_EQ(device.reply(0, 0, 0).value_or(wire::Reply{}).step, wire::Step::kReturnCells);
  EXPECT_TRUE(device.reply(0, wire::OutputCells::kMost, 0));
  const wire::Reply plain;
  ring.reply(0, {&plain, 1});
  for (uint32_t cell = 1; cell < wire::kMaxLanes; ++cell) EXPECT_FALSE(device.reply(0, cell, 0));
}

TEST(Ring, SendsPatchesInCellsIfTheirChangedWordsFit) {
  Ring ring;
  const RingWriter device(ring);
  constexpr uint64_t kAddress = uint64_t{0xABC} << 48 | 0x80;
  auto &patch = *reinterpret_cast<wire::Patch *>(ring.staging(0).data());
  patch.address = kAddress;
  patch.changed[7] = 0x6000;
  patch.bytes[125] = 9;
  std::vector<wire::Reply> replies(32);
  replies[3].count = 1;
  ring.reply(0, replies);
  EXPECT_EQ(device.reply(0, 3, 0).value_or(wire::Reply{}).count, wire::Reply::kChangedWords + 1);
  const auto word = wire::ChangedWord::unpack(ring.pinned().replies[0][32 + 3]);
  EXPECT_EQ(std::tuple(word.address, word.changed, word.bytes),
            std::tuple(kAddress + 124, 6U, 0x900U));

  patch.changed[0] = 1;
  ring.reply(0, replies);
  EXPECT_TRUE(device.reply(0, 3, 1).value_or(wire::Reply{}).needs_staging());
}

TEST(Ring, HalfOfAReplyIsNoReply) {
  const wire::ReplyCell before = wire::Reply{}.pack(wire::reply_tag(4));
  const wire::ReplyCell after = wire::Reply{}.pack(wire::reply_tag(5));
  EXPECT_FALSE(wire::has_reply_tag({after.low, before.high}, wire::reply_tag(5)));
  EXPECT_FALSE(wire::has_reply_tag({before.low, after.high}, wire::reply_tag(5)));
}

TEST(RingDeathTest, RefusesAWordThatIsNoHeader) {
  const Ring ring;
  RingWriter(ring).write({0, 0});
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // The ring is not inherited by a fork.
  EXPECT_EXIT(ring.peek(), testing::ExitedWithCode(1), "no valid header");
}

}  // namespace
}  // namespace hostrpc
