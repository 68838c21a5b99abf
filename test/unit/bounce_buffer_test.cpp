#include "host-rt/copy/bounce_buffer.h"

#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <vector>

namespace hostrpc {
namespace {

using Changes = std::map<uint64_t, uint8_t>;

class Zeroed : public FetchedBuffer {
 public:
  explicit Zeroed(Range device, const Placement &placement = {})
      : FetchedBuffer(device, {}), pages_(device, placement) {
    append(std::vector<uint8_t>(device.size()));
    lend_in(pages_);
    pages_.fill_margins();
  }

 private:
  BounceBuffer pages_;
};

template <typename Buffer>
uint8_t *host_bytes(const Buffer &region) {
  return reinterpret_cast<uint8_t *>(region.view().host.begin);
}

Changes changes_in(const Patches &patches) {
  Changes changes;
  for (const wire::Patch &patch : patches) {
    EXPECT_EQ(patch.address % wire::kChunkBytes, 0);
    for (uint32_t i = 0; i < wire::Patch::kBytes; ++i) {
      if ((patch.changed[i / 16] >> i % 16 & 1) != 0) changes[patch.address + i] = patch.bytes[i];
    }
  }
  return changes;
}

Changes drain(OutputBuffer &output) {
  Patches patches;
  while (output.has_changes()) patches.push_back(output.take_patch());
  return changes_in(patches);
}

TEST(FetchedBuffer, KeepsAlignmentAndReturnsExactlyTheChangedBytes) {
  for (const Lending lending : {Lending::kTrusted, Lending::kGuarded, Lending::kClosed}) {
    for (const uint64_t alignment : {1, 256, 4096}) {
      for (uint64_t begin = 0x1000; begin < 0x1000 + 300; begin += 7) {
        const Range device{begin, begin + 1000};
        const Zeroed region(device, {.lending = lending,
                                     .alignment = alignment,
                                     .object = {0, begin, device.end, alignment}});
        EXPECT_EQ(region.view().host.begin % alignment, begin % alignment);
        host_bytes(region)[0] = 1;
        host_bytes(region)[500] = 2;
        host_bytes(region)[999] = 3;
        EXPECT_TRUE(region.view().margins_are_intact());
        EXPECT_EQ(changes_in(region.changes()),
                  (Changes{{begin, 1}, {begin + 500, 2}, {begin + 999, 3}}));
      }
    }
  }
}

TEST(FetchedBuffer, NoticesAWriteOnEitherSide) {
  for (const int offset : {-1, 10, 200}) {
    const Zeroed region({0x1000, 0x100A});
    host_bytes(region)[offset] = 0;
    EXPECT_FALSE(region.view().margins_are_intact()) << offset;
  }
}

TEST(FetchedBuffer, HasNoReadableByteBeyondItsGuardedEnds) {
  const Zeroed region({0x1000, 0x4000}, {.lending = Lending::kGuarded, .starts_at_guard = true});
  EXPECT_FALSE(host_can_read(region.view().host.begin - 1));
  EXPECT_FALSE(host_can_read(region.view().host.end));
  EXPECT_FALSE(host_can_read(region.view().host.end + (100 << 20)));
}

TEST(FetchedBuffer, TranslatesOnlyTheWordsThatTheFunctionStored) {
  const Zeroed region({0x1000, 0x1010});
  host_bytes(region)[8] = 7;
  region.translate_stored_pointers(
      region.device(),
      {{0, 7}, [](uint64_t word) { return word == 0 || word == 7 ? word + 1 : word; }});
  EXPECT_EQ(changes_in(region.changes()), (Changes{{0x1008, 8}}));
}

TEST(OutputBuffer, ReturnsExactlyWhatIsWrittenAtAnyAlignment) {
  for (uint64_t begin = 0x1000; begin < 0x1000 + 17; ++begin) {
    for (const uint64_t written : {0, 1, 15, 16, 127, 128, 129, 300}) {
      OutputBuffer output({begin, begin + 400});
      std::memset(host_bytes(output), 9, 400);
      output.set_written(written);
      Changes expected;
      for (uint64_t i = 0; i < written; ++i) expected[begin + i] = 9;
      EXPECT_EQ(drain(output), expected) << begin << " " << written;
    }
  }
}

uint64_t measured_text(uint64_t size, uint64_t char_size, bool has_stated_size) {
  OutputBuffer output({0x1000, 0x1000 + 100'000}, {.needs_zeros = !has_stated_size});
  output.expect_text(has_stated_size);
  uint8_t *text = host_bytes(output);
  std::memset(text, 'x', size);
  if (size != 0) std::memset(text + size - char_size, 0, char_size);
  if (size > 12) {
    std::memset(text + 4, 0, char_size);
    std::memset(text + size - 2 * char_size, 0xFF, char_size);  // As unwritten bytes are.
  }
  return output.text_written(char_size);
}

TEST(OutputBuffer, FindsTheEndOfTextThatHoldsZerosOrOutgrowsTheMark) {
  for (const uint64_t char_size : {1, 4}) {
    for (const bool has_stated_size : {false, true}) {
      for (const uint64_t count :
           {0, 1, 20, 4095, 4096, 4097, 5120, 5121, 16'383, 16'384, 16'385, 20'480, 20'481}) {
        EXPECT_EQ(measured_text(count * char_size, char_size, has_stated_size), count * char_size)
            << has_stated_size;
      }
    }
  }
}

TEST(OutputBuffer, ShowsAGapInWhatIsSaidToBeWritten) {
  const OutputBuffer output({0x1003, 0x1003 + 500});
  output.view().mark_unwritten();
  EXPECT_FALSE(output.view().has_unwritten(0));
  std::memset(host_bytes(output), 0, 480);
  EXPECT_FALSE(output.view().has_unwritten(480));
  EXPECT_TRUE(output.view().has_unwritten(500));
}

}  // namespace
}  // namespace hostrpc
