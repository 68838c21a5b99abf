// What kernels call before they use the copy of a host-owned result in a way that is not proven.
#include <hostrpc/library_helpers.h>

#include "host-rt/library/helper.h"

using namespace hostrpc;

void __hostrpc_host_check_result(uint64_t root, uint64_t address, size_t size, bool is_late,
                                 library::CheckedResult *found) {
  const KeptErrno kept;
  HostResults &results = *Invoker::current_binding().results();
  *found = {{}, results.memory().begin, results.memory().end};
  if (root - results.memory().begin >= results.memory().size()) return;

  // A loop that calls the host between its reads would otherwise compare all of a large table.
  constexpr uint64_t kWindow = 4096;
  const Range wanted = is_late ? Range{address & -kWindow, (address + size + kWindow) & -kWindow}
                               : Range{0, UINT64_MAX};
  if (is_late && !results.refresh(root, wanted)) fatal(*current_call(), HostResults::kOutgrown);
  const std::optional<Range> copy = results.find(root);
  if (!copy) {
    fatal(*current_call(),
          "the kernel uses a pointer that is outside the copy of its result, or whose copy has "
          "given way to later ones. Give the contract the full size, or raise HOSTRPC_RESULT_MIB");
  }
  if (size != 0 && (!copy->reaches(address) || size > copy->end - address)) {
    fatal(*current_call(), "the kernel uses " + std::to_string(size) + " bytes at offset " +
                               std::to_string(static_cast<int64_t>(address - copy->begin)) +
                               " of its result, and the contract names only " +
                               std::to_string(copy->size()) +
                               ". Give the contract the full size, as in HOSTRPC(host(count))");
  }
  const uint64_t begin = std::clamp(wanted.begin, copy->begin, copy->end);
  found->window = {copy->begin, copy->size(), begin,
                   std::clamp(wanted.end, begin, copy->end) - begin};
}

void __hostrpc_host_keep_result(uint64_t address) {
  const KeptErrno kept;
  Invoker::current_binding().results()->keep(address, about(*current_call()));
}
