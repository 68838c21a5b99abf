// HOSTRPC_HOSTILE, which turns on hostile mode in every device process that the program starts.

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string>

#include "cpu-device/common/image_format.h"
#include "cpu-device/runtime/base/settings.h"

namespace hostrpc::cpu {
namespace {

std::atomic<bool> has_hostile_image = false;

std::optional<uint64_t> read_hostile_seed() {
  const char *text = std::getenv("HOSTRPC_HOSTILE");
  if (!text) return std::nullopt;
  const char *end = text + std::strlen(text);
  uint64_t seed = 0;
  if (std::from_chars(text, end, seed) != std::from_chars_result{end, std::errc{}}) {
    end_process("HOSTRPC_HOSTILE must be a seed from 0 to 2^64 - 1, not '" + std::string(text) +
                "'");
  }
  return seed;
}

// A bad setting is reported before the program has done any work.
[[gnu::constructor]] void read_hostile_seed_at_start() { hostile_seed(); }

}  // namespace

std::optional<uint64_t> hostile_seed() {
  static const std::optional<uint64_t> seed = read_hostile_seed();
  return seed;
}

void note_if_hostile(const void *image) {
  if (std::memcmp(image, kHostileImageMagic.data(), kHostileImageMagic.size()) == 0) {
    has_hostile_image = true;
  }
}

void require_hostile_image_if_set() {
  if (hostile_seed() && !has_hostile_image) {
    end_process("HOSTRPC_HOSTILE needs kernels that were linked with --hostrpc-hostile");
  }
}

}  // namespace hostrpc::cpu
