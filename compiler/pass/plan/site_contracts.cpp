#include "compiler/pass/plan/site_contracts.h"

namespace hostrpc::pass {

using contracts::Kind;
using contracts::PointerEffects;

// The size of a layout that ends in a flexible array.
constexpr uint32_t kOpenEnded = UINT32_MAX;

void name_member(CallArgument &argument, const contracts::Field &field) {
  field.name.copy(argument.member, sizeof argument.member - 1);
}

Contract SiteContracts::contract_for(const Loan &loan, const contracts::Shape &pointee) {
  const Callee &callee = call_.callee;
  const bool is_whole = loan.use.extent == Extent::kObject;
  const Contract contract{
      .extent = loan.use.extent,
      .access = loan.use.access,
      .holds_pointers =
          is_whole || pointee.holds_pointers ||
          (pointee.kind == Kind::kVoid && callee.has_users_contract && may_store_pointers(callee)),
      .checks_access = loan.checks_access,
      .has_pointer_type = pointee.holds_pointers,
      .steps_back = loan.steps_back,
      .lending = loan.lending,
      .alignment_shift = loan.alignment_shift,
      .size = table_.add_formula(is_whole && pointee.holds_pointers && !pointee.is_const
                                     ? contracts::constant(pointee.size)
                                     : on_wire_(loan.use.size)),
      .written = table_.add_formula(on_wire_(loan.use.written)),
      .slack = loan.slack,
      .first_piece = static_cast<uint32_t>(loan.pieces.empty() ? 0 : site_.pieces.size()),
      .num_pieces = static_cast<uint8_t>(loan.pieces.size()),
      .is_optional = loan.is_optional,
      .keeps_distances = loan.keeps_distances};
  for (const contracts::Piece &piece : loan.pieces) {
    site_.pieces.push_back(
        {table_.add_formula(on_wire_(piece.start)), table_.add_formula(on_wire_(piece.size))});
  }
  return contract;
}

// Returns nothing if the function has no use for the field.
std::optional<Member> SiteContracts::member_for(const PointerField &found, uint16_t number) {
  const contracts::Field &field = found.field;
  Member member{{.contract = {}, .number = number},
                static_cast<uint32_t>(field.offset),
                static_cast<uint32_t>(field.count)};
  Contract &contract = member.pointer.contract;
  name_member(member.pointer, field);
  if (field.kind == Kind::kCode) {
    if (found.effects != nullptr && *found.effects == PointerEffects()) return std::nullopt;
    member.pointer.passing = Passing::kCode;
    contract = {.extent = Extent::kNone, .access = Access::kRead, .holds_pointers = false};
  } else if (field.kind == Kind::kPointer) {
    const Loan loan = choose_member_loan(call_, found, Holder::kMemory);
    if (loan.use.extent == Extent::kNone) return std::nullopt;
    member.pointer.passing = Passing::kLocated;
    contract = contract_for(loan, field.pointee);
  } else {
    if (field.inner) contract.layout = layout_of(*field.inner, found.effects, number);
    if (contract.layout.count == 0) return std::nullopt;
  }
  return member;
}

Layout SiteContracts::add_members(llvm::ArrayRef<PointerField> fields, uint64_t size,
                                  uint16_t number) {
  std::vector<Member> members;
  std::vector<Pointee> pointees;
  for (const PointerField &found : fields) {
    const std::optional<Member> member = member_for(found, number);
    if (!member) continue;
    const Contract &contract = member->pointer.contract;
    if (found.field.kind == Kind::kPointer && found.field.inner &&
        contract.extent != Extent::kAddress)
      pointees.push_back({members.size(), *found.field.inner, found.inner_effects});
    if (member->count == Member::kFlexible || contract.layout.size == kOpenEnded) size = kOpenEnded;
    members.push_back(*member);
  }
  if (members.empty()) return {};
  const size_t first = site_.members.size();
  llvm::append_range(site_.members, members);
  for (const Pointee &pointee : pointees)
    pointees_.push_back({first + pointee.member, pointee.type, pointee.effects});
  return {static_cast<uint32_t>(size), static_cast<uint32_t>(first),
          static_cast<uint32_t>(members.size())};
}

Layout SiteContracts::layout_of(uint32_t type, const PointerEffects *effects, uint16_t number) {
  const auto key = std::tuple(type, effects, number);
  if (const auto known = layouts_.find(key); known != layouts_.end()) return known->second;
  const Layout layout = add_members(fields_.of_struct(type, effects),
                                    call_.callee.signature.structs[type].size, number);
  return layouts_[key] = layout;
}

void SiteContracts::set_layout(Contract &contract, Layout layout) const {
  contract.layout = layout;
  contract.is_single = layout.size == kOpenEnded;
}

void SiteContracts::add_pointees() {
  while (!pointees_.empty()) {
    const auto [member, type, effects] = pointees_.back();
    pointees_.pop_back();
    const Layout layout = layout_of(type, effects, site_.members[member].pointer.number);
    set_layout(site_.members[member].pointer.contract, layout);
  }
}

void SiteContracts::lead_to(Contract &contract, uint32_t type, const PointerEffects *effects,
                            uint16_t number) {
  set_layout(contract, layout_of(type, effects, number));
  add_pointees();
}

void SiteContracts::lead_to(Contract &contract, llvm::ArrayRef<PointerField> fields,
                            uint16_t number) {
  uint64_t size = 0;
  const auto cover = [&](const contracts::Terms &terms) {
    for (const Term &term : terms) {
      if (term.op == Term::kMember) size = std::max<uint64_t>(size, term.offset + term.bytes);
    }
  };
  for (const PointerField &found : fields) {
    size = std::max(size, found.field.offset + sizeof(void *));
    if (found.stated) cover(found.stated->size);
    for (const contracts::Piece &piece : found.pieces.value_or(std::vector<contracts::Piece>())) {
      cover(piece.start);
      cover(piece.size);
    }
  }
  contract.layout = add_members(fields, size, number);
  contract.is_single = contract.layout.count != 0;
  add_pointees();
}

}  // namespace hostrpc::pass
