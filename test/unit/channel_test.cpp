#include "host-rt/service/channel.h"

#include <gmock/gmock.h>
#include <hostrpc/abi.h>
#include <hostrpc/detail/host_symbols.h>

#include <string>

#include "test/unit/ring_writer.h"

namespace hostrpc::channel_test {
namespace {

enum Site : uint8_t { kLength, kCapitalise, kAddToErrno, kTwoTexts, kNumSites };

std::vector<int64_t> served;  // Each call's first argument.

void invoke_wrapper(int32_t call_no, void *desc) {
  auto *text = reinterpret_cast<char *>(__kmpc_host_rpc_get_arg(desc, 0));
  served.push_back(__kmpc_host_rpc_get_arg(desc, 0));
  if (call_no == kAddToErrno) {
    errno += static_cast<int>(__kmpc_host_rpc_get_arg(desc, 0));
  } else if (call_no == kCapitalise) {
    text[0] = 'H';
    __kmpc_host_rpc_set_ret_val(desc, reinterpret_cast<int64_t>(text + 1));
  } else if (call_no == kTwoTexts) {
    const auto *other = reinterpret_cast<char *>(__kmpc_host_rpc_get_arg(desc, 1));
    __kmpc_host_rpc_set_ret_val(desc,
                                static_cast<int64_t>(10 * std::strlen(text) + std::strlen(other)));
  } else {
    __kmpc_host_rpc_set_ret_val(
        desc, static_cast<int64_t>(std::strlen(text)) + __kmpc_host_rpc_get_arg(desc, 1));
  }
}

constexpr ConstantBytes kConstants[] = {{"constant", 9}};
constexpr CallArgument kLengthArguments[] = {
    {.contract = {}, .offset = 3, .passing = Passing::kConstant}, {}};
constexpr CallArgument kBuffer{.contract = {}, .passing = Passing::kLocated};
constexpr CallArgument kTwoValues[2] = {};
constexpr CallArgument kText{.contract = {Extent::kText, Access::kRead},
                             .passing = Passing::kLocated};
constexpr CallArgument kTexts[] = {kText, kText};
constexpr CallSite kSites[] = {
    {"length", "a.cu:1:1", kLengthArguments, {.num_arguments = 2, .direct = true}},
    {"capitalise",
     "a.cu:2:1",
     &kBuffer,
     {.num_arguments = 1, .num_located = 1, .result = Result::kPointer}},
    {"add", "a.cu:3:1", kTwoValues, {.num_arguments = 2, .direct = true, .carries_errno = true}},
    {"texts", "a.cu:4:1", kTexts, {.num_arguments = 2, .num_located = 2}}};
constexpr Image kImage{kImageVersion, kNumSites, kSites, kConstants, invoke_wrapper, "",
                       nullptr,       nullptr,   nullptr};

constexpr uint64_t kDeviceAddress = 0x7000'0003;

class ChannelTest : public testing::Test {
 protected:
  ChannelTest() {
    channel.add_image(0, {kImage, {}, false});
    served.clear();
  }

  void call(uint32_t site, uint32_t mailbox, const LaneValues &lanes) {
    device.send({site, 0, mailbox, 0, false}, lanes);
    EXPECT_TRUE(channel.poll());
  }

  void call_on_object(uint32_t mailbox, uint64_t size, uint32_t staged) {
    const wire::Location location{kDeviceAddress, size, staged, false, true, false};
    call(kCapitalise, mailbox, {{kDeviceAddress, location.base, location.pack_details()}});
  }

  void resume(uint32_t mailbox, uint64_t staged) {
    device.send({kCapitalise, 0, mailbox, 0, true}, {{staged}});
    EXPECT_TRUE(channel.poll());
  }

  wire::Reply reply(uint32_t mailbox, uint32_t number, uint32_t rank = 0) const {
    const auto found = device.reply(mailbox, rank, number);
    EXPECT_TRUE(found);
    return found.value_or(wire::Reply{});
  }

  uint8_t *staging(uint32_t mailbox) const { return channel.ring().pinned().staging[mailbox]; }

