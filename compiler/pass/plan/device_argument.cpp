#include "compiler/pass/plan/device_argument.h"

#include <hostrpc/abi.h>

#include "compiler/pass/ir/formula.h"

namespace hostrpc::pass {

using contracts::constant;

void DeviceArgument::choose_kind(const contracts::PointerUse &use) {
  const bool is_fetched =
      use.access != Access::kWrite && use.extent != Extent::kList && use.extent != Extent::kKept;
  kind = HOSTRPC_ARG_POINTER | (is_fetched ? HOSTRPC_ARG_TO_HOST : 0) |
         (!is_fetched || use.access != Access::kRead ? HOSTRPC_ARG_FROM_HOST : 0);
  if (use.access == Access::kWrite && use.extent == Extent::kBytes && use.written.empty())
    kind |= HOSTRPC_ARG_TO_HOST;
  if (use.extent == Extent::kNumber || (use.extent == Extent::kWideText && use.size.empty())) {
    ahead = constant(kLikelyNumberBytes);
  } else if (use.extent == Extent::kFormatted && use.access != Access::kRead) {
    ahead = constant(sizeof(double));
  } else if (device_can_evaluate(use.size)) {
    ahead = use.size;
    kind |= use.extent == Extent::kBytes || use.extent == Extent::kText ? HOSTRPC_ARG_EXACT : 0;
  } else {
    ahead = constant(0);
  }
  const bool is_text = use.extent == Extent::kText || use.extent == Extent::kNumber ||
                       (use.extent == Extent::kFormatted && use.access == Access::kRead);
  kind |= (is_text ? HOSTRPC_ARG_TEXT : 0) | (ahead.empty() ? 0 : HOSTRPC_ARG_SIZED);
}

void DeviceArgument::send_guess(contracts::Terms size, uint32_t flags) {
  kind = (kind & ~HOSTRPC_ARG_EXACT) | flags | HOSTRPC_ARG_POINTER | HOSTRPC_ARG_TO_HOST |
         HOSTRPC_ARG_SIZED;
  ahead = std::move(size);
}

void DeviceArgument::send_address_only() {
  kind = HOSTRPC_ARG_POINTER | HOSTRPC_ARG_TO_HOST | HOSTRPC_ARG_SIZED | HOSTRPC_ARG_EXACT;
  ahead = constant(0);
  host_finds_object = true;
}

bool DeviceArgument::is_looked_up() const {
  return is_located() && (kind & (HOSTRPC_ARG_TEXT | HOSTRPC_ARG_SIZED)) != 0;
}

bool DeviceArgument::can_be_posted() const {
  if (is_closed()) return false;
  return !is_located() || (kind & (HOSTRPC_ARG_EXACT | HOSTRPC_ARG_FROM_HOST)) == HOSTRPC_ARG_EXACT;
}

bool DeviceArgument::is_located() const {
  return (kind & (HOSTRPC_ARG_TO_HOST | HOSTRPC_ARG_FROM_HOST)) != 0;
}

}  // namespace hostrpc::pass
