// The wire format, defined once for the device and the host. docs/internals/protocol.md tells the
// story.
//
// The device writes the ring, and the host writes `consumed` and the replies. A mailbox's staging
// area changes hands with each message and reply. So every word has one writer at a time.
//
// NVRTC compiles this as C++17, and all that detail/module_state.h includes.
#pragma once

#include <hostrpc/portability.h>

namespace hostrpc::wire {

constexpr uint32_t kMaxLanes = 64;
constexpr uint32_t kMailboxes = 512;
constexpr uint32_t kStagingBytes = 16 * 1024;
// For the large buffers of a warp's or a block's call. Their numbers follow the other mailboxes'.
constexpr uint32_t kBulkMailboxes = 16;
constexpr uint32_t kAllMailboxes = kMailboxes + kBulkMailboxes;
constexpr uint32_t kMaxImages = 1U << 12;
constexpr uint32_t kMaxCallSites = 1U << 20;

HOSTRPC_ANYWHERE constexpr uint64_t low_bits(uint64_t value, uint32_t count) {
  return value & ((uint64_t{1} << count) - 1);
}

// ---- The ring: device to host ----
//
// Messages are packed with no gaps, so every word is rewritten on every lap. A stale word thus
// always has the previous lap's tag, and each word validates itself without a fence.

constexpr uint32_t kPayloadBits = 56;
constexpr uint64_t kHeaderBit = uint64_t{1} << kPayloadBits;
constexpr uint32_t kLapShift = kPayloadBits + 1;

// Laps count from 1, as fresh memory is zero.
HOSTRPC_ANYWHERE constexpr uint64_t lap_tag(uint64_t position, uint32_t ring_shift) {
  return uint64_t{(static_cast<uint32_t>(position) >> ring_shift) + 1} << kLapShift;
}

HOSTRPC_ANYWHERE constexpr bool has_tag(uint64_t word, uint64_t tag) {
  return (word ^ tag) >> kLapShift == 0;
}

struct Header {
  uint32_t call_no;
  uint32_t image;
  uint32_t mailbox;
  uint32_t lanes;
  // Answers a reply that asked for a transfer, with one value a lane. After a reply that returned,
  // one lane confirms that the group has stored the bytes, and waits for nothing.
  bool resumes;
  // Nobody waits for a reply, so `byte_words` has the mailbox's bits too.
  bool posted = false;
  // An even number of words after each lane's values, which carry the bytes that it would stage.
  uint32_t byte_words = 0;
  // The sender took its ticket, but got no mailbox, and will send the call again.
  bool cancelled = false;

  static constexpr uint32_t kMailboxBits = 10;

  HOSTRPC_ANYWHERE constexpr uint64_t pack() const {
    const uint32_t place = posted ? byte_words / 2 : mailbox | byte_words / 2 << kMailboxBits;
    const uint32_t high = place | (lanes - 1) << 15 | uint32_t{resumes} << 21 |
                          uint32_t{posted} << 22 | uint32_t{cancelled} << 23;
    return kHeaderBit | uint64_t{high} << 32 | (call_no | image << 20);
  }

  HOSTRPC_ANYWHERE static constexpr Header unpack(uint64_t word) {
    const auto field = [&](uint32_t first, uint32_t bits) {
      return static_cast<uint32_t>(low_bits(word >> first, bits));
    };
    const bool posted = field(54, 1) != 0;
    return {/*call_no=*/field(0, 20),
            /*image=*/field(20, 12),
            /*mailbox=*/posted ? 0 : field(32, kMailboxBits),
            /*lanes=*/field(47, 6) + 1,
            /*resumes=*/field(53, 1) != 0,
            /*posted=*/posted,
            /*byte_words=*/2 * (field(32, 15) >> (posted ? 0 : kMailboxBits)),
            /*cancelled=*/field(55, 1) != 0};
  }
};

// Where a message's words are. A lane stores two at a time, as one aligned 16-byte access, and the
// lanes' pairs are interleaved so that a warp's stores coalesce. If a lane has an odd number of
// words, a spare one comes first, and the first lane's is the header. Otherwise the header has a
// pair of its own.
struct Layout {
  uint32_t lanes;
  uint32_t lane_words;

