// The substitutes for printf and its like must leave all that glibc's own functions would.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <hostrpc/abi.h>
#include <stdio_ext.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <cwchar>
#include <functional>
#include <map>

#include "host-rt/call/fast_path.h"
#include "host-rt/print/glibc_stdio.h"
#include "test/unit/random_format.h"

namespace hostrpc::printing_test {
namespace {

using print::glibc_stdio;

// Gives the function that a lane is to call for one of glibc's.
struct Pick {
  template <typename Function>
  Function *operator()(Function *own) const {
    if (!substitutes) return own;
    return reinterpret_cast<Function *>(__hostrpc_substitute_for(reinterpret_cast<void *>(own)));
  }
  bool substitutes;
};

using Lane = std::function<int64_t(uint32_t rank)>;
using Results = std::vector<std::pair<int64_t, int>>;  // Each lane's value and errno.

// Runs one message of a new site, whose first constant is `format`. The second stands for a string.
Results run_message(uint32_t lanes, const Lane &lane, const char *format = "") {
  constexpr auto kWrapper = [](int32_t /*call_no*/, void *desc) {
    const auto &run = *reinterpret_cast<const Lane *>(__kmpc_host_rpc_get_arg(desc, 2));
    __kmpc_host_rpc_set_ret_val(desc, run(__kmpc_host_rpc_get_arg(desc, 3)));
  };
  constexpr CallArgument kConstant{.contract = {}, .passing = Passing::kConstant};
  static constexpr CallArgument kArguments[5] = {kConstant, kConstant};
  static constexpr CallSite kSite{
      "print",
      "",
      kArguments,
      {.num_arguments = 5, .direct = true, .carries_errno = true, .num_omitted = 2}};
  const ConstantBytes constant{format, std::strlen(format) + 1};
  const Image image{kImageVersion, 1, &kSite, &constant, kWrapper, "", nullptr, nullptr, nullptr};
  const BoundImage bound(image, {}, false);
  std::vector<uint64_t> values;
  for (uint32_t rank = 0; rank < lanes; ++rank)
    values.insert(values.end(), {reinterpret_cast<uint64_t>(&lane), rank, EDOM});
  const ReceivedCall call{bound, 0, lanes, values.data()};
  FastPlan plan;
  plan.make(call);
  std::vector<wire::Reply> replies(lanes);
  FastCall().run(call, plan, 0, replies);
  Results results;
  for (const wire::Reply &reply : replies) results.emplace_back(reply.value, reply.error_number);
  return results;
}

std::string read_all(int file) {
  std::string text;
  char piece[4096];
  for (long size = 0; (size = read(file, piece, sizeof piece)) > 0;) text.append(piece, size);
  return text;
}

// A stream that keeps what each call of its callback has written.
struct Recorder {
  explicit Recorder(int buffering = _IOFBF) { std::setvbuf(stream, nullptr, buffering, 0); }
  ~Recorder() { std::fclose(stream); }

  static ssize_t write(void *self, const char *bytes, size_t size) {
    static_cast<Recorder *>(self)->pieces.emplace_back(bytes, size);
    return static_cast<ssize_t>(size);
  }
  std::string take() {
    std::fflush(stream);
    std::string text;
    for (const std::string &piece : std::exchange(pieces, {})) text += piece;
    return text;
  }

