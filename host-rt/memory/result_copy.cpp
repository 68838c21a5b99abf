#include "host-rt/memory/result_copy.h"

#include <grp.h>
#include <gshadow.h>
#include <hostrpc/module_format.h>
#include <netdb.h>

#include <algorithm>
#include <cstdlib>

#include "host-rt/base/fatal.h"

namespace hostrpc {
namespace {

// The lists in the C library's databases. The compiler finds only the fields that are strings.
std::vector<ResultMember> library_lists(std::string_view function, uint64_t result) {
  const auto starts = [&](auto... prefixes) { return (... || function.starts_with(prefixes)); };
  if (starts("getgr", "fgetgr")) return {{offsetof(group, gr_mem), true}};
  if (starts("getsg", "fgetsg", "sgetsg"))
    return {{offsetof(sgrp, sg_adm), true}, {offsetof(sgrp, sg_mem), true}};
  if (starts("getnet")) return {{offsetof(netent, n_aliases), true}};
  if (starts("getproto")) return {{offsetof(protoent, p_aliases), true}};
  if (starts("getrpc")) return {{offsetof(rpcent, r_aliases), true}};
  if (starts("getserv")) return {{offsetof(servent, s_aliases), true}};
  if (!starts("gethost")) return {};
  const auto size = static_cast<uint32_t>(reinterpret_cast<const hostent *>(result)->h_length);
  return {{offsetof(hostent, h_aliases), true}, {offsetof(hostent, h_addr_list), true, size}};
}

}  // namespace

uint64_t copy_result(HostResults &results, const Image &image, const CallSite &site,
                     uint64_t result, uint64_t size) {
  const CallShape &shape = site.shape;
  // strerror reuses a buffer only for an unknown number, and its other strings must last.
  const bool is_reused =
      shape.result_is_reused && !(shape.is_c_library && is_loaded_constant(result));
  std::optional<uint64_t> copy;
  if (shape.result == Result::kHostText) {
    copy = results.copy_text(result, is_reused);
  } else {
    std::vector<ResultMember> members;
    if (shape.is_c_library) members = library_lists(site.function, result);
    for (uint32_t i = 0; i < shape.result_strings.count; ++i)
      members.push_back({image.terms[shape.result_strings.first + i].operand});
    copy = results.copy({result, result + std::min(size, UINT64_MAX - result)}, is_reused, members);
  }
  if (!copy) {
    fatal(site,
          "there is no room for a copy of its result beside those that are still valid. "
          "Raise HOSTRPC_RESULT_MIB from " +
              std::to_string(results.memory().size() >> 20) +
              ", or have the function fill a buffer");
  }
  if (!shape.frees_result) return *copy;
  results.let_go(*copy);
  std::free(reinterpret_cast<void *>(result));
  return (image.needs & Image::kOpen) != 0 ? *copy | wire::kAllocatedResult : *copy;
}

}  // namespace hostrpc