  Channel channel;
  RingWriter device{channel.ring()};
};

TEST_F(ChannelTest, AnswersEachLaneAndTakesConstantsFromTheHostImage) {
  EXPECT_FALSE(channel.poll());
  call(kLength, 9, {{kDeviceAddress, 10}, {kDeviceAddress, 20}});
  EXPECT_EQ(reply(9, 0, 0).value, 15);
  EXPECT_EQ(reply(9, 0, 1).value, 25);
}

TEST_F(ChannelTest, ABufferSentAheadTakesOneRoundTripAndOnlyChangesComeBack) {
  std::memcpy(staging(0) + 3, "hello", 6);
  call_on_object(0, 6, 6);
  const wire::Reply answer = reply(0, 0);
  EXPECT_EQ(answer.step, wire::Step::kReturnCells);
  EXPECT_EQ(answer.value, kDeviceAddress + 1);
  ASSERT_EQ(answer.count, wire::Reply::kChangedWords + 1);
  const auto word = wire::ChangedWord::unpack(channel.ring().pinned().replies[0][1]);
  EXPECT_EQ(word.address, kDeviceAddress - 3);
  EXPECT_EQ(word.changed, 1 << 3);
  EXPECT_EQ(word.bytes >> 24, 'H');
}

TEST(BoundImage, SettlesEachSitesPathWhenItIsBound) {
  const BoundImage bound(kImage, {}, false);
  EXPECT_EQ(bound.site(kLength).path, BoundSite::Path::kValues);
  EXPECT_EQ(bound.site(kCapitalise).path, BoundSite::Path::kGeneral);
  EXPECT_EQ(bound.site(kTwoTexts).path, BoundSite::Path::kBuffers);
}

// The fast path takes the first lane, and gives up halfway through the second.
TEST_F(ChannelTest, ALaneThatLacksBytesTakesItsWholeGroupToTheGeneralPath) {
  const auto host = reinterpret_cast<uint64_t>("host");
  const wire::Location staged{kDeviceAddress, 8, 3, true, true, false};
  const wire::Location unsent{kDeviceAddress, 8, 0, true, true, false};
  std::memcpy(staging(0) + 3, "ab", 3);
  call(kTwoTexts, 0,
       {{host, kDeviceAddress, 0, 0, staged.base, staged.pack_details()},
        {kDeviceAddress, host, unsent.base, unsent.pack_details(), 0, 0}});
  const wire::Reply request = reply(0, 0, 1);
  ASSERT_EQ(request.step, wire::Step::kFetchText);
  std::memcpy(staging(0) + request.offset + 3, "abc", 4);
  device.send({kTwoTexts, 0, 0, 0, true}, {{0}, {4}});
  EXPECT_TRUE(channel.poll());
  EXPECT_EQ(reply(0, 1, 0).value, 42);
  EXPECT_EQ(reply(0, 1, 1).value, 34);
}

TEST_F(ChannelTest, EachLaneGetsItsOwnErrnoOfAnySize) {
  call(kAddToErrno, 4, {{2, 1020}, {3, 1020}, {0, uint64_t{0} - 5}});
  EXPECT_EQ(reply(4, 0, 0).error_number, 1022);
  const uint64_t *large = channel.ring().pinned().large_errnos[4];
  for (const auto &[rank, expected] : {std::pair(1, 1023), std::pair(2, -5)}) {
    EXPECT_EQ(reply(4, 0, rank).error_number, wire::kLargeErrno);
    EXPECT_EQ(large[rank], wire::reply_tag(0) | static_cast<uint32_t>(expected));
  }
  call(kLength, 4, {{0, 0}});
  EXPECT_EQ(large[2], 0);
}

constexpr wire::Header kPostedAdd{kAddToErrno, 0, 0, 0, false, true};

TEST_F(ChannelTest, ALanesNextCallGetsTheErrnoThatItsPostedOnesLeft) {
  device.send(kPostedAdd, {{0, 7}, {30, 7}});
  const uint64_t second = device.position();
  device.send(kPostedAdd, {{1, wire::ErrnoValue{7, wire::receipt_for(1)}.pack()}});
  EXPECT_TRUE(channel.poll() && channel.poll());
  EXPECT_FALSE(device.reply(0, 0, 0));
  EXPECT_EQ(channel.ring().pinned().consumed, device.position());

  call(kAddToErrno, 0,
       {{0, wire::ErrnoValue{7, wire::receipt_for(0)}.pack()},
        {0, wire::ErrnoValue{7, wire::receipt_for(second)}.pack()}});
  EXPECT_EQ(reply(0, 0, 0).error_number, 7);
  EXPECT_EQ(reply(0, 0, 1).error_number, 38);
}

TEST_F(ChannelTest, PassesOverHolesOnlyOnceItsKernelsAreDead) {
  for (uint64_t number = 1; number <= 5; ++number) {
    std::vector<RingWriter::Word> words = device.message(kPostedAdd, {{number, 0}});
    if (number == 2) words.pop_back();
    if (number == 4) words.erase(words.begin());
    for (const RingWriter::Word &word : words) device.write(word);
  }
  while (channel.poll()) continue;
  EXPECT_THAT(served, testing::ElementsAre(1));
  channel.abandon();
  while (channel.poll()) continue;
  EXPECT_THAT(served, testing::ElementsAre(1, 3, 5));
}

TEST_F(ChannelTest, LargeCopiesTakeTurnsWhileOtherCallsGoOn) {
  constexpr uint64_t kSize = 3 * uint64_t{wire::kStagingBytes};
  call_on_object(1, kSize, 0);
  call_on_object(2, kSize, 0);
  call(kLength, 3, {{0, 0}});
  EXPECT_EQ(reply(3, 0).value, 5);

  uint64_t fetched = 0;
  for (uint32_t number = 0; reply(1, number).step == wire::Step::kFetch; ++number) {
    EXPECT_FALSE(device.reply(2, 0, 0));
    const wire::Reply request = reply(1, number);
    EXPECT_EQ(request.value, kDeviceAddress + fetched);
    fetched += request.count;
    resume(1, request.count);
  }
  EXPECT_EQ(fetched, kSize);
  EXPECT_EQ(reply(2, 0).step, wire::Step::kFetch);
}

TEST_F(ChannelTest, LeavesTheCallsOfAnUnloadedImageAlone) {
  channel.remove_image(0);
  device.send({kLength, 0, 0, 0, false}, {{0, 0}});
  EXPECT_FALSE(channel.poll());
}

class ChannelDeathTest : public ChannelTest {
 protected:
  ChannelDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(ChannelDeathTest, RefusesWhatNoDeviceRuntimeWouldSend) {
  const auto failed = testing::ExitedWithCode(1);
  EXPECT_EXIT(call(kNumSites, 0, {{}}), failed, "an unknown call number");
  EXPECT_EXIT(resume(0, 0), failed, "no call to continue");
  EXPECT_EXIT(call_on_object(0, 60'000, 60'000), failed, "more staged bytes");
  EXPECT_EXIT(call(kLength, wire::kMailboxes, {{0, 0}, {0, 0}}), failed, "no valid header");
  const wire::Location staged{kDeviceAddress, 1, 1, true, true, false};
  EXPECT_EXIT((device.send({kCapitalise, 0, 0, 0, false, true},
                           {{kDeviceAddress, staged.base, staged.pack_details()}}),
               channel.poll()),
              failed, "more bytes than words");
  call_on_object(0, 100, 0);
  EXPECT_EXIT(resume(0, 101), failed, "a size that was not asked for");
  EXPECT_EXIT(call(kLength, 0, {{0, 0}}), failed, "a mailbox that is in use");
}

TEST_F(ChannelDeathTest, RefusesAnImageOfAnotherVersion) {
  Image newer = kImage;
  ++newer.version;
  EXPECT_EXIT(__hostrpc_register_image(&newer), testing::ExitedWithCode(1), "link it again");
}

TEST_F(ChannelDeathTest, RefusesAModuleOfAnotherVersion) {
  HostSymbol other{};
  other.version = wire::kModuleVersion + 1;
  EXPECT_EXIT(__hostrpc_add_symbol(&other), testing::ExitedWithCode(1), "compile it again");
}

}  // namespace
}  // namespace hostrpc::channel_test
