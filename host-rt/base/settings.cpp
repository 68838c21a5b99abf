#include "host-rt/base/settings.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string_view>

#include "host-rt/base/fatal.h"

namespace hostrpc {
namespace {

constexpr std::string_view kPrefix = "HOSTRPC_";
constexpr std::string_view kKnownNames[] = {
    "THREADS", "STUCK_SECONDS", "EXIT_SECONDS", "FLUSH", "STATS", "TRACE", "AFFINITY", "RESULT_MIB",
    "STACK_MIB", "HEAP_MIB", "RING_SLOTS", "WRAP_AFTER", "POLL_DELAY", "WAIT",
    // The CPU device's and the build's.
    "BUS_COUNTS", "CPU_DEVICES", "CPU_PAGEABLE", "HOSTILE", "ARCH", "BUILD_DIR", "CONDA_CUDA",
    "CUDA_PATH"};

constexpr double kMostSeconds = 1e8;

bool is_for_whole_program = false;

[[noreturn]] void refuse(const char *name, const std::string &allowed, std::string_view given) {
  fatal(std::string(name) + " must be " + allowed + ", not '" + std::string(given) + "'");
}

template <typename Number>
bool parse(std::string_view text, Number &number) {
  const auto [parsed_to, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && parsed_to == text.end();
}

// Each of these leaves `value` alone if the variable is not set.
void read_number(const char *name, uint32_t least, uint32_t most, uint32_t &value) {
  const char *text = std::getenv(name);
  if (text != nullptr && (!parse(text, value) || value < least || value > most))
    refuse(name, "a number from " + std::to_string(least) + " to " + std::to_string(most), text);
}

void read_seconds(const char *name, Settings::Duration &value) {
  const char *text = std::getenv(name);
  if (text == nullptr) return;
  double seconds = 0;
  const bool is_valid = parse(text, seconds) && seconds >= 0.01 && seconds <= kMostSeconds;
  if (!is_valid) refuse(name, "a number of seconds from 0.01 to 100000000", text);
  value = std::chrono::round<Settings::Duration>(std::chrono::duration<double>(seconds));
}

void read_choice(const char *name, const std::string &yes, const std::string &no, bool &value) {
  const char *text = std::getenv(name);
  if (text == nullptr) return;
  if (text != yes && text != no) refuse(name, "'" + yes + "' or '" + no + "'", text);
  value = text == yes;
}

size_t edits_between(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter != to[i - 1] ? 1 : 0);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

void Settings::suit_whole_program() { is_for_whole_program = true; }

Settings Settings::read() {
  Settings settings;
  read_number("HOSTRPC_THREADS", 1, 512, settings.threads);
  if (is_for_whole_program) {
    // The program holds a stream's lock from one call to the next, and may wait all day for input.
    settings.threads = 1;
    settings.stuck_time = std::chrono::round<Duration>(std::chrono::duration<double>(kMostSeconds));
  }
  read_seconds("HOSTRPC_STUCK_SECONDS", settings.stuck_time);
  read_seconds("HOSTRPC_EXIT_SECONDS", settings.exit_time);
  read_choice("HOSTRPC_FLUSH", "line", "default", settings.flushes_lines);
  read_choice("HOSTRPC_STATS", "1", "0", settings.prints_statistics);
  if (const char *file = std::getenv("HOSTRPC_TRACE")) {
    if (*file == 0) refuse("HOSTRPC_TRACE", "the name of a file", file);
    settings.trace_file = file;
  }
  read_choice("HOSTRPC_AFFINITY", "on", "off", settings.binds_threads);
  read_choice("HOSTRPC_WAIT", "spin", "default", settings.spins);
  uint32_t mebibytes = settings.result_bytes >> 20;
  read_number("HOSTRPC_RESULT_MIB", 1, 65536, mebibytes);
  settings.result_bytes = uint64_t{mebibytes} << 20;
  read_number("HOSTRPC_STACK_MIB", 1, 1 << 20, settings.stack_mebibytes);
  read_number("HOSTRPC_HEAP_MIB", 1, 1 << 22, settings.heap_mebibytes);
  if (std::getenv("HOSTRPC_POLL_DELAY") != nullptr)
    read_number("HOSTRPC_POLL_DELAY", 0, 100'000, settings.poll_delay.emplace());
  read_number("HOSTRPC_RING_SLOTS", 1, 65536, settings.ring_slots);
  read_number("HOSTRPC_WRAP_AFTER", 1, UINT32_MAX, settings.wrap_after);
  settings.may_replay_kernels = std::getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") != nullptr;
  return settings;
}

std::vector<std::string> describe_unknown_settings() {
  constexpr size_t kMostEdits = 3;
  std::vector<std::string> lines;
  for (char **entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view full = std::string_view(*entry).substr(0, strcspn(*entry, "="));
    if (!full.starts_with(kPrefix)) continue;
    const auto edits_to = [&](std::string_view known) {
      return edits_between(full.substr(kPrefix.size()), known);
    };
    const std::string_view nearest = std::ranges::min(kKnownNames, {}, edits_to);
    if (edits_to(nearest) == 0) continue;
    std::string &line = lines.emplace_back(std::string(full) + " is no setting, and is ignored");
    if (edits_to(nearest) <= kMostEdits)
      line.append("; did you mean ").append(kPrefix).append(nearest).append("?");
  }
  return lines;
}

}  // namespace hostrpc
