// The methods of Planner for pointers: those among the arguments, and those inside them.
#include <hostrpc/abi.h>
#include <llvm/IR/Module.h>

#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/plan/planner.h"

namespace hostrpc::pass {

using contracts::constant;
using contracts::Kind;
using contracts::PointerUse;
using contracts::Terms;
using llvm::CallInst;
using llvm::Value;

namespace {

// The whole object then takes the place of the count.
bool may_divide_by_zero(const Terms &terms) {
  return std::ranges::adjacent_find(terms, [](const Term &divisor, const Term &next) {
           return next.op == Term::kDivide &&
                  (divisor.op != Term::kConstant || divisor.operand == 0);
         }) != terms.end();
}

// A whole program has only one thread. OpenMP's threads may share a frame on the x86-64 device.
bool is_one_threads(const Value &object) {
  if (const auto *call = dyn_cast<CallInst>(&object))
    return call->getCalledOperand()->getName() == kProgramMemory;
  const auto *local = dyn_cast<llvm::AllocaInst>(&object);
  return local != nullptr && local->getModule()->getTargetTriple().isGPU();
}

}  // namespace

bool Planner::is_packed(unsigned i) {
  return llvm::any_of(fields_of(i), [](const PointerField &found) {
    return found.field.offset % kWordBytes != 0 ||
           (found.stated && llvm::any_of(found.stated->size, straddles_words));
  });
}

contracts::Pieces Planner::usable(const contracts::Pieces &pieces) const {
  const auto is_in_word = [&](const Term &term) {
    return term.op != Term::kArgument ||
           (!prototype_.arguments[term.operand].is_staged() && !straddles_words(term));
  };
  const auto is_usable = [&](const contracts::Piece &piece) {
    return llvm::all_of(piece.start, is_in_word) && llvm::all_of(piece.size, is_in_word);
  };
  return pieces && llvm::all_of(*pieces, is_usable) ? pieces : std::nullopt;
}

bool Planner::may_follow_members(unsigned i) const {
  return i < callee_.signature.parameters.size() && !is_of_helper(call_) &&
         (!callee_.has_library_contract || callee_.use.follows_pointers);
}

std::vector<PointerField> Planner::fields_of(unsigned i) {
  return may_follow_members(i) ? fields_.of_argument(i).value_or(std::vector<PointerField>())
                               : std::vector<PointerField>();
}

void Planner::lead_on(unsigned i, Contract &contract, const Origin &origin) {
  if (!may_follow_members(i) || contract.access == Access::kWrite ||
      (contract.extent != Extent::kObject && contract.extent != Extent::kBytes))
    return;
  const contracts::Type &type = callee_.signature.parameters[i];
  std::optional<std::vector<PointerField>> fields = fields_.of_argument(i);
  if (!fields) {
    if (type.inner)
      contracts_.lead_to(contract, *type.inner, fields_.inner_effects(i), number_of(i));
    contract.is_single |= contract.layout.count != 0 && type.is_reference;
    return;
  }
  for (PointerField &field : *fields) field.pieces = usable(field.pieces);
  contracts_.lead_to(contract, *fields, number_of(i));
  // Only a reference is certain to have all of its struct behind it.
  if (origin.object == nullptr || (type.kind == Kind::kPointer && !type.is_reference)) return;
  for (const PointerField &field : *fields) {
    if (field.field.kind == Kind::kPointer)
      ahead_.add_member(*operand(i), field.field.offset,
                        choose_member_loan(found_, field, Holder::kMemory));
  }
}

void Planner::plan_pointer(unsigned i, const contracts::Type &type) {
  Value *pointer = operand(i);
  const Origin origin = find_origin(*pointer, call_);
  const std::optional<PointerUse> &stated = usages_.arguments[i];
  const bool is_handle = type.pointee.kind == Kind::kOpaque && origin.object == nullptr;
  Loan loan =
      choose_loan(found_, i, is_handle ? stated.value_or(PointerUse{Extent::kNone}) : stated);
  Contract leading{.extent = loan.use.extent, .access = loan.use.access};
  if (!origin.is_null) lead_on(i, leading, origin);
  if (!stated && i < callee_.use.footprints.size())
    infer(loan, type.pointee, usable(callee_.use.footprints[i].pieces), leading.layout, origin);
  const PointerUse &use = loan.use;
  const CallArgument &argument =
      add_pointer(pointer, origin, number_of(i), loan, type.pointee, leading);
  if (callee_.use.no_wait && number_of(i) == CallArgument::kThis && origin.object != nullptr) {
    diagnostics_.error(call_, cannot_forward(site_.function,
                                             "a 'no_wait' method gets 'this' as it is, and this "
                                             "object is the device's; make it on the host"));
  }
  if (use.extent == Extent::kKept && argument.passing == Passing::kLocated &&
      origin.object != nullptr && !call_.hasFnAttr(kInCase)) {
    diagnostics_.error(
        call_, cannot_forward(site_.function,
                              "argument " + std::to_string(number_of(i)) +
                                  " points to device memory, and the function keeps the pointer "
                                  "after it returns; pass a literal, or host or pinned memory"));
  }
}

void Planner::infer(Loan &loan, const contracts::Shape &pointee, const contracts::Pieces &pieces,
                    Layout layout, const Origin &origin) {
  constexpr uint64_t kSmallObjectBytes = 256;
  Loan inferred = loan;
  infer_contract(inferred, callee_, pointee, pieces, true, layout.count != 0);
  const std::optional<uint64_t> size = origin.object != nullptr
                                           ? constant_size(*origin.object, call_.getDataLayout())
                                           : std::nullopt;
  if (inferred.use.extent != Extent::kPieces || size.value_or(UINT64_MAX) > kSmallObjectBytes)
    loan = inferred;
}

void Planner::lend(const Loan &loan, const Origin &origin) {
  if (is_some_literal(*device_.back().value)) return;
  if (loan.use.extent == Extent::kAddress) {
    device_.back().is_shared = loan.may_join_copy;
    return;
  }
  device_.back().why_closed = loan.reason;
  // The C library's inputs and outputs race between threads in any program. Its updates need not.
  const bool is_ordered =
      loan.lending != Lending::kTrusted ||
      (loan.use.access == Access::kReadWrite && loan.use.extent == Extent::kBytes);
  device_.back().is_shared =
      is_ordered && (origin.object == nullptr || !is_one_threads(*origin.object));
}

CallArgument &Planner::add_pointer(Value *pointer, const Origin &origin, uint16_t number,
                                   const Loan &loan, const contracts::Shape &pointee,
                                   const Contract &leading) {
  CallArgument &argument = add(pointer, number);
  argument.stream = named_stream(*pointer, call_);
  device_.back().kind = HOSTRPC_ARG_POINTER;
  // The host looks for a format, and for what it describes, among the pointers.
  if (loan.use.extent == Extent::kNone || (origin.is_null && !usages_.first_formatted))
    return argument;
  if (const auto string = pointed_string(*pointer, call_.getDataLayout())) {
    argument.contract = contracts_.contract_for({loan.use}, {});
    argument.contract.holds_pointers = false;
    argument.passing = Passing::kConstant;
    argument.constant = table_.add_constant(string->bytes);
    argument.offset = string->offset;
    return argument;
  }
  argument.contract = contracts_.contract_for(loan, pointee);
  argument.contract.layout = leading.layout;
  argument.contract.is_single = leading.is_single;
  argument.passing = Passing::kLocated;
  locate(*pointer, origin, loan, leading.layout);
  lend(loan, origin);
  return argument;
}

void Planner::locate(Value &pointer, const Origin &origin, const Loan &loan, Layout layout) {
  DeviceArgument &device = device_.back();
  PointerUse use = loan.use;
  use.size = on_wire(use.size);
  if (use.extent == Extent::kAddress ||
      (use.access != Access::kWrite && use.extent != Extent::kList && is_some_literal(pointer))) {
    device.send_address_only();
    device.object = use.extent == Extent::kAddress ? origin.object : nullptr;
    return;
  }
  device.choose_kind(use);
  if (use.extent == Extent::kPieces) {
    device.send_guess(constant(0));
    ahead_.add_pieces(pointer, origin.object, loan.pieces, layout);
  } else if (use.extent == Extent::kObject && layout.count != 0) {
    device.send_guess(constant(layout.size), HOSTRPC_ARG_OR_OBJECT);
  } else if (loan.is_optional) {
    device.kind &= ~HOSTRPC_ARG_EXACT;
  }
  device.object = origin.object;
  device.host_finds_object = origin.object == nullptr;
  // What is only read has its own end, so its object's bounds are not worth a list.
  const bool may_be_whole = use.extent == Extent::kObject || use.extent == Extent::kPieces ||
                            loan.is_optional || may_divide_by_zero(use.size);
  const bool needs_bounds = origin.object == nullptr && use.extent != Extent::kKept &&
                            (use.access != Access::kRead || may_be_whole);
  device.needs_list = needs_bounds && origin.may_be_on_chip;
  if (origin.object == nullptr && device.is_looked_up()) table_.require(Image::kDeviceOnlyRanges);
  if (needs_bounds && (use.size.empty() || may_be_whole)) table_.require(Image::kBounds);
}

void Planner::plan_aggregate(unsigned i) {
  const HostValue &layout = prototype_.arguments[i];
  const contracts::Type type = source_type(i);
  if (layout.is_staged()) {
    const Origin origin = find_origin(*operand(i), call_);
    Contract leading;
    lead_on(i, leading, origin);
    leading.is_single = leading.layout.count != 0;
    add_pointer(operand(i), origin, number_of(i),
                {{Extent::kBytes, Access::kRead, constant(layout.size)}}, {}, leading)
        .contract.holds_pointers = type.holds_pointers;
    return;
  }
  const std::vector<PointerField> fields = fields_of(i);
  const llvm::Align alignment = call_.getParamAlign(callee_.first_operand + i).valueOrOne();
  for (uint64_t offset = 0; offset < layout.size; offset += kWordBytes) {
    const auto field = llvm::find_if(
        fields, [&](const PointerField &found) { return found.field.offset == offset; });
    llvm::Type *word_type = builder_.getIntNTy(8 * std::min(layout.size - offset, kWordBytes));
    Value *word = builder_.CreateAlignedLoad(
        field != fields.end() ? builder_.getPtrTy() : word_type,
        builder_.CreateConstGEP1_64(builder_.getInt8Ty(), operand(i), offset),
        commonAlignment(alignment, offset));
    // A member may be uninitialised.
    if (type.holds_pointers || !fields.empty()) word = builder_.CreateFreeze(word);
    CallArgument &argument =
        field != fields.end() ? plan_member(i, *field, *word)
                              : add(builder_.CreateZExt(word, builder_.getInt64Ty()), number_of(i));
    if (argument.passing == Passing::kValue) argument.contract.holds_pointers = type.holds_pointers;
  }
}

CallArgument &Planner::plan_member(unsigned i, PointerField member, Value &pointer) {
  const contracts::Field &field = member.field;
  if (field.kind == Kind::kCode) return add(host_address(builder_, &pointer, table_), number_of(i));
  if (member.stated) {
    for (Term &term : member.stated->size) {
      if (term.op != Term::kMember) continue;
      term.op = Term::kArgument;
      term.operand = i;
    }
  }
  member.pieces = usable(member.pieces);
  const std::optional<uint32_t> type = source_type(i).inner;
  const bool is_view =
      type && llvm::any_of(callee_.signature.structs[*type].fields,
                           [](const contracts::Field &own) { return !own.view_size.empty(); });
  const Loan loan = choose_member_loan(found_, member, is_view ? Holder::kView : Holder::kWords);
  Contract leading;
  if (field.inner && loan.use.extent != Extent::kNone && loan.use.extent != Extent::kAddress &&
      loan.use.access != Access::kWrite)
    contracts_.lead_to(leading, *field.inner, member.inner_effects, number_of(i));
  CallArgument &argument = add_pointer(&pointer, {}, number_of(i), loan, field.pointee, leading);
  if (argument.passing != Passing::kValue) name_member(argument, field);
  num_member_pointers_ += loan.is_optional && argument.passing == Passing::kLocated ? 1 : 0;
  return argument;
}

DeviceArgument &Planner::add_ahead(Value *pointer, const Terms &size, uint32_t flags) {
  add(pointer, 1) = {.contract = {Extent::kAhead, Access::kRead, false},
                     .passing = Passing::kLocated};
  DeviceArgument &device = device_.back();
  device.send_guess(size, flags);
  return device;
}

void Planner::add_bytes_ahead() {
  const auto word_of = [&](const Term &term) {
    return to_wire(builder_, to_generic(builder_, device_[term.operand].value));
  };
  const bool lists_objects = llvm::any_of(device_, std::mem_fn(&DeviceArgument::needs_list));
  const bool leads_on = !site_.members.empty() || num_member_pointers_ > 1;
  for (const BytesAhead::Bytes &bytes :
       ahead_.emit(builder_, std::bind_front(&Planner::on_wire, this), word_of)) {
    const Terms size{{.op = Term::kArgument, .operand = static_cast<uint32_t>(device_.size())}};
    add(bytes.size, 1);
    DeviceArgument &device = add_ahead(bytes.start, size);
    device.object = bytes.object;
    device.needs_list = bytes.object == nullptr && (lists_objects || leads_on);
  }
  if (!leads_on) return;
  // This one brings only the list of objects, from which the lane answers the host.
  DeviceArgument &device = add_ahead(llvm::ConstantPointerNull::get(builder_.getPtrTy()),
                                     constant(0), HOSTRPC_ARG_LEADS_ON);
  device.needs_list = device.host_finds_object = true;
  device.is_shared = !callee_.has_library_contract;
  site_.shape.answers_requests = true;
  table_.require(Image::kBounds);
  table_.require(Image::kDeviceOnlyRanges);
}

Contract &Planner::add_result_memory(Value *memory, uint64_t size) {
  return add_pointer(memory, find_origin(*memory, call_), CallArgument::kResult,
                     {{Extent::kBytes, Access::kWrite, constant(size), constant(size)}})
      .contract;
}

}  // namespace hostrpc::pass
