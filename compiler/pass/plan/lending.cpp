#include "compiler/pass/plan/lending.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/IR/Module.h>

#include "common/contracts/outputs.h"

namespace hostrpc::pass {
namespace {

using contracts::PointerEffects;
using contracts::PointerUse;

bool is_trusted(const FoundCall &call) {
  return call.callee.has_library_contract ||
         callee_symbol(*call.instruction).starts_with("__hostrpc_");
}

bool may_follow(const PointerEffects &effects) {
  return effects.reads || effects.writes || effects.frees || effects.reaches_unseen_code;
}

// Returns null if the pages can be used again.
const char *reason_to_close(const PointerEffects *effects, bool has_contract) {
  if (effects != nullptr && effects->keeps)
    return "the function may keep the pointer (pinned memory needs no copy)";
  if (effects != nullptr && effects->frees) return "the function may free the pointer";
  if (effects != nullptr && effects->shows_address)
    return "the function uses the address (pass that apart, as an integer)";
  if (has_contract) return nullptr;
  if (effects == nullptr)
    return "the function's code is not in the build (give it a contract, or build it with "
           "hostrpc-c++)";
  return effects->reaches_unseen_code ? "the function hands the pointer to code that is not in the "
                                        "build (give it a contract)"
                                      : nullptr;
}

bool uses_address(const PointerEffects &effects) { return effects.keeps || effects.shows_address; }

// The host may be able to read an AMD GPU's address, so a later use of that would not fault.
bool keeps_copy(const FoundCall &call, const PointerEffects &effects) {
  return effects.keeps &&
         (may_follow(effects) || call.instruction->getModule()->getTargetTriple().isAMDGCN());
}

// The user's code that is out of sight may share what it keeps with the code that is not.
bool may_keep_copy_of(const FoundCall &call, unsigned index) {
  const Callee &callee = call.callee;
  const contracts::Type &type = callee.signature.parameters[index];
  const std::optional<PointerUse> &stated = callee.use.parameters[index];
  if (stated && stated->extent == Extent::kNone) return false;
  const bool is_data =
      type.kind == contracts::Kind::kPointer && type.pointee.kind != contracts::Kind::kOpaque;
  if (callee.use.effects.empty()) {
    return callee.is_users && callee.number_of(index) != CallArgument::kThis &&
           (type.inner || (is_data && !stated));
  }
  return (is_data && keeps_copy(call, callee.use.effects[index])) ||
         (type.inner && keeps_copy(call, callee.use.footprints[index].inner));
}

bool may_keep_copy(const FoundCall &call) {
  return llvm::any_of(llvm::seq(call.callee.signature.parameters.size()),
                      [&](size_t index) { return may_keep_copy_of(call, index); });
}

// Whether any argument may become a pointer into a copy, with which the others may be compared.
bool may_get_copy(const Callee &callee) {
  for (const auto [type, stated, effects] :
       llvm::zip(callee.signature.parameters, callee.use.parameters, callee.use.effects)) {
    if (stated ? stated->extent != Extent::kNone
               : may_follow(effects) && type.pointee.kind != contracts::Kind::kOpaque)
      return true;
  }
  return callee.signature.is_variadic ||
         llvm::any_of(callee.use.footprints,
                      [](const auto &footprint) { return may_follow(footprint.inner); });
}

// A function that never follows a pointer gets the device's own address, unless another could have
// kept a different one for the same object. Returns nothing if it needs a copy.
std::optional<Extent> extent_without_copy(const FoundCall &call, const PointerEffects &effects) {
  if (may_follow(effects) || keeps_copy(call, effects)) return std::nullopt;
  const bool any_address_matters = llvm::any_of(call.callee.use.effects, uses_address);
  if (any_address_matters && call.meets_kept_copies) return std::nullopt;
  if (!uses_address(effects) && may_get_copy(call.callee)) return std::nullopt;
  return any_address_matters ? Extent::kAddress : Extent::kNone;
}

// A summary does not show what the C library assumes of a pointer, as wcslen does.
uint64_t alignment_for_library(const PointerUse &use, const contracts::Shape &pointee) {
  constexpr uint64_t kMost = alignof(std::max_align_t);
  return llvm::MinAlign(use.extent == Extent::kObject ? 0 : pointee.size, kMost);
}

void align(Loan &loan, const PointerEffects *effects, const contracts::Shape &pointee) {
  loan.steps_back = effects != nullptr && effects->steps_back;
  if (effects != nullptr && !effects->reaches_unseen_code && loan.lending == Lending::kGuarded) {
    loan.alignment_shift = llvm::Log2_64(std::clamp<uint64_t>(
        effects->alignment, alignment_for_library(loan.use, pointee), kPageBytes));
  } else if (loan.use.extent == Extent::kText) {
    loan.alignment_shift = 0;
  }
}

bool only_reads(const PointerEffects *effects) {
  return effects != nullptr && !effects->reaches_unseen_code && !effects->writes && !effects->frees;
}

}  // namespace

bool may_store_pointers(const Callee &callee) {
  const auto may_store = [](const PointerEffects &effects) {
    return effects.keeps || effects.reaches_unseen_code;
  };
  return callee.use.effects.empty() || llvm::any_of(callee.use.effects, may_store) ||
         llvm::any_of(callee.use.footprints,
                      [&](const auto &footprint) { return may_store(footprint.inner); });
}

// The C library leaves errno as its system calls do.
bool may_hide_bad_address(const FoundCall &call) {
  const auto &footprints = call.callee.use.footprints;
  const auto follows_inner = [](const auto &footprint) { return may_follow(footprint.inner); };
  return !is_trusted(call) && call.callee.may_write_errno &&
         (footprints.empty() || llvm::any_of(footprints, follows_inner));
}

void infer_contract(Loan &loan, const Callee &callee, const contracts::Shape &pointee,
                    const contracts::Pieces &pieces, bool is_word, bool leads_on) {
  PointerUse &use = loan.use;
  if (!pieces || pieces->size() > UINT8_MAX || loan.lending != Lending::kGuarded ||
      (use.extent != Extent::kObject && use.extent != Extent::kBytes))
    return;
  // Where a stored pointer is translated depends on whether the user has stated a count.
  if (use.access != Access::kRead &&
      (pointee.kind == contracts::Kind::kPointer || may_store_pointers(callee)))
    return;
  if (pieces->empty()) {
    loan = {{Extent::kNone, Access::kRead}};
    return;
  }
  const bool is_vouched = use.extent == Extent::kBytes && !loan.is_optional;
  const contracts::Piece &first = pieces->front();
  constexpr uint64_t kWidestLoad = 64;
  loan.slack = std::clamp<uint64_t>(pointee.size, kWidestLoad, UINT32_MAX);
  loan.is_optional = !is_vouched;
  if (pieces->size() > 1 || !first.start.empty() || leads_on) {
    use.extent = Extent::kPieces;
    if (!is_vouched) use.size.clear();
    loan.pieces = *pieces;
  } else if (first.access == Access::kWrite && is_word) {
    use = {Extent::kBytes, Access::kWrite, first.size, first.size};
    loan.is_optional = false;
  } else if (is_vouched) {
    llvm::append_range(use.size, first.size);
    use.size.push_back({Term::kLeast});
  } else {
    use = {Extent::kBytes, use.access, first.size};
  }
}

// A struct's contract is for all functions, so it says how much a member points to, and no more.
Loan choose_member_loan(const FoundCall &call, const PointerField &member, Holder holder) {
  const contracts::Shape &pointee = member.field.pointee;
  Loan loan{member.stated.value_or(PointerUse{})};
  PointerUse &use = loan.use;
  if (pointee.kind == contracts::Kind::kOpaque) use.extent = Extent::kNone;
  if (use.extent == Extent::kNone) return loan;
  use.written.clear();
  if (use.access == Access::kWrite) use.access = Access::kReadWrite;
  loan.is_optional = use.extent != Extent::kBytes || (holder != Holder::kView && !is_trusted(call));
  if (is_trusted(call)) return loan;

  loan.lending = Lending::kGuarded;
  std::optional<PointerEffects> effects;
  if (member.effects != nullptr) {
    effects = *member.effects;
    // The other pointer may be one that the host has kept from an earlier call.
    effects->shows_address |= effects->meets_others && call.meets_kept_copies;
    if (!may_follow(*effects) && !effects->meets_others && !keeps_copy(call, *effects) &&
        !(uses_address(*effects) && call.meets_kept_copies)) {
      use = {uses_address(*effects) ? Extent::kAddress : Extent::kNone, Access::kRead};
      loan.may_join_copy = true;
      return loan;
    }
  }
  if (const char *reason = reason_to_close(effects ? &*effects : nullptr, false)) {
    loan.lending = Lending::kClosed;
    loan.reason = effects ? reason : "the function's code is not in the build";
  }
  use.access = only_reads(member.effects) ? Access::kRead : Access::kReadWrite;
  loan.keeps_distances = !effects || effects->meets_others || effects->reaches_unseen_code;
  align(loan, member.effects, pointee);
  infer_contract(loan, call.callee, pointee, member.pieces, holder != Holder::kMemory,
                 member.field.inner && (member.inner_effects == nullptr ||
                                        *member.inner_effects != PointerEffects()));
  return loan;
}

Loan choose_loan(const FoundCall &call, unsigned index, const std::optional<PointerUse> &stated) {
  const Callee &callee = call.callee;
  Loan loan{stated.value_or(PointerUse{})};
  if (is_trusted(call) || loan.use.extent == Extent::kNone || loan.use.extent == Extent::kKept)
    return loan;
  const bool is_parameter = index < callee.signature.parameters.size();
  const contracts::Shape pointee =
      is_parameter ? callee.signature.parameters[index].pointee : contracts::Shape{};
  const PointerEffects *effects =
      index < callee.use.effects.size() && loan.use.extent != Extent::kList
          ? &callee.use.effects[index]
          : nullptr;
  loan.lending = Lending::kGuarded;
  if (const std::optional<Extent> extent =
          !stated && effects != nullptr ? extent_without_copy(call, *effects) : std::nullopt) {
    loan.use = {*extent, Access::kRead};
    loan.may_join_copy = may_get_copy(callee);
    return loan;
  }
  if (const char *reason = reason_to_close(effects, stated.has_value())) {
    loan.lending = Lending::kClosed;
    loan.reason = reason;
  }
  loan.use = with_gaps_kept(loan.use, pointee.kind == contracts::Kind::kAggregate);

  const bool is_all_seen = effects != nullptr && !effects->reaches_unseen_code;
  if (!stated && only_reads(effects) && loan.lending == Lending::kGuarded)
    loan.use.access = Access::kRead;
  loan.checks_access = stated && is_parameter && loan.use.access == Access::kRead &&
                       loan.use.extent != Extent::kList && !only_reads(effects) &&
                       ((callee.has_users_contract && !pointee.is_const) || is_all_seen);
  align(loan, effects, pointee);
  return loan;
}

void mark_calls_that_meet_kept_copies(llvm::MutableArrayRef<FoundCall> calls) {
  const bool any_keeps = llvm::any_of(calls, may_keep_copy);
  for (FoundCall &call : calls) call.meets_kept_copies = any_keeps;
}

}  // namespace hostrpc::pass
