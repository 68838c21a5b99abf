#include "compiler/link/program/call_route.h"

#include "common/contracts/terms.h"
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

bool asks_host(const std::optional<PointerUse> &use) {
  return use && (contracts::needs_host(use->size) || contracts::needs_host(use->written));
}

}  // namespace

CallRoute::CallRoute(CallInst &call, pass::Callees &callees, bool handles_signals)
    : call_(call), function_(dyn_cast<Function>(call.getCalledOperand())) {
  if (function_ == nullptr) return;
  symbol_ = pass::callee_symbol(call);
  is_ours_ = pass::is_of_helper(call);
  is_c_library_ = is_in_c_library(symbol_);
  runs_handlers_ = handles_signals && needs_handlers_during(symbol_);
  add_records();
  callee_ = callees.of(call);
  if (!callee_.use.mistake && !callee_.use.refusal && has_plain_types(call, callee_.signature))
    usages_ = pass::find_usages({&call, callee_});
}

std::string CallRoute::name() const {
  return function_ != nullptr ? pass::callee_name(call_) : "(function pointer)";
}

bool CallRoute::can_be_copied() const {
  if (has_host_result() || uses_environment() || runs_handlers_) return false;
  if (!usages_ || !usages_->problem.empty() || function_->hasExternalWeakLinkage()) return false;
  if (!callee_.use.allocated_blocks.empty() || callee_.use.follows_pointers) return false;
  // In place, such a call needs no count, whose functions may well be the program's own.
  if (any_of(callee_.use.parameters, asks_host)) return false;
  if (callee_.has_users_contract && callee_.use.result == Result::kValue) return true;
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

// The program follows pointers into what these allocate: hsearch's and readdir's results, a
// callback's arguments, and the members of a struct of the C library. The structs that point only
// to strings need not be in the heap, where on a GPU other calls would move their pages to the
// host.
bool CallRoute::needs_programs_heap() const {
  const bool has_inner_pointers = has_host_result() && declared_result_.pointee.holds_pointers &&
                                  !is_contained({"localtime", "gmtime", "localeconv"}, symbol_);
  return is_contained({"hcreate", "opendir", "fdopendir"}, symbol_) || has_inner_pointers ||
         takes_code() || callee_.use.needs_own_memory || callee_.use.result_is_allocated ||
         callee_.use.refusal.has_value() ||
         (callee_.use.format == Format::kScanf && (!usages_ || !usages_->problem.empty()));
}

bool CallRoute::has_host_result() const {
  return callee_.use.result == Result::kHostBytes || callee_.use.result == Result::kHostText;
}

// The environment's array may be in the program's memory, and its strings may be results.
bool CallRoute::uses_environment() const {
  return is_contained({"system", "popen", "setenv", "unsetenv"}, symbol_);
}

bool CallRoute::uses_results() const {
  if (is_ours_) return symbol_ == "__hostrpc_host_copy";
  return shares_heap() || may_call_back() || has_host_result() || uses_environment();
}

bool CallRoute::takes_code() const {
  return any_of(callee_.signature.parameters,
                [](const contracts::Type &type) { return type.kind == Kind::kCode; });
}

// Another library may know its object by the address, which a copy keeps only as an argument. So
// what may be a handle is copied only if the program needs that.
std::optional<ResultCopy> CallRoute::result_copy(bool is_followed) const {
  const contracts::Shape &pointee = declared_result_.pointee;
  const contracts::FunctionUse &use = callee_.use;
  if (is_ours_ || function_ == nullptr || call_.use_empty() || !call_.getType()->isPointerTy() ||
      locates_library_variable(symbol_))
    return std::nullopt;
  if (callee_.has_users_contract && use.result == Result::kValue) return std::nullopt;
  if (use.result == Result::kHostText) return ResultCopy{ResultKind::kText};
  std::vector<uint64_t> strings;
  if (is_c_library_ || use.result_has_strings) strings = declared_result_.string_fields;
  if (contracts::needs_host(use.result_size)) return std::nullopt;  // The call is refused.
  if (use.result == Result::kHostBytes)
    return ResultCopy{ResultKind::kBytes, use.result_size, strings};
  if (pointee.kind == Kind::kInteger && pointee.size == 1 && pointee.is_signed) {
    return ResultCopy{is_c_library_ || pointee.is_const || is_followed ? ResultKind::kText
                                                                       : ResultKind::kConstantText};
  }
  if (is_c_library_ && pointee.size != 0)
    return ResultCopy{ResultKind::kBytes, contracts::constant(pointee.size), strings};
  if (!is_c_library_ && is_followed && !pointee.holds_pointers && pointee.kind != Kind::kPointer)
    return ResultCopy{ResultKind::kUnsized};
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
