// Writes loans into one call site's tables, with the layouts that lead on from them.
#pragma once

#include "compiler/pass/plan/lending.h"

namespace hostrpc::pass {

class SiteContracts {
 public:
  // `on_wire` turns a formula's parameters into words of the message.
  using OnWire = std::function<contracts::Terms(contracts::Terms)>;
  SiteContracts(const FoundCall &call, PointerFields &fields, CallTable &table, Site &site,
                OnWire on_wire)
      : call_(call), fields_(fields), table_(table), site_(site), on_wire_(std::move(on_wire)) {}

  Contract contract_for(const Loan &loan, const contracts::Shape &pointee);

  // These set the contract's layout, unless the function uses no pointer of it. `number` is that of
  // the argument.
  void lead_to(Contract &contract, llvm::ArrayRef<PointerField> fields, uint16_t number);
  void lead_to(Contract &contract, uint32_t type, const contracts::PointerEffects *effects,
               uint16_t number);

 private:
  Layout layout_of(uint32_t type, const contracts::PointerEffects *effects, uint16_t number);
  std::optional<Member> member_for(const PointerField &found, uint16_t number);
  Layout add_members(llvm::ArrayRef<PointerField> fields, uint64_t size, uint16_t number);
  void set_layout(Contract &contract, Layout layout) const;
  void add_pointees();

  struct Pointee {
    size_t member;
    uint32_t type;
    const contracts::PointerEffects *effects;
  };

  const FoundCall &call_;
  PointerFields &fields_;
  CallTable &table_;
  Site &site_;
  OnWire on_wire_;
  std::map<std::tuple<uint32_t, const contracts::PointerEffects *, uint16_t>, Layout> layouts_;
  std::vector<Pointee> pointees_;  // Their layouts come later, as types may point to each other.
};

// Names a member in messages.
void name_member(CallArgument &argument, const contracts::Field &field);

}  // namespace hostrpc::pass
