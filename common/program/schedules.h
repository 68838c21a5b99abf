// The numbers by which clang asks its OpenMP runtime for a loop's schedule.
#pragma once

#include "common/program/threads.h"

namespace hostrpc::program::clang {

constexpr uint32_t kStaticChunked = 33;
constexpr uint32_t kStatic = 34;
constexpr uint32_t kDynamic = 35;
constexpr uint32_t kGuided = 36;
constexpr uint32_t kRuntime = 37;
constexpr uint32_t kStaticSimd = 45;
constexpr uint32_t kOrderedOffset = 32;
constexpr uint32_t kFirstModifier = 1U << 29;

// The link's own: neighbouring threads take neighbouring iterations, and step by `stride`.
constexpr uint32_t kInterleaved = 1;

constexpr bool is_ordered(uint32_t request) { return request % kFirstModifier > 64; }

constexpr uint32_t kind_of(uint32_t request) {
  return request % kFirstModifier - (is_ordered(request) ? kOrderedOffset : 0);
}

constexpr bool is_chunked(uint32_t request) {
  return kind_of(request) == kStaticChunked || kind_of(request) == kStaticSimd;
}

constexpr bool is_chosen_at_run_time(uint32_t request) { return kind_of(request) == kRuntime; }

// clang asks for the same with schedule(static) as with no clause, so the front end gives the
// first a modifier.
constexpr bool is_left_open(uint32_t request) {
  return kind_of(request) == kStatic && request < kFirstModifier;
}

constexpr Schedule schedule_of(uint32_t request) {
  if (kind_of(request) == kStatic || is_chunked(request)) return Schedule::kStatic;
  if (kind_of(request) == kDynamic) return Schedule::kDynamic;
  return kind_of(request) == kGuided ? Schedule::kGuided : Schedule::kAuto;
}

}  // namespace hostrpc::program::clang
