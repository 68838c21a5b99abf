// An image with a call of each kind. Each function touches all that its contract lets it, so a copy
// that is too short shows.
#pragma once

#include <hostrpc/abi.h>
#include <hostrpc/image.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <iterator>

namespace hostrpc::fuzzed {

inline uint64_t calls = 0;

// As on a GPU, the host has the addresses and cannot read them.
inline uint64_t device_memory() {
  static const void *const memory =
      mmap(nullptr, size_t{1} << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return reinterpret_cast<uint64_t>(memory) + (1 << 20);
}

enum Site : uint8_t { kScalars, kObjects, kRead, kWrite, kText, kFormat };

inline void invoke(int32_t call_no, void *desc) {
  ++calls;
  if (call_no == kScalars || call_no == kObjects) return;
  auto *bytes = reinterpret_cast<volatile char *>(__kmpc_host_rpc_get_arg(desc, 0));
  if (bytes == nullptr) return;
  if (call_no == kText || call_no == kFormat) {
    while (*bytes != 0) ++bytes;
    return;
  }
  const int64_t size = __kmpc_host_rpc_get_arg(desc, 1);
  if (size <= 0 || size >> 44 != 0) return;  // Such a size promises nothing.
  for (const int64_t at : {int64_t{0}, size - 1}) {
    const char seen = bytes[at];
    if (call_no == kWrite) bytes[at] = static_cast<char>(seen + 1);
  }
  // The host does work for each byte that is said to be written, and a size can be terabytes.
  __kmpc_host_rpc_set_ret_val(desc, std::min<int64_t>(size / 2, 1 << 20));
}

constexpr CallArgument located(const Contract &contract) {
  return {.contract = contract, .passing = Passing::kLocated};
}

constexpr Term kTerms[] = {{.op = Term::kArgument, .operand = 1}, {.op = Term::kResult}};
constexpr Formula kSecondArgument{0, 1};
constexpr Formula kResult{1, 1};
constexpr CallArgument kString = located({.extent = Extent::kText, .access = Access::kRead});
constexpr CallArgument kValues[9] = {};
constexpr CallArgument kTwoObjects[] = {located({.lending = Lending::kGuarded}),
                                        located({.lending = Lending::kClosed})};
constexpr CallArgument kInput[] = {
    located({.extent = Extent::kBytes, .access = Access::kRead, .size = kSecondArgument}), {}};
constexpr CallArgument kOutput[] = {located({.extent = Extent::kBytes,
                                             .access = Access::kWrite,
                                             .size = kSecondArgument,
                                             .written = kResult}),
                                    {}};
constexpr CallArgument kFormatted[] = {kString, {}, located({.extent = Extent::kFormatted})};

constexpr CallSite kSites[] = {
    {"scalars", "", kValues, {.num_arguments = 9, .direct = true, .carries_errno = true}},
    {"objects", "", kTwoObjects, {.num_arguments = 2, .num_located = 2, .names_caller = true}},
    {"read", "", kInput, {.num_arguments = 2, .num_located = 1}},
    {"write", "", kOutput, {.num_arguments = 2, .num_located = 1, .names_caller = true}},
    {"text", "", &kString, {.num_arguments = 1, .num_located = 1}},
    {"format",
     "",
     kFormatted,
     {.num_arguments = 3, .num_located = 2, .first_formatted = 1, .format = Format::kPrintf}}};
constexpr Image kImage{kImageVersion, std::size(kSites), kSites,  nullptr, invoke, "",
                       nullptr,       nullptr,           nullptr, kTerms};

}  // namespace hostrpc::fuzzed
