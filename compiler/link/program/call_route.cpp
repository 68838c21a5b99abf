#include "compiler/link/program/call_route.h"

#include "compiler/common/records.h"
#include "compiler/common/signature_record.h"
#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;
using contracts::Kind;
using contracts::PointerUse;

namespace {

bool is_word(const Type *type) {
  return type->isVoidTy() || type->isPointerTy() || type->isFloatTy() || type->isDoubleTy() ||
         (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

bool has_plain_types(const CallInst &call, const contracts::Signature &signature) {
  const auto is_plain = [](const contracts::Type &type) {
    return type.kind != Kind::kAggregate && type.kind != Kind::kList && type.kind != Kind::kCode;
  };
  return is_word(call.getType()) && is_plain(signature.result) &&
         all_of(call.args(), [](const Value *argument) { return is_word(argument->getType()); }) &&
         all_of(signature.parameters, is_plain) && !call.hasByValArgument() &&
         !call.hasStructRetAttr();
}

bool says_how_much(const PointerUse &use) {
  switch (use.extent) {
    case Extent::kObject:
    case Extent::kKept:
    case Extent::kList: return false;
    case Extent::kNone: return true;
    case Extent::kFormatted: return use.access == Access::kRead;
    default: return use.access != Access::kWrite || !use.size.empty();
  }
}

}  // namespace

CallRoute::CallRoute(CallInst &call, pass::Callees &callees)
    : call_(call), function_(dyn_cast<Function>(call.getCalledOperand())) {
  if (function_ == nullptr) return;
  symbol_ = pass::callee_symbol(call);
  is_ours_ = pass::is_of_helper(call);
  is_c_library_ = is_in_c_library(symbol_);
  add_records();
  callee_ = callees.of(call);
  if (!callee_.use.mistake && !callee_.use.refusal && has_plain_types(call, callee_.signature))
    usages_ = pass::find_usages({&call, callee_});
}

std::string CallRoute::name() const {
  return function_ != nullptr ? pass::callee_name(call_) : "(function pointer)";
}

bool CallRoute::can_be_copied() const {
  if (!usages_ || !usages_->problem.empty() || function_->hasExternalWeakLinkage()) return false;
  if (!callee_.use.allocated_blocks.empty()) return false;
  // The device can read such a result only if the call is copied.
  if (callee_.has_users_contract && callee_.use.result && !callee_.use.result_is_allocated)
    return true;
  if (needs_programs_heap() || (!has_contract() && !is_c_library_)) return false;
  const contracts::Type &result = callee_.signature.result;
  if (result.kind == Kind::kPointer && result.pointee.kind != Kind::kOpaque && !has_contract())
    return false;
  return all_of(seq(call_.arg_size()), [&](unsigned i) {
    const std::optional<PointerUse> &use = usages_->arguments[i];
    return !call_.getArgOperand(i)->getType()->isPointerTy() || is_handle(i) ||
           (use && says_how_much(*use));
  });
}

bool CallRoute::copies_argument(unsigned i) const {
  if (!usages_ || !call_.getArgOperand(i)->getType()->isPointerTy()) return false;
  const std::optional<PointerUse> &use = usages_->arguments[i];
  return use && use->extent != Extent::kNone && says_how_much(*use);
}

CallRoute::Streams CallRoute::streams() const {
  if (is_ours_) return {};
  const StringRef name = contracts::library_name(symbol_);
  if (!is_c_library_ || uses_unnamed_streams(name)) return {.are_all = true};
  if (is_contained({"printf", "vprintf", "puts"}, name)) return {.variable = "__hostrpc_c_stdout"};
  if (is_contained({"scanf", "vscanf"}, name)) return {.variable = "__hostrpc_c_stdin"};
  Streams used;
  for (unsigned i = 0; i < call_.arg_size(); ++i) {
    if (may_be_stream(i)) used.arguments.push_back(call_.getArgOperand(i));
  }
  return used;
}

// The front end has left the records on the declaration. The optimiser's own calls have none, and a
// call with no prototype does not fit another file's.
void CallRoute::add_records() {
  const auto signature =
      records::decode(function_->getFnAttribute(records::kSignature).getValueAsString());
  if (signature) declared_result_ = signature->result;
  const bool fits = signature && records::describes(*signature, call_);
  for (const StringRef key : records::kOfCallee) {
    if (fits && function_->hasFnAttribute(key)) call_.addFnAttr(function_->getFnAttribute(key));
  }
  if (!fits) pass::add_attribute(call_, records::kName, symbol_);
  if (!is_c_library_ && !is_ours_) pass::add_attribute(call_, records::kOrigin, records::kUser);
}

// hsearch returns pointers into what hcreate allocates, and tsearch into its own nodes.
bool CallRoute::needs_programs_heap() const {
  return symbol_ == "hcreate" || symbol_ == "tsearch" || callee_.use.needs_own_memory ||
         callee_.use.result_is_allocated || callee_.use.refusal.has_value() ||
         (callee_.use.format == Format::kScanf && (!usages_ || !usages_->problem.empty()));
}

bool CallRoute::takes_code() const {
  return any_of(callee_.signature.parameters,
                [](const contracts::Type &type) { return type.kind == Kind::kCode; });
}

// Another library's struct may be meant to be changed, or be known by its address.
std::optional<ResultCopy> CallRoute::result_copy() const {
  const contracts::Shape &pointee = declared_result_.pointee;
  if (call_.use_empty() || !call_.getType()->isPointerTy() || locates_library_variable(symbol_))
    return std::nullopt;
  if (callee_.has_users_contract && callee_.use.result == Result::kValue) return std::nullopt;
  if (callee_.has_users_contract && callee_.use.result == Result::kHostText)
    return ResultCopy{0, false};
  if (pointee.kind == Kind::kInteger && pointee.size == 1 && pointee.is_signed)
    return ResultCopy{0, !is_c_library_ && !pointee.is_const};
  if (is_c_library_ && pointee.size != 0) return ResultCopy{pointee.size, false};
  return std::nullopt;
}

bool CallRoute::is_handle(unsigned i) const {
  const auto &parameters = callee_.signature.parameters;
  if (i >= parameters.size()) return false;
  const std::optional<PointerUse> &use = callee_.use.parameters[i];
  return use ? use->extent == Extent::kNone : parameters[i].pointee.kind == Kind::kOpaque;
}

bool CallRoute::may_be_stream(unsigned i) const {
  const auto &parameters = callee_.signature.parameters;
  return is_handle(i) ||
         (i < parameters.size() && parameters[i].kind == Kind::kPointer &&
          parameters[i].pointee.kind == Kind::kUnknown && !callee_.use.parameters[i]);
}

// Of the C library's functions with no contract, only those that take no pointer are known to use
// no stream.
bool CallRoute::uses_unnamed_streams(StringRef name) const {
  if (is_contained({"perror", "psignal", "warn", "warnx", "vwarn", "vwarnx", "error",
                    "error_at_line", "getwchar", "putwchar", "fcloseall", "_flushlbf"},
                   name) ||
      name.contains("getopt"))
    return true;
  return !has_contract() && !can_be_copied();
}

}  // namespace hostrpc::program
