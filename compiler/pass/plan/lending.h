// Chooses how a host function gets a pointer into device memory. The default is the safe form, and
// a summary or a contract allows a cheaper one.
#pragma once

#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

struct Loan {
  contracts::PointerUse use;
  Lending lending = Lending::kTrusted;
  uint8_t alignment_shift = Contract().alignment_shift;
  bool steps_back = false;
  bool checks_access = false;
  bool may_join_copy = false;  // With Extent::kAddress: it may point into another argument's copy.
  const char *reason = "";     // For a remark: why the pages are closed, and what would spare that.
};

// `stated` is what a contract or a format says of argument `index`, or else of its type.
Loan choose_loan(const FoundCall &call, unsigned index,
                 const std::optional<contracts::PointerUse> &stated);

// Sets FoundCall::meets_kept_copies.
void mark_calls_that_meet_kept_copies(llvm::MutableArrayRef<FoundCall> calls);

}  // namespace hostrpc::pass
