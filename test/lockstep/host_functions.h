// The host's half of the tests' program. Each function's first argument is the calling thread.
#pragma once

#include <hostrpc/image.h>

#include <string>
#include <vector>

namespace hostrpc::lockstep {

enum Site : uint8_t {
  kAdd,         // (thread, value): returns their sum.
  kSubtract,    // (thread, value): returns value - thread.
  kAddToErrno,  // (thread, value, errno)
  kRead,        // (thread, in(size) bytes, size): returns the size.
  kFill,        // (thread, out(size, result) bytes, size): writes all but the last of pattern().
  kReverse,     // (thread, bytes, size), with no contract.
  kNumSites,
};

// Every function throws if it gets this for its thread.
constexpr uint32_t kThrowingThread = 1'000'000;

struct Served {
  Site site;
  uint32_t thread;
  uint64_t value;       // Or the size.
  std::string bytes{};  // That kRead got.

  bool operator==(const Served &) const = default;
};

const Image &host_image();
// Every call so far, in order.
std::vector<Served> &served();

std::string pattern(uint32_t thread, size_t size);

}  // namespace hostrpc::lockstep