  HOSTRPC_ANYWHERE constexpr uint32_t spare_words() const { return lane_words % 2; }
  HOSTRPC_ANYWHERE constexpr uint32_t first_pair() const { return 2 - 2 * spare_words(); }
  HOSTRPC_ANYWHERE constexpr uint32_t length() const {
    return first_pair() + lanes * (lane_words + spare_words());
  }
  HOSTRPC_ANYWHERE constexpr uint32_t index(uint32_t rank, uint32_t word) const {
    const uint32_t place = word + spare_words();
    return first_pair() + (place / 2 * lanes + rank) * 2 + place % 2;
  }
};

// A word carries the low seven bytes of a value. After every seven values, and after the last, one
// more word carries their top bytes.
constexpr uint32_t kValuesPerRun = 7;

HOSTRPC_ANYWHERE constexpr uint32_t words_for(uint32_t values) {
  return values + (values + kValuesPerRun - 1) / kValuesPerRun;
}

// Calls `put(payload)` for each of the words of one lane's values.
class ValueEncoder {
 public:
  template <typename Put>
  __attribute__((always_inline)) HOSTRPC_DEVICE constexpr void add(uint64_t value, Put put) {
    put(low_bits(value, kPayloadBits));
    top_bytes_ |= value >> kPayloadBits << 8 * in_run_;
    if (++in_run_ == kValuesPerRun) end_run(put);
  }

  template <typename Put>
  __attribute__((always_inline)) HOSTRPC_DEVICE constexpr void end_run(Put put) {
    if (in_run_ != 0) put(top_bytes_);
    top_bytes_ = in_run_ = 0;
  }

 private:
  uint64_t top_bytes_ = 0;
  uint32_t in_run_ = 0;
};

// A message must fit in the ring, so lanes with more values than this each send their own.
constexpr uint32_t kMaxSharedValues = 256;
constexpr uint32_t kMaxValues = 100'000;
constexpr uint32_t kRingShift = 17;

// Bytes travel in a message as more values: the aligned 8-byte words that each buffer touches.
HOSTRPC_ANYWHERE constexpr uint32_t values_for_bytes(uint64_t address, uint32_t size) {
  return size == 0 ? 0 : (static_cast<uint32_t>(address % 8) + size + 7) / 8;
}
HOSTRPC_ANYWHERE constexpr uint32_t byte_words_for(uint32_t values) {
  return (words_for(values) + 1) / 2 * 2;
}

// A lane with more bytes than this makes its call wait.
constexpr uint32_t kMostPostedBytes = 1024;
// A call that waits carries no more than this in its message, and otherwise stages its bytes.
constexpr uint32_t kMostCarriedWords = 2 * byte_words_for(values_for_bytes(1, 128));
static_assert(kMostCarriedWords / 2 < 1U << (15 - Header::kMailboxBits));

// Which thread makes a call. If the Binding asks for it, it follows all of a lane's other words.
struct Origin {
  uint32_t block[3];
  uint32_t thread[3];

  static constexpr uint32_t kWords = 2;

  HOSTRPC_ANYWHERE constexpr uint64_t pack_first() const {
    return block[0] | uint64_t{block[1]} << 32;
  }
  HOSTRPC_ANYWHERE constexpr uint64_t pack_second() const {
    return thread[0] | thread[1] << 12 | uint64_t{thread[2]} << 24 | uint64_t{block[2]} << 36;
  }

  HOSTRPC_ANYWHERE static constexpr Origin unpack(uint64_t first, uint64_t second) {
    const auto field = [](uint64_t word, uint32_t start, uint32_t bits) {
      return static_cast<uint32_t>(low_bits(word >> start, bits));
    };
    return {{field(first, 0, 32), field(first, 32, 24), field(second, 36, 20)},
            {field(second, 0, 12), field(second, 12, 12), field(second, 24, 12)}};
  }
};

constexpr uint32_t kMostOtherWords = byte_words_for(kMostPostedBytes) + Origin::kWords;
static_assert(Layout{kMaxLanes, words_for(kMaxSharedValues) + kMostOtherWords}.length() <=
              1U << kRingShift);
static_assert(Layout{1, words_for(kMaxValues) + kMostOtherWords}.length() <= 1U << kRingShift);

// What a lane keeps of its last posted call: the low bits of a position in that message. It is odd,
// so 0 stands for no call.
HOSTRPC_ANYWHERE constexpr uint32_t receipt_for(uint64_t position) {
  return static_cast<uint32_t>(position << 1 | 1);
}

// The latest position before `next` that has this receipt. After 2^31 words that is a later one
// than was meant, which only lengthens a wait.
HOSTRPC_ANYWHERE constexpr uint64_t position_of(uint32_t receipt, uint64_t next) {
  return next - 1 - ((receipt_for(next - 1) - receipt) >> 1);
}

// A posted call may have changed errno since the lane last saw it, so errno travels with the
// receipt.
struct ErrnoValue {
  int32_t number;
  uint32_t receipt;

