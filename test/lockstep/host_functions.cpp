#include "test/lockstep/host_functions.h"

#include <hostrpc/abi.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <stdexcept>

namespace hostrpc::lockstep {
namespace {

uint64_t run_on_bytes(Served &call, char *bytes) {
  const uint64_t size = call.value;
  if (call.site == kFill) return pattern(call.thread, size - 1).copy(bytes, size - 1);
  if (call.site == kRead) call.bytes.assign(bytes, size);
  if (call.site == kReverse) std::reverse(bytes, bytes + size);
  return size;
}

uint64_t run_on_value(const Served &call) {
  if (call.site == kAddToErrno) errno += static_cast<int>(call.value);
  return call.site == kSubtract ? call.value - call.thread : call.value + call.thread;
}

void invoke_wrapper(int32_t call_no, void *desc) {
  const auto argument = [&](int32_t index) -> uint64_t {
    return __kmpc_host_rpc_get_arg(desc, index);
  };
  const bool has_bytes = call_no >= kRead;
  Served call{static_cast<Site>(call_no), static_cast<uint32_t>(argument(0)),
              argument(has_bytes ? 2 : 1)};
  if (call.thread == kThrowingThread) throw std::runtime_error("as the test asks");
  const uint64_t result =
      has_bytes ? run_on_bytes(call, reinterpret_cast<char *>(argument(1))) : run_on_value(call);
  __kmpc_host_rpc_set_ret_val(desc, static_cast<int64_t>(result));
  const int error_number = errno;
  served().push_back(std::move(call));
  errno = error_number;
}

constexpr Term kTerms[] = {{.op = Term::kArgument, .operand = 2}, {.op = Term::kResult}};
constexpr Formula kSize{0, 1};
constexpr Formula kResult{1, 1};

constexpr CallArgument pointer(Extent extent, Access access, Formula size, Formula written) {
  return {.contract = {.extent = extent,
                       .access = access,
                       .holds_pointers = false,
                       .size = size,
                       .written = written},
          .passing = Passing::kLocated};
}

constexpr CallArgument kValues[3] = {};
constexpr CallArgument kInput[] = {{}, pointer(Extent::kBytes, Access::kRead, kSize, {}), {}};
constexpr CallArgument kOutput[] = {
    {}, pointer(Extent::kBytes, Access::kWrite, kSize, kResult), {}};
constexpr CallArgument kObject[] = {{}, pointer(Extent::kObject, Access::kReadWrite, {}, {}), {}};

constexpr CallShape kTwoValues{.num_arguments = 2, .direct = true};
constexpr CallShape kOneBuffer{.num_arguments = 3, .num_located = 1};
constexpr CallSite kSites[kNumSites] = {
    {"add", "", kValues, kTwoValues},
    {"subtract", "", kValues, kTwoValues},
    {"add_to_errno", "", kValues, {.num_arguments = 3, .direct = true, .carries_errno = true}},
    {"read", "", kInput, kOneBuffer},
    {"fill", "", kOutput, kOneBuffer},
    {"reverse", "", kObject, kOneBuffer}};

}  // namespace

const Image &host_image() {
  static constexpr Image kImage{kImageVersion, kNumSites, kSites,  nullptr, invoke_wrapper, "",
                                nullptr,       nullptr,   nullptr, kTerms};
  return kImage;
}

std::vector<Served> &served() {
  static std::vector<Served> calls;
  return calls;
}

std::string pattern(uint32_t thread, size_t size) {
  std::minstd_rand random(thread + 1);
  std::string bytes(size, 0);
  for (char &byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

}  // namespace hostrpc::lockstep
