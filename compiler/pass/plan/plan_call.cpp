#include <hostrpc/abi.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/thread_state.h"
#include "compiler/pass/plan/planner.h"
#include "compiler/pass/plan/result_members.h"

namespace hostrpc::pass {

using contracts::Kind;
using contracts::Terms;
using llvm::Attribute;
using llvm::Value;

namespace {

HostValue host_value(const contracts::Type &source, llvm::Type *type) {
  if (source.kind == Kind::kAggregate)
    return {.size = source.size, .alignment = source.alignment, .passing = source.passing};
  if (type->isIntegerTy(128)) return {.scalar = type, .size = 16, .alignment = 16};
  return {.scalar = type};
}

}  // namespace

HostCall Planner::plan() {
  const auto shown = [&](llvm::StringRef key, const std::string &otherwise) {
    return call_.hasFnAttr(key) ? call_.getFnAttr(key).getValueAsString().str() : otherwise;
  };
  site_.function = shown(records::kShownName, callee_name(call_));
  site_.location = shown(records::kShownPlace, source_location(call_));
  if (!usages_.problem.empty())
    diagnostics_.error(call_, cannot_forward(site_.function, usages_.problem));
  lay_out();
  for (unsigned i = 0; i < prototype_.arguments.size(); ++i) plan_argument(i);
  if (prototype_.is_through_pointer)
    add(call_.getArgOperand(callee_.end_operand), CallArgument::kThis).passing = Passing::kCode;
  result_memory_ = plan_result(found_, prototype_.result, site_, table_, diagnostics_,
                               std::bind_front(&Planner::add_result_memory, this),
                               std::bind_front(&Planner::on_wire, this));
  add_bytes_ahead();
  if (found_.carries_errno) add(errno_address(builder_), CallArgument::kResult);
  const bool posts =
      found_.may_post && llvm::all_of(device_, std::mem_fn(&DeviceArgument::can_be_posted));
  if (!posts) name_caller();
  finish_shape();
  add_result_members(found_, side_files_, first_words_, site_, table_, diagnostics_);

  site_.prototype = table_.add_prototype(prototype_);
  const contracts::Type &result = callee_.signature.result;
  const bool may_lead_to_data =
      result.kind == Kind::kPointer ? result.pointee.kind != Kind::kOpaque : result.holds_pointers;
  return {.instruction = &call_,
          .call_no = table_.add_site(site_),
          .arguments = std::move(device_),
          .result_memory = result_memory_,
          .needs_acquire = may_lead_to_data && !posts,
          .carries_errno = found_.carries_errno,
          .may_reach_errno = found_.may_reach_errno,
          .posts = posts,
          .team = callee_.team};
}

void Planner::lay_out() {
  prototype_.symbol = callee_symbol(call_);
  prototype_.is_through_pointer = is_through_pointer(call_);
  if (uint32_t slot = 0;
      !call_.getFnAttr(records::kVirtualSlot).getValueAsString().getAsInteger(10, slot)) {
    prototype_.virtual_slot = slot;
  }
  if (callee_.signature.is_variadic)
    prototype_.first_variadic = callee_.signature.parameters.size();
  prototype_.result = host_value(callee_.signature.result, call_.getType());
  uint32_t next_word = 0;
  for (unsigned i = 0; i < usages_.arguments.size(); ++i) {
    HostValue &value =
        prototype_.arguments.emplace_back(host_value(source_type(i), operand(i)->getType()));
    for (const auto extension : {Attribute::SExt, Attribute::ZExt}) {
      if (call_.paramHasAttr(callee_.first_operand + i, extension)) value.extension = extension;
    }
    value.is_packed = value.scalar == nullptr && !value.is_staged() && is_packed(i);
    first_words_.push_back(next_word);
    next_word += value.num_words();
  }
  first_words_.push_back(next_word);
}

Terms Planner::on_wire(Terms terms) const {
  for (Term &term : terms) {
    if (term.op != Term::kArgument && term.op != Term::kPointee) continue;
    term.operand = first_words_[term.operand] + term.offset / kWordBytes;
    term.offset %= kWordBytes;
  }
  return terms;
}

CallArgument &Planner::add(Value *value, uint16_t number) {
  device_.push_back({value});
  return site_.arguments.emplace_back(
      CallArgument{.contract = {.holds_pointers = false}, .number = number});
}

void Planner::plan_argument(unsigned i) {
  const contracts::Type type = source_type(i);
  Value *value = operand(i);
  if (type.kind == Kind::kAggregate) return plan_aggregate(i);
  if (prototype_.arguments[i].is_in_pieces()) {
    for (const unsigned shift : {0, 64})
      add(builder_.CreateTrunc(builder_.CreateLShr(value, shift), builder_.getInt64Ty()),
          number_of(i));
  } else if (type.kind == Kind::kCode || is_token(*value)) {
    add(host_address(builder_, value, table_), number_of(i)).passing = Passing::kCode;
  } else if (!value->getType()->isPointerTy()) {
    add(value, number_of(i));
  } else {
    plan_pointer(i, type);
  }
}

void Planner::name_caller() {
  const auto first = llvm::find_if(device_, [](const DeviceArgument &argument) {
    return argument.is_shared || argument.is_closed();
  });
  site_.shape.names_caller = first != device_.end();
  if (site_.shape.names_caller) first->kind |= HOSTRPC_ARG_NAMES_CALLER;
}

void Planner::finish_shape() {
  CallShape &shape = site_.shape;
  if (usages_.first_formatted) {
    shape.format = callee_.use.format;
    shape.format_argument = first_words_[callee_.use.format_parameter];
    shape.first_formatted = first_words_[*usages_.first_formatted];
  }
  shape.carries_errno = found_.carries_errno;
  shape.num_arguments = site_.arguments.size();
  shape.num_members = site_.members.size();
  shape.num_located = llvm::count_if(device_, std::mem_fn(&DeviceArgument::is_located));
  shape.direct =
      shape.num_located == 0 && shape.result == Result::kValue &&
      llvm::none_of(site_.arguments, [](const CallArgument &argument) {
        return argument.contract.extent == Extent::kFormatted || argument.passing == Passing::kCode;
      });
  shape.is_c_library = callee_.has_library_contract;
  shape.may_hide_bad_address = may_hide_bad_address(found_);
  shape.prints_to_buffer = shape.is_c_library && callee_.use.format == Format::kPrintf;
  if (shape.direct) omit_constants();
}

void Planner::omit_constants() {
  const auto is_constant = [](const CallArgument &argument) {
    return argument.passing == Passing::kConstant;
  };
  const size_t count = llvm::count_if(site_.arguments, is_constant);
  if (count > std::numeric_limits<decltype(CallShape::num_omitted)>::max()) return;
  site_.shape.num_omitted = count;
  for (const auto [device, argument] : llvm::zip(device_, site_.arguments))
    device.is_omitted = is_constant(argument);
}

HostCall plan_call(const FoundCall &call, const contracts::ContractSet &side_files,
                   CallTable &table, Diagnostics &diagnostics) {
  return Planner(call, side_files, table, diagnostics).plan();
}

}  // namespace hostrpc::pass