  HOSTRPC_ANYWHERE constexpr uint64_t pack() const {
    return static_cast<uint64_t>(int64_t{number}) ^ uint64_t { receipt } << 32;
  }

  HOSTRPC_ANYWHERE static constexpr ErrnoValue unpack(uint64_t value) {
    const auto number = static_cast<int32_t>(value);
    return {number, static_cast<uint32_t>((value ^ static_cast<uint64_t>(int64_t{number})) >> 32)};
  }
};

// The threads to which an address means the same byte.
enum class Scope : uint8_t { kDevice, kBlock, kThread };

// What a lane knows about a pointer whose bytes the host may need. These follow the arguments as
// two values each.
struct Location {
  uint64_t base;      // Of the object pointed into, or 0 if the lane could not tell.
  uint64_t size;      // Of that object.
  uint32_t staged;    // Bytes already in the lane's share of the staging area.
  bool from_pointer;  // They start at the pointer rather than at `base`.
  bool on_device;     // Certainly not a host address.
  bool read_only;
  bool text = false;  // They end at a terminator.
  Scope scope = Scope::kDevice;

  static constexpr uint32_t kValues = 2;

  HOSTRPC_ANYWHERE constexpr uint64_t pack_base() const {
    return base | uint64_t{staged >> 16} << 60 | static_cast<uint64_t>(scope) << 62;
  }

  HOSTRPC_ANYWHERE constexpr uint64_t pack_details() const {
    return size | low_bits(staged, 16) << 44 | uint64_t{from_pointer} << 60 |
           uint64_t{on_device} << 61 | uint64_t{read_only} << 62 | uint64_t{text} << 63;
  }

  HOSTRPC_ANYWHERE static constexpr Location unpack(uint64_t base, uint64_t details) {
    return {/*base=*/low_bits(base, 60),
            /*size=*/low_bits(details, 44),
            /*staged=*/
            static_cast<uint32_t>(low_bits(details >> 44, 16) | low_bits(base >> 60, 2) << 16),
            /*from_pointer=*/low_bits(details >> 60, 1) != 0,
            /*on_device=*/low_bits(details >> 61, 1) != 0,
            /*read_only=*/low_bits(details >> 62, 1) != 0,
            /*text=*/details >> 63 != 0,
            /*scope=*/static_cast<Scope>(base >> 62)};
  }
};

// Who makes a call, and since when. With these the host tells apart the memories that share
// addresses, and knows which of its own writes the lane's bytes may lack.
struct Caller {
  uint64_t block;   // Differs between any two blocks that run at the same time.
  uint32_t thread;  // In the block.
  uint32_t stamp;   // The low half of the ring's next position, before the lane read any byte.

  static constexpr uint32_t kValues = 2;

  HOSTRPC_ANYWHERE constexpr void pack(uint64_t *values) const {
    values[0] = block;
    values[1] = uint64_t{thread} << 32 | stamp;
  }

  HOSTRPC_ANYWHERE static constexpr Caller unpack(const uint64_t *values) {
    return {values[0], static_cast<uint32_t>(values[1] >> 32), static_cast<uint32_t>(values[1])};
  }
};

// ---- Staging ----
//
// Bytes keep their offset within a 16-byte chunk, so both ends of a copy use aligned accesses.

constexpr uint32_t kChunkBytes = 16;

// The staging space taken by `size` bytes that start at device address `address`.
HOSTRPC_ANYWHERE constexpr uint64_t staged_span(uint64_t address, uint64_t size) {
  return size == 0 ? 0
                   : (address % kChunkBytes + size + kChunkBytes - 1) / kChunkBytes * kChunkBytes;
}

// Each lane's part of the staging area while it sends a call.
HOSTRPC_ANYWHERE constexpr uint32_t staging_share(uint32_t lanes) {
  return kStagingBytes / kChunkBytes / lanes * kChunkBytes;
}

// Changed bytes on their way back. It is self-contained, so a lane reads it in one batch of loads.
struct alignas(kChunkBytes) Patch {
  static constexpr uint32_t kChunks = 8;
  static constexpr uint32_t kBytes = kChunks * kChunkBytes;

