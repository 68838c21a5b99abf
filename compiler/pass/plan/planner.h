// Decides how each argument and the result of one call cross, and records that in the call table.
#pragma once

#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/plan/bytes_ahead.h"
#include "compiler/pass/plan/site_contracts.h"

namespace hostrpc::pass {

class Planner {
 public:
  Planner(const FoundCall &found, const contracts::ContractSet &side_files, CallTable &table,
          Diagnostics &diagnostics)
      : found_(found),
        call_(*found.instruction),
        callee_(found.callee),
        side_files_(side_files),
        table_(table),
        diagnostics_(diagnostics),
        builder_(&call_),
        usages_(find_usages(found)),
        fields_(found, side_files, diagnostics),
        contracts_(found, fields_, table, site_,
                   [this](contracts::Terms terms) { return on_wire(std::move(terms)); }) {}

  HostCall plan();

 private:
  static constexpr uint64_t kWordBytes = 8;

  static bool straddles_words(const Term &term) {
    return term.offset % kWordBytes + term.bytes > kWordBytes;
  }
  llvm::Value *operand(unsigned i) const { return call_.getArgOperand(callee_.first_operand + i); }
  uint16_t number_of(unsigned i) const { return callee_.number_of(i); }
  contracts::Type source_type(unsigned i) const {
    return i < callee_.signature.parameters.size() ? callee_.signature.parameters[i]
                                                   : contracts::Type{};
  }

  // plan_call.cpp: the message as a whole.

  void lay_out();
  contracts::Terms on_wire(contracts::Terms terms) const;
  CallArgument &add(llvm::Value *value, uint16_t number);
  void plan_argument(unsigned i);
  void name_caller();
  void finish_shape();
  void omit_constants();

  // plan_pointers.cpp: the pointers among the arguments, and inside them.

  bool is_packed(unsigned i);
  // Returns nothing if a piece depends on a field that is not within one word of the message.
  contracts::Pieces usable(const contracts::Pieces &pieces) const;
  // The C library says which of its functions follow pointers inside their arguments.
  bool may_follow_members(unsigned i) const;
  std::vector<PointerField> fields_of(unsigned i);
  // Gives argument `i`'s contract the layout of what it points to.
  void lead_on(unsigned i, Contract &contract, const Origin &origin);
  void plan_pointer(unsigned i, const contracts::Type &type);
  // A small object goes ahead whole, which costs less than to pick its pieces.
  void infer(Loan &loan, const contracts::Shape &pointee, const contracts::Pieces &pieces,
             Layout layout, const Origin &origin);
  void lend(const Loan &loan, const Origin &origin);
  // `leading` has the layout of what the pointer points to.
  CallArgument &add_pointer(llvm::Value *pointer, const Origin &origin, uint16_t number,
                            const Loan &loan, const contracts::Shape &pointee = {},
                            const Contract &leading = {});
  void locate(llvm::Value &pointer, const Origin &origin, const Loan &loan, Layout layout);
  void plan_aggregate(unsigned i);
  // A pointer among a struct's words is an argument like any other.
  CallArgument &plan_member(unsigned i, PointerField member, llvm::Value &pointer);
  DeviceArgument &add_ahead(llvm::Value *pointer, const contracts::Terms &size, uint32_t flags = 0);
  void add_bytes_ahead();
  Contract &add_result_memory(llvm::Value *memory, uint64_t size);

  const FoundCall &found_;
  llvm::CallInst &call_;
  const Callee &callee_;
  const contracts::ContractSet &side_files_;
  CallTable &table_;
  Diagnostics &diagnostics_;
  llvm::IRBuilder<> builder_;
  PointerUsages usages_;
  Prototype prototype_;
  std::vector<uint32_t> first_words_;  // Each argument's place on the wire, and then their end.
  Site site_;
  PointerFields fields_;
  SiteContracts contracts_;
  BytesAhead ahead_;
  std::vector<DeviceArgument> device_;
  llvm::Value *result_memory_ = nullptr;
  unsigned num_member_pointers_ = 0;  // Among the words, whose objects the host may ask for.
};

}  // namespace hostrpc::pass
