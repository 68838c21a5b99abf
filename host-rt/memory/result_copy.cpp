#include "host-rt/memory/result_copy.h"

#include <hostrpc/module_format.h>

#include <algorithm>
#include <cstdlib>

#include "host-rt/base/fatal.h"

namespace hostrpc {

const ResultMembers &result_members(HostResults &results, const Image &image,
                                    const CallSite &site) {
  return results.intern(
      read_members(image, {site.members + site.shape.num_members, site.shape.num_result_members}));
}

uint64_t copy_result(HostResults &results, const Image &image, const CallSite &site,
                     uint64_t result, uint64_t size) {
  const CallShape &shape = site.shape;
  // strerror reuses a buffer only for an unknown number, and its other strings must last.
  const bool is_reused =
      shape.result_is_reused && !(shape.is_c_library && is_loaded_constant(result));
  ResultType type;
  if (shape.num_result_holders != 0) {
    const ResultMembers &members = result_members(results, image, site);
    if (members.front().offset == CallShape::kInReply) type = {&members, members.front().layout};
  }
  std::string problem;
  const std::optional<uint64_t> copy =
      shape.result == Result::kHostText
          ? results.copy_text(result, is_reused, &problem)
          : results.copy({result, result + std::min(size, UINT64_MAX - result)}, is_reused, type,
                         &problem);
  if (!copy) fatal(site, problem);
  if (!shape.frees_result) return *copy;
  results.let_go(*copy);
  std::free(reinterpret_cast<void *>(result));
  return (image.needs & Image::kOpen) != 0 ? *copy | wire::kAllocatedResult : *copy;
}

}  // namespace hostrpc