  uint64_t address;  // A multiple of kChunkBytes.
  uint64_t unused;
  uint16_t changed[kChunks];  // One bit a byte: other threads may own the rest.
  uint8_t bytes[kBytes];
};
static_assert(sizeof(Patch) == 160);

// ---- Replies: host to device ----

enum class Step : uint8_t {
  kReturn,         // Apply `count` patches; `value` is the result. All lanes get this together.
  kPatch,          // Apply `count` patches, perhaps none, and resume.
  kFetch,          // Stage `count` bytes from address `value`, and resume.
  kFetchText,      // Likewise, but stop after a zero byte.
  kFetchWideText,  // Likewise, but stop after a zero wchar_t.
  // As kReturn, but copy `count` bytes to the call's one output. They are staged after what the
  // lane sent ahead.
  kReturnBytes,
  // Answer `count` Requests, with `value` bytes of room after them, and resume.
  kAnswer,
  // As kReturnBytes, but the bytes are in the lane's OutputCells. With Reply::kChangedWords added
  // to `count`, it stands for kReturn instead, and that many cells each hold a ChangedWord.
  kReturnCells,
  // In place of a reply that returns: the function threw. It travels as a cell of kFailure.
  kFail,
};

// Tells a lane to fail its kernel. It is no tagged word and no position, so a lane looks for it
// only in a reply cell that has not yet answered, and when it reads the consumed position.
constexpr uint64_t kFailure = uint64_t{1} << 62;

HOSTRPC_ANYWHERE constexpr bool is_failure(uint64_t word) { return word >> 32 == kFailure >> 32; }

// Asks for a pointer's object and bytes. Its Location replaces it, and the bytes are staged after
// those of the requests before it.
struct alignas(kChunkBytes) Request {
  uint64_t address;
  uint64_t kind;  // As that of a hostrpc_arg_object, with a size.
};
static_assert(sizeof(Request) == kChunkBytes);
// A request has at least this much of the staging area, so a group has at most kMostRequests.
constexpr uint32_t kStagingPerRequest = 32;
constexpr uint32_t kMostRequests = kStagingBytes / kStagingPerRequest;

// Two words, each with a tag, so that one 16-byte poll brings the result.
struct alignas(16) ReplyCell {
  uint64_t low;
  uint64_t high;
};

// Both sides count a mailbox's replies. The host zeroes the cells that a reply leaves out, so a
// stale cell holds either the previous count or 0, and no tag is 0.
constexpr uint32_t kReplyTagShift = 48;
HOSTRPC_ANYWHERE constexpr uint64_t reply_tag(uint32_t replies_so_far) {
  return (0x8000 | low_bits(replies_so_far, 15)) << kReplyTagShift;
}

HOSTRPC_ANYWHERE constexpr bool has_reply_tag(ReplyCell cell, uint64_t tag) {
  return ((cell.low ^ tag) | (cell.high ^ tag)) >> kReplyTagShift == 0;
}

// The cells that a group's replies leave free carry a small output, which then comes with the poll
// and validates itself. Each has three of the aligned 4-byte words that the output touches. The
// last word moves up to the second place, so that only the first cell can have a partial one.
struct OutputCells {
  static constexpr uint32_t kWords = 3;
  static constexpr uint32_t kMost = 11;  // For 128 bytes at any address.

  HOSTRPC_ANYWHERE static constexpr uint32_t of_each(uint32_t lanes) {
    return kMaxLanes / lanes - 1 < kMost ? kMaxLanes / lanes - 1 : kMost;
  }
  HOSTRPC_ANYWHERE static constexpr uint32_t first(uint32_t lanes, uint32_t rank) {
    return lanes + rank * of_each(lanes);
  }
  HOSTRPC_ANYWHERE static constexpr uint32_t words_in(uint64_t address, uint32_t size) {
    return (static_cast<uint32_t>(address % 4) + size + 3) / 4;
  }
  HOSTRPC_ANYWHERE static constexpr uint32_t needed(uint64_t address, uint32_t size) {
    return (words_in(address, size) + kWords - 1) / kWords;
  }

