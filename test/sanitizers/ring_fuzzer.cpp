// Plays a device that may send anything. The channel must serve each message or refuse it, and stay
// within its memory either way.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>

#include "host-rt/base/fatal.h"
#include "host-rt/service/channel.h"
#include "test/fuzz/require.h"
#include "test/sanitizers/fuzzed_image.h"
#include "test/unit/ring_writer.h"

namespace hostrpc {
namespace {

struct Refused {};

class FuzzedDevice {
 public:
  FuzzedDevice(const uint8_t *data, size_t size) : input_(data, size) {
    channel_->add_image(0, {fuzzed::kImage, {}, false});
  }

  void run() {
    while (input_.remaining_bytes() != 0 && !has_hole_) {
      send(one_in(3) && asked_ ? answer() : start());
      const uint64_t calls_before = fuzzed::calls;
      const bool was_served = channel_->poll();
      // A message with a word missing must have no effect.
      REQUIRE(was_served != has_hole_);
      REQUIRE(was_served || fuzzed::calls == calls_before);
    }
    channel_->audit(false);
    if (input_.remaining_bytes() != 0) send(start());
    channel_->abandon();
    while (channel_->poll()) continue;
  }

 private:
  static constexpr uint32_t kRingShift = 9;
  using Message = std::vector<RingWriter::Word>;

  bool one_in(uint8_t times) { return input_.ConsumeIntegralInRange<uint8_t>(1, times) == times; }
  uint32_t below(uint32_t end) { return input_.ConsumeIntegralInRange<uint32_t>(0, end - 1); }
  uint64_t any() { return input_.ConsumeIntegral<uint64_t>(); }
  uint64_t size() { return one_in(16) ? any() : below(one_in(4) ? 70'000 : 200); }
  // A wild address in the host's own memory would be the kernel's fault, as it is in a host thread.
  uint64_t address() {
    return one_in(32) ? 0 : fuzzed::device_memory() + below(one_in(4) ? 70'000 : 64);
  }

  std::vector<uint64_t> values_for(const CallSite &site) {
    std::vector<uint64_t> values;
    std::vector<uint64_t> locations;
    for (const CallArgument &argument : std::span(site.arguments, site.shape.num_arguments)) {
      const bool is_pointer = argument.passing == Passing::kLocated;
      values.push_back(is_pointer ? address() : size());
      if (!is_pointer) continue;
      const uint64_t base = one_in(8) || values.back() == 0 ? address() : values.back() - below(32);
      const wire::Location location{base,
                                    wire::low_bits(size(), 44),
                                    one_in(3) ? 0 : below(one_in(8) ? 1 << 20 : 200),
                                    one_in(2),
                                    !one_in(4),
                                    one_in(8),
                                    one_in(2),
                                    static_cast<wire::Scope>(below(3))};
      locations.insert(locations.end(), {location.pack_base(), location.pack_details()});
    }
    if (site.shape.names_caller) locations.insert(locations.end(), {below(3), size()});
    std::ranges::copy(locations, std::back_inserter(values));
    return values;
  }

  void stage(uint32_t mailbox, uint32_t offset) {
    const std::span<uint8_t> staging = channel_->ring().staging(mailbox % wire::kAllMailboxes);
    if (offset < staging.size())
      input_.ConsumeData(&staging[offset], std::min<size_t>(below(48), staging.size() - offset));
  }

  Message start() {
    wire::Header header{below(fuzzed::kImage.num_sites), 0, below(4), 1 + below(3), false};
    if (one_in(4)) header = {header.call_no, 0, 0, header.lanes, false, true};
    if (header.posted || one_in(2)) header.byte_words = 2 * below(20);
    header.cancelled = one_in(32);
    if (one_in(16)) header = wire::Header::unpack(header.pack() ^ uint64_t{1} << below(56));
    if (one_in(64)) header = wire::Header::unpack(any());
    LaneValues lanes(header.lanes, std::vector<uint64_t>(1));
    if (!header.resumes) {
      for (auto &values : lanes)
        values = values_for(fuzzed::kImage.sites[header.call_no % fuzzed::kImage.num_sites]);
    }
    stage(header.mailbox, 0);
    if (!header.posted && header.mailbox < wire::kMailboxes) asked_ = header;
    std::vector<uint64_t> bytes(std::min(header.byte_words, 4U));
    for (uint64_t &value : bytes) value = any();
    // The ring has no room for more, and the host must refuse the header.
    if (header.byte_words >> kRingShift != 0) return {{writer_.position(), header.pack()}};
    return writer_.message(header, lanes, bytes);
  }

  // Mostly what the last reply asked for, so that conversations get far.
  Message answer() {
    wire::Header header = asked_.value_or(wire::Header{});
    header = {header.call_no, header.image, header.mailbox, header.lanes, true};
    LaneValues lanes;
    for (uint32_t rank = 0; rank < header.lanes; ++rank) {
      const auto reply =
          wire::Reply::unpack(channel_->ring().pinned().replies[header.mailbox][rank]);
      const uint64_t asked = reply.step == wire::Step::kPatch ? 0 : reply.count;
      lanes.push_back({one_in(8) ? size() : asked});
      stage(header.mailbox, reply.offset);
    }
    return writer_.message(header, lanes);
  }

  void send(Message message) {
    const uint64_t end = message.front().position + (1 << kRingShift);
    std::erase_if(message, [&](const RingWriter::Word &word) { return word.position >= end; });
    if (one_in(32)) message[below(message.size())].payload ^= wire::kHeaderBit;
    if (one_in(32)) {
      message.erase(message.begin() + below(message.size()));
      has_hole_ = true;
    }
    for (const RingWriter::Word &word : message) writer_.write(word);
  }

  FuzzedDataProvider input_;
  ThreadPool pool_{2};
  std::shared_ptr<Channel> channel_ =
      std::make_shared<Channel>(kRingShift, Settings(), one_in(2) ? &pool_ : nullptr);
  RingWriter writer_{channel_->ring()};
  std::optional<wire::Header> asked_;
  bool has_hole_ = false;
};

}  // namespace

void fatal(const std::string &message) {
  REQUIRE(!message.empty());
  throw Refused();
}

}  // namespace hostrpc

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try {
    hostrpc::FuzzedDevice(data, size).run();
  } catch (const hostrpc::Refused &) {  // NOLINT(bugprone-empty-catch): a right answer.
  }
  return 0;
}