  std::vector<std::string> pieces;
  FILE *stream = fopencookie(this, "w", {nullptr, write, nullptr, nullptr});
};

// Returns nothing if the call is left to glibc.
std::optional<std::string> formatted_by_us(size_t room, const char *format, ...) {
  const print::ParsedFormat parsed(format);
  if (!parsed.is_supported()) return std::nullopt;
  std::vector<char> text(room + print::Output::kSlackBytes);
  va_list values;
  va_start(values, format);
  char *end = parsed.write(text.data(), {text.data() + room, '.'}, values);
  va_end(values);
  return end != nullptr ? std::optional(std::string(text.data(), end)) : std::nullopt;
}

// A sanitizer would check the odd formats itself.
int glibcs_snprintf(char *text, size_t size, const char *format, ...) {
  va_list values;
  va_start(values, format);
  errno = EDOM;
  const int result = glibc_stdio.vsnprintf(text, size, format, values);
  va_end(values);
  return result;
}

std::optional<std::string> formatted_by_glibc(const RandomFormat &format) {
  static char text[1 << 17];
  const int size =
      format.apply([](auto... all) { return glibcs_snprintf(text, sizeof text, all...); });
  return size >= 0 ? std::optional(std::string(text, size)) : std::nullopt;
}

// For more cases, pass --gtest_shuffle and --gtest_repeat.
std::mt19937_64 seeded() {
  return std::mt19937_64(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed()
                                                 : 1);
}

TEST(Printing, UsualFormatsGiveSnprintfsBytesIfTheyFit) {
  std::mt19937_64 random = seeded();
  for (int i = 0; i < 8'000; ++i) {
    const RandomFormat format(random, true);
    const std::string expected = formatted_by_glibc(format).value_or("");
    const auto in = [&](size_t room) {
      return format.apply([&](auto... all) { return formatted_by_us(room, all...); });
    };
    ASSERT_EQ(in(expected.size() + 32), expected) << format.text();
    if (expected.empty()) continue;
    ASSERT_EQ(in(random() % expected.size()), std::nullopt) << format.text();
  }
}

TEST(Printing, AnyFormatGivesSnprintfsBytesInEveryRoundingMode) {
  std::mt19937_64 random = seeded();
  Recorder recorder;
  for (int i = 0; i < 3'000; ++i) {
    const RandomFormat format(random, false);
    std::fesetround(
        std::array{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[i % 2 * random() % 4]);
    const std::optional<std::string> expected = formatted_by_glibc(format);
    const Lane lane = [&](uint32_t /*rank*/) {
      return format.apply(
          [&](auto... all) { return Pick{true}(glibc_stdio.fprintf)(recorder.stream, all...); });
    };
    const Results results = run_message(2, lane, format.text());
    std::fesetround(FE_TONEAREST);
    const std::string text = recorder.take();
    ASSERT_EQ(results[1].first, expected ? std::ssize(*expected) : -1) << format.text();
    ASSERT_EQ(expected ? text : "", expected ? *expected + *expected : "") << format.text();
  }
}

TEST(Printing, LeavesToGlibcWhatItCannotBeSureOf) {
  for (const char *format : {"%n", "%m", "%1$d", "%*1$d", "%'d", "%Id", "%ls", "%lc", "%Lf", "%a",
                             "%#g", "%05s", "%5%", "%w32d", "%", "%l", "%99999999999d"})
    EXPECT_FALSE(print::ParsedFormat(format).is_supported()) << format;
}

// A stream, and how to learn what has reached its other end.
struct Sink {
  FILE *stream;
  std::function<std::string()> close;
};

Sink to_file(const char *mode, std::string_view old = "") {
  FILE *temporary = std::tmpfile();
  const int file = dup(fileno(temporary));
  std::fclose(temporary);
  EXPECT_EQ(pwrite(file, old.data(), old.size(), 0), std::ssize(old));
  FILE *stream = fdopen(dup(file), mode);
  return {stream, [=] {
            const std::string position = std::to_string(std::ftell(stream));
            std::fclose(stream);
            lseek(file, 0, SEEK_SET);
            std::string text = position + read_all(file);
            ::close(file);
            return text;
          }};
}

// With `has_records`, the result shows how much each write has written.
Sink to_descriptors(const int (&ends)[2], bool has_records) {
  FILE *stream = fdopen(ends[1], "w");
  return {stream, [stream, has_records, end = ends[0]] {
            std::fclose(stream);
            std::string text;
            char piece[1 << 14];
            for (long size = 0; (size = read(end, piece, sizeof piece)) > 0;)
              text.append(piece, size).append(has_records ? "|" : "");
            ::close(end);
            return text;
          }};
}

// It fills up in the middle of a message.
Sink to_small_pipe(int flags) {
  int ends[2];
  EXPECT_EQ(pipe2(ends, O_NONBLOCK | flags), 0);
  fcntl(ends[1], F_SETPIPE_SZ, flags == 0 ? 4096 : 1 << 16);
  return to_descriptors(ends, flags != 0);
}

std::map<std::string, std::function<Sink()>> all_sinks() {
  return {{"new file", [] { return to_file("w"); }},
          {"appended file", [] { return to_file("a", "old\n"); }},
          {"updated file", [] { return to_file("r+", std::string(20'000, '.')); }},
          {"read-only file", [] { return to_file("r", "old\n"); }},
          {"pipe", [] { return to_small_pipe(0); }},
          {"pipe of packets", [] { return to_small_pipe(O_DIRECT); }},
          {"socket of packets",
           [] {
             int ends[2];
             EXPECT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends), 0);
             return to_descriptors(ends, true);
           }},
          {"wide file",
           [] {
             Sink sink = to_file("w");
             std::fwide(sink.stream, 1);
             return sink;
           }},
          {"file that its caller locks",
           [] {
             Sink sink = to_file("w");
             __fsetlocking(sink.stream, FSETLOCKING_BYCALLER);
             return sink;
           }},
          {"cookie",
           [] {
             const auto recorder = std::make_shared<Recorder>();
             return Sink{recorder->stream, [=] {
                           std::fflush(recorder->stream);
                           return testing::PrintToString(recorder->pieces);
                         }};
           }},
          {"memory", [] {
             const auto memory = std::make_shared<std::pair<char *, size_t>>();
             FILE *stream = open_memstream(&memory->first, &memory->second);
             std::fputs(std::string(20'000, '.').c_str(), stream);
             std::fseek(stream, 0, SEEK_SET);
             return Sink{stream, [=] {
                           std::fflush(stream);
                           std::string text(memory->first, 20'000);
                           std::fclose(stream);
                           std::free(memory->first);
                           return text;
                         }};
           }}};
}

constexpr const char *kLine = "line %u of %s\n";

int print_list(Pick pick, FILE *stream, bool is_checked, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const int result = is_checked ? pick(glibc_stdio.vfprintf_chk)(stream, 1, format, values)
                                : pick(glibc_stdio.vfprintf)(stream, format, values);
  va_end(values);
  return result;
}

int64_t print_somehow(Pick pick, FILE *stream, uint64_t way, uint32_t rank) {
  switch (way % 12) {
    case 0: return pick(glibc_stdio.fputs)(rank % 5 == 0 ? "" : "a line\n", stream);
    case 1: return pick(glibc_stdio.fputc)(rank % 3 == 0 ? '\n' : -2, stream);
    case 2: return static_cast<int64_t>(pick(glibc_stdio.fwrite)("a\nb\n", 2, rank % 3, stream));
    case 3: return pick(glibc_stdio.fprintf_chk)(stream, 1, kLine, rank, "a fortified call");
    case 4: return print_list(pick, stream, rank % 2 == 0, kLine, rank, "a list");
    case 5: return pick(glibc_stdio.fprintf)(stream, rank % 7 == 0 ? "%u " : "%u\n", rank);
    case 6: return pick(glibc_stdio.fprintf)(stream, "%*u\n", rank % 8 == 0 ? 700 : 150, rank);
    case 7: return pick(glibc_stdio.fprintf)(stream, rank == 9 ? nullptr : kLine, rank, "many");
    default: return pick(glibc_stdio.fprintf)(stream, kLine, rank, rank == 5 ? nullptr : "them");
  }
}

// Returns all that a program could learn after each of some random messages, and at the end.
std::vector<std::string> print_messages(Pick pick, const Sink &sink, int buffering, uint64_t seed) {
  std::setvbuf(sink.stream, nullptr, buffering, 0);
  std::mt19937_64 random(seed);
  std::vector<std::string> seen;
  for (int message = 0; message < 24; ++message) {
    const uint64_t way = random();
    const Lane lane = [&](uint32_t rank) { return print_somehow(pick, sink.stream, way, rank); };
    const Results results = run_message(1 + random() % 32, lane, kLine);
    seen.push_back(testing::PrintToString(
        std::tuple(way % 12, results, std::ferror(sink.stream), __fpending(sink.stream))));
    std::clearerr(sink.stream);
    if (random() % 4 == 0 && fileno(sink.stream) >= 0) std::fseek(sink.stream, -3, SEEK_CUR);
    if (random() % 4 == 0 && fileno(sink.stream) >= 0) std::fgetc(sink.stream);
  }
  // Nothing covers what this last one may have written past its line.
  run_message(2, [&](uint32_t rank) { return print_somehow(pick, sink.stream, 8, rank); }, kLine);
  seen.push_back(sink.close());
  return seen;
}

TEST(Printing, EveryKindOfStreamEndsUpAsWithGlibc) {
  std::mt19937_64 random = seeded();
  for (const auto &[name, open] : all_sinks()) {
    for (const int buffering : {_IOFBF, _IOLBF, _IONBF}) {
      if (name == "memory" && buffering != _IOFBF) continue;  // glibc itself would fault.
      const uint64_t seed = random();
      const auto expected = print_messages({false}, open(), buffering, seed);
      EXPECT_THAT(print_messages({true}, open(), buffering, seed),
                  testing::ElementsAreArray(expected))
          << name << ", buffering " << buffering;
    }
  }
}

TEST(Printing, JoinsLinesAndFailsOnlyThoseThatDoNotFit) {
  const auto print_past_limit = [](Pick pick, int buffering) {
    const Sink sink = to_file("a", "old\n");
    std::setvbuf(sink.stream, nullptr, buffering, 0);
    std::fputs("first\n", sink.stream);
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit lower{100, limit.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &lower);
    long size_in_last_lane = 0;
    const Results results = run_message(16, [&](uint32_t rank) {
      size_in_last_lane = lseek(fileno(sink.stream), 0, SEEK_END);
      return pick(glibc_stdio.fprintf)(sink.stream, kLine, rank, "16");
    });
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, handler);
    EXPECT_EQ(size_in_last_lane, pick.substitutes ? 10 : 100);
    EXPECT_THAT(results[5], testing::Pair(13, EDOM));
    EXPECT_THAT(results[6], testing::Pair(-1, EFBIG));
    EXPECT_NE(std::ferror(sink.stream), 0);
    return std::pair(results, sink.close());
  };
  for (const int buffering : {_IOLBF, _IONBF})
    EXPECT_EQ(print_past_limit({true}, buffering), print_past_limit({false}, buffering));
}

TEST(Printing, HoldsNoLineBackFromALaneThatMayFault) {
  const Sink sink = to_file("a", "old\n");
  std::setvbuf(sink.stream, nullptr, _IONBF, 0);
  run_message(8, [&](uint32_t rank) {
    EXPECT_EQ(lseek(fileno(sink.stream), 0, SEEK_END), 4 + 2 * rank);
    return Pick{true}(glibc_stdio.fprintf)(sink.stream, "%s%s", "a", "b");  // The site has one.
  });
  sink.close();
}

TEST(Printing, LanesThatShareAFileThroughTwoStreamsKeepTheirOrder) {
  const Sink sink = to_file("a", "old\n");
  FILE *streams[] = {sink.stream, fdopen(dup(fileno(sink.stream)), "a")};
  for (FILE *stream : streams) std::setvbuf(stream, nullptr, _IONBF, 0);
  run_message(10, [&](uint32_t rank) {
    return Pick{true}(glibc_stdio.fprintf)(streams[rank / 3 % 2], "%u", rank);
  });
  std::fclose(streams[1]);
  EXPECT_THAT(sink.close(), testing::EndsWith("old\n0123456789"));
}

TEST(Printing, NoticesWhatAStreamsCallbackChanges) {
  const auto round_up = [](void *text, const char *bytes, size_t size) {
    static_cast<std::string *>(text)->append(bytes, size);
    std::fesetround(FE_UPWARD);
    return static_cast<ssize_t>(size);
  };
  std::string text;
  char buffer[128];
  FILE *stream = fopencookie(&text, "w", {nullptr, round_up, nullptr, nullptr});
  std::setvbuf(stream, buffer, _IOFBF, sizeof buffer);
  std::fputc('>', stream);
  text.clear();
  std::fesetround(FE_TONEAREST);
  constexpr const char *kFormat = "%10.1f";
  run_message(
      16, [&](uint32_t) { return Pick{true}(glibc_stdio.fprintf)(stream, kFormat, 0.11); },
      kFormat);
  std::fclose(stream);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(text, testing::AllOf(testing::HasSubstr("0.1"), testing::EndsWith("0.2")));
}

// Plans a call that has sent its format, and then the first `size` bytes of a string.
FastPlan plan_for(std::string_view format, uint32_t size) {
  static constexpr CallArgument kArguments[] = {
      {.contract = {Extent::kText, Access::kRead}, .passing = Passing::kLocated},
      {.contract = {Extent::kFormatted, Access::kRead}, .passing = Passing::kLocated}};
  static constexpr CallSite kSite{"printf",
                                  "",
                                  kArguments,
                                  {.num_arguments = 2,
                                   .num_located = 2,
                                   .first_formatted = 1,
                                   .format = Format::kPrintf,
                                   .prints_to_buffer = true}};
  constexpr Image kImage{kImageVersion, 1, &kSite, nullptr, nullptr, "", nullptr, nullptr, nullptr};
  const BoundImage bound(kImage, {}, false);
  const wire::Location first{0x7000'0000, 64,   static_cast<uint32_t>(format.size() + 1),
                             true,        true, false};
  const wire::Location second{0x7100'0000, 64, size, true, true, false};
  const uint64_t values[] = {first.base,           second.base,        first.pack_base(),
                             first.pack_details(), second.pack_base(), second.pack_details()};
  uint8_t staging[64] = {};
  std::memcpy(staging, format.data(), format.size());
  std::memcpy(staging + wire::staged_span(first.base, first.staged), "text", 5);
  FastPlan plan;
  plan.make({bound, 0, 1, values, nullptr, staging, sizeof staging});
  return plan;
}

TEST(Printing, TheFastPathTakesAFormatsPointersIfTheyAreWholeStrings) {
  EXPECT_TRUE(plan_for("%9s", 5).applies());
  EXPECT_FALSE(plan_for("%9s", 4).applies());
  for (const char *format : {"%p", "%n", "%ls", "%*s", "unused"})
    EXPECT_FALSE(plan_for(format, 5).applies()) << format;
}

TEST(Printing, ReplacesGlibcsFunctionsOnly) {
  EXPECT_NE(Pick{true}(glibc_stdio.printf), glibc_stdio.printf);
  EXPECT_EQ(Pick{true}(glibcs_snprintf), glibcs_snprintf);
  EXPECT_FALSE(glibc::has_custom_conversions(glibc_stdio.vsnprintf));
}

}  // namespace
}  // namespace hostrpc::printing_test