  HOSTRPC_ANYWHERE static constexpr ReplyCell pack(const uint32_t *words, uint64_t tag) {
    return {tag | words[0] | low_bits(words[2], 16) << 32,
            tag | words[1] | uint64_t{words[2] >> 16} << 32};
  }
  HOSTRPC_ANYWHERE static constexpr uint32_t word(ReplyCell cell, uint32_t index) {
    const uint64_t third = low_bits(cell.low >> 32, 16) | cell.high >> 32 << 16;
    return static_cast<uint32_t>(index == 0 ? cell.low : index == 1 ? cell.high : third);
  }
};

// The same cells can stand for a few patches.
struct ChangedWord {
  uint64_t address;  // A multiple of 4.
  uint32_t changed;  // One bit a byte.
  uint32_t bytes;

  HOSTRPC_ANYWHERE constexpr ReplyCell pack(uint64_t tag) const {
    return {tag | low_bits(address, kReplyTagShift),
            tag | bytes | uint64_t{changed} << 32 | address >> kReplyTagShift << 36};
  }
  HOSTRPC_ANYWHERE static constexpr ChangedWord unpack(ReplyCell cell) {
    return {low_bits(cell.low, kReplyTagShift) | low_bits(cell.high >> 36, 12) << kReplyTagShift,
            static_cast<uint32_t>(low_bits(cell.high >> 32, 4)), static_cast<uint32_t>(cell.high)};
  }
};

// Only a call that carries errno gets one back. This value and those above it do not fit a reply,
// and come in the lane's word of `large_errnos`, with the reply's tag.
constexpr uint32_t kLargeErrno = 1023;

struct Reply {
  static constexpr uint32_t kMostCount = (1U << 17) - 1;
  static constexpr uint32_t kChangedWords = 1U << 17;
  static constexpr uint32_t kMostReturnedPatches = (1U << 7) - 1;

  uint64_t value = 0;
  Step step = Step::kReturn;
  bool confirms = false;  // If it returns: the host must be told once the bytes are stored.
  // Into the staging area; a multiple of kChunkBytes. That of an output is exact, and is not sent.
  uint32_t offset = 0;
  uint32_t count = 0;
  uint32_t error_number = 0;  // If it returns, which leaves `offset` and `count` 18 bits.

  HOSTRPC_ANYWHERE constexpr bool has_output() const {
    return step == Step::kReturnBytes || step == Step::kReturnCells;
  }
  HOSTRPC_ANYWHERE constexpr bool returns() const { return step == Step::kReturn || has_output(); }
  HOSTRPC_ANYWHERE constexpr bool has_changed_words() const {
    return step == Step::kReturnCells && count >= kChangedWords;
  }
  HOSTRPC_ANYWHERE constexpr bool needs_staging() const {
    return !returns() || (count != 0 && step != Step::kReturnCells);
  }

  HOSTRPC_ANYWHERE constexpr ReplyCell pack(uint64_t tag) const {
    return {/*low=*/tag | low_bits(value, kReplyTagShift),
            /*high=*/tag | value >> kReplyTagShift | static_cast<uint64_t>(step) << 16 |
                uint64_t{confirms} << 19 |
                (has_output() ? count : offset / kChunkBytes | uint64_t{count} << 11) << 20 |
                uint64_t{error_number < kLargeErrno ? error_number : kLargeErrno} << 38};
  }

  HOSTRPC_ANYWHERE static constexpr Reply unpack(ReplyCell cell) {
    const auto field = [&](uint32_t first, uint32_t bits) {
      return static_cast<uint32_t>(low_bits(cell.high >> first, bits));
    };
    Reply reply{/*value=*/low_bits(cell.low, kReplyTagShift) | cell.high << kReplyTagShift,
                /*step=*/static_cast<Step>(field(16, 3))};
    if (reply.returns()) reply.error_number = field(38, 10);
    reply.confirms = field(19, 1) != 0;
    if (reply.has_output()) {
      reply.count = field(20, 18);
    } else {
      reply.offset = field(20, 11) * kChunkBytes;
      reply.count = field(31, reply.returns() ? 7 : 17);
    }
    return reply;
  }
};
static_assert(kStagingBytes / kChunkBytes <= 1U << 11);

// ---- Memory ----

// Beside a buffer of 128 KiB there is room for small arguments.
constexpr uint32_t kBulkStagingBytes = 132 * 1024 - 512;

// What a scalar call uses comes first, where an instruction's constant offset can reach it.
struct alignas(4096) PinnedMemory {
  uint64_t ring[1U << kRingShift];  // A smaller ring uses the start.
  ReplyCell replies[kAllMailboxes][kMaxLanes];
  // The host zeroes a word with the mailbox's next reply, so a stale one has no tag.
  uint64_t large_errnos[kAllMailboxes][kMaxLanes];
  // The ring position up to which the host has copied messages out, and has run the posted ones.
  // Once one of those has thrown, kFailure for good.
  uint64_t consumed;
  alignas(4096) uint8_t staging[kMailboxes][kStagingBytes];
  struct alignas(4096) {
    uint8_t staging[kBulkStagingBytes];
  } bulk[kBulkMailboxes];
};

// Whole pages, in one word so that a kernel never sees half an update. Words sort as the pages do.
struct PageRun {
  static constexpr uint32_t kPageShift = 12;
  static constexpr uint32_t kCountBits = 28;
  static constexpr uint64_t kMostPages = (uint64_t{1} << kCountBits) - 1;
  static constexpr uint64_t kEndOfAddresses = uint64_t{1} << (64 - kCountBits + kPageShift);

