// Chooses how a host function gets a pointer into device memory. The default is the safe form, and
// a summary or a contract allows a cheaper one.
#pragma once

#include "compiler/pass/plan/pointer_fields.h"

namespace hostrpc::pass {

struct Loan {
  contracts::PointerUse use;
  Lending lending = Lending::kTrusted;
  uint8_t alignment_shift = Contract().alignment_shift;
  bool steps_back = false;
  bool checks_access = false;
  bool may_join_copy = false;  // With Extent::kAddress: it may point into another argument's copy.
  const char *reason = "";     // For a remark: why the pages are closed, and what would spare that.
  std::vector<contracts::Piece> pieces = {};  // With Extent::kPieces.
  // See Contract.
  uint32_t slack = 0;
  bool is_optional = false;
  bool keeps_distances = false;
};

// Where the function finds a member.
enum class Holder : uint8_t {
  kMemory,
  kWords,  // In a struct that the message has by value.
  kView,   // Likewise, and that is a view, which vouches for its elements as a contract does.
};

// `stated` is what a contract or a format says of argument `index`, or else of its type.
Loan choose_loan(const FoundCall &call, unsigned index,
                 const std::optional<contracts::PointerUse> &stated);
Loan choose_member_loan(const FoundCall &call, const PointerField &member, Holder holder);

// Whether the function may store one of its pointers other than through a T **.
bool may_store_pointers(const Callee &callee);

// See CallShape::may_hide_bad_address.
bool may_hide_bad_address(const FoundCall &call);

// Narrows the loan of a whole object, or of a view, to the bytes that the function's code can
// reach. Only a word of the message can become an output. Bytes that lead on to other pointers are
// fetched in whole elements.
void infer_contract(Loan &loan, const Callee &callee, const contracts::Shape &pointee,
                    const contracts::Pieces &pieces, bool is_word, bool leads_on);

// Sets FoundCall::meets_kept_copies.
void mark_calls_that_meet_kept_copies(llvm::MutableArrayRef<FoundCall> calls);

}  // namespace hostrpc::pass
