// hostrpc-bench-service: what the service thread can take, with no device in its way.
//
// A GPU has enough warps to keep that thread busy, and the CPU device has not. So this fills the
// ring beforehand, evicts it and the mailboxes from the caches, and times only the serving.
#include <benchmark/benchmark.h>
#include <hostrpc/abi.h>
#include <immintrin.h>

#include <chrono>
#include <cstdio>
#include <string_view>

#include "host-rt/base/process_state.h"
#include "host-rt/service/channel.h"
#include "test/unit/ring_writer.h"

namespace hostrpc {
namespace {

constexpr uint32_t kLanes = 32;

constexpr std::string_view kFormat = "line %ld has %ld and %ld\n";
FILE *sink;

[[gnu::noinline]] int64_t answer_to(int64_t value) { return 3 * value + 1; }

enum Site : uint8_t { kAnswer, kAnswerWithErrno, kPrint, kReadBytes, kReadObject, kNumSites };

void invoke_wrapper(int32_t call_no, void *desc) {
  const auto argument = [&](int32_t index) { return __kmpc_host_rpc_get_arg(desc, index); };
  if (call_no < kPrint) return __kmpc_host_rpc_set_ret_val(desc, answer_to(argument(0)));
  if (call_no != kPrint)
    return __kmpc_host_rpc_set_ret_val(desc, answer_to(*reinterpret_cast<int64_t *>(argument(0))));
  const auto *format = reinterpret_cast<const char *>(argument(0));
  const auto print = reinterpret_cast<int (*)(FILE *, const char *, ...)>(
      __hostrpc_substitute_for(reinterpret_cast<void *>(std::fprintf)));
  __kmpc_host_rpc_set_ret_val(desc, print(sink, format, argument(1), argument(2), argument(3)));
}

// As the compiler describes a user's function of one integer, and printf with three.
constexpr CallArgument kValueAndErrno[2] = {};
constexpr CallArgument kFormatAndValues[4] = {{.contract = {}, .passing = Passing::kConstant}};
constexpr ConstantBytes kConstant{kFormat.data(), kFormat.size() + 1};
// A pointer to a buffer, with a contract that gives its size and with none.
constexpr uint32_t kBufferBytes = 64;
constexpr Term kBufferSize{.op = Term::kConstant, .operand = kBufferBytes};
constexpr CallArgument kSized{.contract = {.extent = Extent::kBytes,
                                           .access = Access::kRead,
                                           .holds_pointers = false,
                                           .size = {0, 1}},
                              .passing = Passing::kLocated};
constexpr CallArgument kObject{.contract = {}, .passing = Passing::kLocated};
constexpr CallSite kSites[] = {
    {"answer_to", "", kValueAndErrno, {.num_arguments = 1, .direct = true}},
    {"answer_to", "", kValueAndErrno, {.num_arguments = 2, .direct = true, .carries_errno = true}},
    {"printf", "", kFormatAndValues, {.num_arguments = 4, .direct = true, .num_omitted = 1}},
    {"read_bytes", "", &kSized, {.num_arguments = 1, .num_located = 1, .is_c_library = true}},
    {"read_object", "", &kObject, {.num_arguments = 1, .num_located = 1}}};
constexpr Image kImage{kImageVersion, kNumSites, kSites,  &kConstant,  invoke_wrapper, "",
                       nullptr,       nullptr,   nullptr, &kBufferSize};

template <typename Work>
double seconds_for(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void evict(const void *begin, size_t size) {
  constexpr size_t kLineBytes = 64;
  for (size_t at = 0; at < size; at += kLineBytes)
    _mm_clflush(static_cast<const char *>(begin) + at);
  _mm_mfence();
}

int64_t argument_of(uint32_t round, uint32_t mailbox, uint32_t rank) {
  return (int64_t{round} * wire::kMailboxes + mailbox) * kLanes + rank;
}

bool are_answered(const RingWriter &device, uint32_t round) {
  for (uint32_t mailbox = 0; mailbox < wire::kMailboxes; ++mailbox) {
    for (uint32_t rank = 0; rank < kLanes; ++rank) {
      const auto reply = device.reply(mailbox, rank, round);
      if (!reply ||
          static_cast<int64_t>(reply->value) != answer_to(argument_of(round, mailbox, rank)))
        return false;
    }
  }
  return true;
}

void evict_ring(const wire::PinnedMemory &pinned) {
  evict(pinned.replies, sizeof pinned.replies);
  evict(pinned.ring, sizeof pinned.ring);
}

double serve_from_cold(Channel &channel) {
  publish_process_state(false);  // As a launch does.
  evict_ring(channel.ring().pinned());
  return seconds_for([&] {
    while (channel.poll()) continue;
  });
}

// In no order that a prefetcher follows.
uint32_t mailbox_of(uint32_t message) { return message * 67 % wire::kMailboxes; }

// The least that any service thread does: it reads a word of each message's header and of each
// lane, calls the function and fills the lane's cell. It checks nothing, and prefetches as far
// ahead as helps.
double run_bare_loop(wire::PinnedMemory &pinned, uint64_t start, wire::Layout layout) {
  constexpr uint32_t kWordsPerLine = 8;
  const auto word = [&](uint64_t position) -> const uint64_t & {
    return pinned.ring[wire::low_bits(position, wire::kRingShift)];
  };
  const uint64_t length = layout.length();
  const uint32_t first = layout.index(0, 0);
  evict_ring(pinned);
  return seconds_for([&] {
    for (uint32_t message = 0; message < wire::kMailboxes; ++message, start += length) {
      for (uint32_t i = 0; i < length; i += kWordsPerLine)
        __builtin_prefetch(&word(start + 2 * length + i));
      wire::ReplyCell *cells = pinned.replies[wire::Header::unpack(word(start)).mailbox];
      for (uint32_t rank = 0; rank < kLanes; rank += 4) __builtin_prefetch(cells + rank, 1);
      for (uint32_t rank = 0; rank < kLanes; ++rank) {
        const uint64_t result =
            answer_to(static_cast<int64_t>(word(start + first + uint64_t{2} * rank)));
        cells[rank] = {wire::low_bits(result, wire::kReplyTagShift), 0};
      }
    }
  });
}

void warp_calls(benchmark::State &state, Site site) {
  const uint32_t values = kSites[site].shape.num_arguments;
  Channel channel;
  channel.add_image(0, {kImage, {}, false});
  RingWriter device(channel.ring());
  LaneValues lanes(kLanes, std::vector<uint64_t>(values));
  double ratios = 0;
  for (uint32_t round = 0; state.KeepRunning(); ++round) {
    const uint64_t start = device.position();
    for (uint32_t i = 0; i < wire::kMailboxes; ++i) {
      for (uint32_t rank = 0; rank < kLanes; ++rank)
        lanes[rank][0] = argument_of(round, mailbox_of(i), rank);
      device.send({site, 0, mailbox_of(i), 0, false}, lanes);
    }
    const double bare =
        run_bare_loop(channel.ring().pinned(), start, {kLanes, wire::words_for(values)});
    const double served = serve_from_cold(channel);
    ratios += served / bare;
    state.SetIterationTime(served);
    if (!are_answered(device, round)) return state.SkipWithError("a call was answered wrongly");
  }
  state.counters["over_bare_loop"] = {ratios, benchmark::Counter::kAvgIterations};
  state.SetItemsProcessed(state.iterations() * wire::kMailboxes);
}

// Each lane sends its buffer ahead.
void buffer_calls(benchmark::State &state, Site site) {
  constexpr uint64_t kAddress = 0x7000'0000;
  constexpr wire::Location kLocation{kAddress, kBufferBytes, kBufferBytes, true, true, false};
  Channel channel;
  channel.add_image(0, {kImage, {}, false});
  RingWriter device(channel.ring());
  const LaneValues lanes(kLanes, {kAddress, kLocation.pack_base(), kLocation.pack_details()});
  for (uint32_t round = 0; state.KeepRunning(); ++round) {
    for (uint32_t mailbox = 0; mailbox < wire::kMailboxes; ++mailbox) {
      for (uint32_t rank = 0; rank < kLanes; ++rank) {
        const int64_t value = argument_of(round, mailbox, rank);
        std::memcpy(&channel.ring().staging(mailbox)[size_t{rank} * wire::staging_share(kLanes)],
                    &value, sizeof value);
      }
      device.send({site, 0, mailbox, 0, false}, lanes);
    }
    state.SetIterationTime(serve_from_cold(channel));
    if (!are_answered(device, round)) return state.SkipWithError("a call was answered wrongly");
  }
  state.SetItemsProcessed(state.iterations() * wire::kMailboxes);
}

// Beside the host's own loop over the same lines, in each round.
void posted_lines(benchmark::State &state) {
  constexpr uint64_t kLines = uint64_t{512} * kLanes;
  Channel channel;
  channel.add_image(0, {kImage, {}, false});
  RingWriter device(channel.ring());
  LaneValues lanes(kLanes);
  std::vector<char> text(kLines * 64);
  sink = fmemopen(text.data(), text.size(), "w");
  const auto take_text = [&] {
    std::fflush(sink);
    std::string lines(text.data(), std::ftell(sink));
    return std::fseek(sink, 0, SEEK_SET) == 0 ? lines : "";
  };
  double ratios = 0;
  while (state.KeepRunning()) {
    for (uint64_t line = 0; line < kLines; ++line) {
      lanes[line % kLanes] = {line, line * 7, line % 100};
      if (line % kLanes == kLanes - 1) device.send({kPrint, 0, 0, 0, false, true}, lanes);
    }
    const double served = serve_from_cold(channel);
    const std::string served_text = take_text();
    ratios += served / seconds_for([] {
                for (uint64_t line = 0; line < kLines; ++line)
                  std::fprintf(sink, kConstant.bytes, line, line * 7, line % 100);
              });
    state.SetIterationTime(served);
    if (served_text.empty() || served_text != take_text()) state.SkipWithError("the lines differ");
  }
  std::fclose(sink);
  state.counters["over_host_loop"] = {ratios, benchmark::Counter::kAvgIterations};
  state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(kLines));
}

BENCHMARK_CAPTURE(warp_calls, value, kAnswer)->UseManualTime()->Iterations(20);
BENCHMARK_CAPTURE(warp_calls, with_errno, kAnswerWithErrno)->UseManualTime()->Iterations(20);
BENCHMARK_CAPTURE(buffer_calls, fast_path, kReadBytes)->UseManualTime()->Iterations(20);
BENCHMARK_CAPTURE(buffer_calls, whole_object, kReadObject)->UseManualTime()->Iterations(20);
BENCHMARK(posted_lines)->UseManualTime()->Iterations(20);

}  // namespace
}  // namespace hostrpc

BENCHMARK_MAIN();