  uint64_t word;

  HOSTRPC_ANYWHERE static constexpr PageRun of(uint64_t first, uint64_t count) {
    return {first << kCountBits | count};
  }
  HOSTRPC_ANYWHERE constexpr uint64_t first() const { return word >> kCountBits; }
  HOSTRPC_ANYWHERE constexpr uint64_t end() const { return first() + low_bits(word, kCountBits); }
  HOSTRPC_ANYWHERE constexpr bool holds(uint64_t page) const {
    return first() <= page && page < end();
  }
};

// Memory that the device can certainly read. A string function leaves any other to the host.
struct ReadableRanges {
  static constexpr uint32_t kMost = 4096;

  uint32_t count;
  uint32_t everything;  // The device reads the host's memory too.
  PageRun runs[kMost];  // Sorted.
};

template <uint32_t kCount>
struct MailboxPool {
  alignas(128) uint64_t arrivals;        // Groups that have queued for a mailbox.
  alignas(128) uint64_t departures;      // Those of them that have given it back.
  alignas(128) uint32_t states[kCount];  // Bit 0: held. Above it: the count of replies.
};

// The host's tables behind isalpha, tolower and toupper.
struct Locale {
  static constexpr int kCharacters = 256;

  uint32_t differs;  // 0 if the tables are those of "C", and need not be filled in.
  uint16_t classes[kCharacters];
  uint8_t lower[kCharacters];
  uint8_t upper[kCharacters];
};

// In device memory. All read-modify-write operations are on this.
struct DeviceState {
  alignas(128) uint64_t next_position;
  alignas(128) uint64_t known_consumed;  // A recent PinnedMemory::consumed.
  uint32_t poll_delay;  // Cycles between a message and the first poll for its reply.
  MailboxPool<kMailboxes> mailboxes;
  alignas(128) ReadableRanges readable;     // The host writes these two before a launch.
  alignas(128) ReadableRanges device_only;  // What the host can get only as a copy.
  alignas(128) uint64_t last_posted;        // Where the newest posted message ends.
  alignas(128) uint32_t is_polling;         // A thread is reading PinnedMemory::consumed for all.
  uint32_t has_failed;                      // A thread has begun to fail its kernel.
  MailboxPool<kBulkMailboxes> bulk_mailboxes;
  alignas(128) Locale locale;  // The host writes it before a launch.
};

// A variable of each image, which the host sets before the image's first launch in a context. The
// addresses in Image::functions follow it.
struct alignas(16) Binding {
  uint64_t pinned;  // Device address of the PinnedMemory; 0 while unbound.
  uint64_t state;   // Device address of the DeviceState.
  uint32_t image;
  uint16_t ring_shift;    // The ring has 1 << ring_shift words.
  uint16_t origin_words;  // Origin::kWords while there is a trace, or else 0.
  uint64_t streams[3];    // The host's stdin, stdout and stderr.
};
static_assert(sizeof(Binding) == 48);

struct GlobalObject {
  // A token is the device's address for a host function.
  enum Kind : uint32_t { kVariable, kReadOnly, kToken };

  uint64_t base;
  uint64_t size;
  // Which of the host image's constants has the same bytes, or kNoConstant. For a token, which of
  // its functions.
  uint32_t constant;
  uint32_t kind;
};
static_assert(sizeof(GlobalObject) == 24);
constexpr uint32_t kNoConstant = ~0U;

// Another variable of each image, which the host reads.
struct GlobalTable {
  uint64_t objects;  // Device address of the GlobalObjects.
  uint64_t count;
};

}  // namespace hostrpc::wire
