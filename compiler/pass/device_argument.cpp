#include "compiler/pass/device_argument.h"

#include <hostrpc/abi.h>

namespace hostrpc::pass {

using contracts::constant;
using contracts::Terms;

void DeviceArgument::choose_kind(const contracts::PointerUse &use) {
  const bool is_fetched =
      use.access != Access::kWrite && use.extent != Extent::kList && use.extent != Extent::kKept;
  kind = HOSTRPC_ARG_POINTER | (is_fetched ? HOSTRPC_ARG_TO_HOST : 0) |
         (!is_fetched || use.access != Access::kRead ? HOSTRPC_ARG_FROM_HOST : 0);
  if (use.access == Access::kWrite && use.extent == Extent::kBytes && use.written.empty()) {
    // size * (size <= kSmallOutputBytes)
    kind |= HOSTRPC_ARG_TO_HOST;
    for (const Terms &part :
         {use.size, use.size, constant(kSmallOutputBytes), {{Term::kAtMost}, {Term::kMultiply}}}) {
      llvm::append_range(ahead, part);
    }
  } else if (!is_fetched) {
    return;
  } else if (use.extent == Extent::kNumber ||
             (use.extent == Extent::kWideText && use.size.empty())) {
    ahead = constant(kLikelyNumberBytes);
  } else if (use.extent == Extent::kFormatted && use.access != Access::kRead) {
    ahead = constant(sizeof(double));
  } else {
    ahead = use.size;
  }
  const bool is_text = use.extent == Extent::kText || use.extent == Extent::kNumber ||
                       (use.extent == Extent::kFormatted && use.access == Access::kRead);
  kind |= (is_text ? HOSTRPC_ARG_TEXT : 0) | (ahead.empty() ? 0 : HOSTRPC_ARG_SIZED);
}

bool DeviceArgument::is_located() const {
  return (kind & (HOSTRPC_ARG_TO_HOST | HOSTRPC_ARG_FROM_HOST)) != 0;
}

}  // namespace hostrpc::pass
