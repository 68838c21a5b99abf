#include "cpu-device/runtime/base/settings.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cpu-device/common/image_format.h"
#include "cpu-device/common/protocol.h"

namespace hostrpc::cpu {
namespace {

constexpr const char *kPageableSetting = "HOSTRPC_CPU_PAGEABLE";

std::string setting_or(const char *name, const char *otherwise) {
  const char *value = std::getenv(name);
  return value ? value : otherwise;
}

int read_device_count() {
  const std::string value = setting_or("HOSTRPC_CPU_DEVICES", "1");
  for (int count = 1; count <= kMaxDevices; ++count) {
    if (value == std::to_string(count)) return count;
  }
  end_process("HOSTRPC_CPU_DEVICES must be a number from 1 to " + std::to_string(kMaxDevices) +
              ", not '" + value + "'");
}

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
[[gnu::constructor]] void check_settings_at_start() {
  hostile_seed();
  read_device_count();
  read_switch(kPageableSetting);
}

}  // namespace

int device_count() {
  static const int count = read_device_count();
  return count;
}

bool launches_block() {
  static const bool is_set = setting_or("CUDA_LAUNCH_BLOCKING", "0") == "1";
  return is_set;
}

bool loads_lazily() {
  static const bool is_set = setting_or("CUDA_MODULE_LOADING", "") == "LAZY";
  return is_set;
}

size_t hardware_queues() {
  constexpr long kMost = 32;
  const char *count = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  return count != nullptr ? std::clamp(std::strtol(count, nullptr, 10), 1L, kMost) : 0;
}

bool has_pageable_access() {
  static const bool is_set = read_switch(kPageableSetting);
  return is_set;
}

uint32_t worker_count() {
  // With one worker a seed decides the schedule, and a borrowed host page has one user.
  if (hostile_seed() || has_pageable_access()) return 1;
  // One core is left for a host thread that spins.
  return std::max(usable_cores(), 2U) - 1;
}

uint32_t multiprocessor_count() {
  return std::clamp(worker_count(), kMinMultiprocessors, kMaxMultiprocessors);
}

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

bool read_switch(const char *name) {
  const std::string value = setting_or(name, "0");
  if (value != "0" && value != "1")
    end_process(std::string(name) + " must be 0 or 1, not '" + value + "'");
  return value == "1";
}

void print_line(const std::string &text) {
  std::fprintf(stderr, "hostrpc CPU device: %s\n", text.c_str());
}

void end_process(const std::string &problem) {
  std::fflush(nullptr);
  print_line("error: " + problem);
  _exit(EXIT_FAILURE);
}

}  // namespace hostrpc::cpu
