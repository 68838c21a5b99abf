#include "host-rt/modules/site_plan.h"

#include <algorithm>
#include <span>

#include "common/contracts/outputs.h"

namespace hostrpc::modules {
namespace {

using contracts::PointerUse;
using wire::Given;
using wire::Operand;
using wire::TypeKind;

contracts::Kind contract_kind(wire::TypeKind kind) {
  switch (kind) {
    case wire::TypeKind::kVoid: return contracts::Kind::kVoid;
    case wire::TypeKind::kSigned:
    case wire::TypeKind::kUnsigned: return contracts::Kind::kInteger;
    case wire::TypeKind::kFloat: return contracts::Kind::kFloat;
    case wire::TypeKind::kPointer: return contracts::Kind::kPointer;
    case wire::TypeKind::kRecord: return contracts::Kind::kAggregate;
    default: return contracts::Kind::kOpaque;
  }
}

// A contract counts the elements that the function declares. The kernel's type fills in for one
// that the declaration gives no size, such as a struct.
contracts::Type contract_type(const wire::Operand &stated, const wire::Operand &declared) {
  const wire::Operand &type = declared.kind != wire::TypeKind::kOpaque ? declared : stated;
  const contracts::Shape shape{.kind = contract_kind(type.kind),
                               .size = type.size,
                               .is_signed = type.kind == wire::TypeKind::kSigned,
                               .is_const = stated.is_const};
  if (!type.is_pointer) return {shape};
  return {{.kind = contracts::Kind::kPointer, .size = sizeof(void *)}, shape};
}

contracts::Signature contract_signature(const Declaration &stated, const Declaration &declared) {
  contracts::Signature signature;
  signature.result = contract_type(stated.result, declared.result);
  signature.is_variadic = stated.is_variadic;
  for (size_t i = 0; i < stated.parameters.size(); ++i) {
    signature.parameters.push_back(contract_type(stated.parameters[i], declared.parameters[i]));
  }
  return signature;
}

// Checks the call against the function's declaration and contract, and returns what the contract
// says, if there is one.
contracts::FunctionUse bind_contract(const SiteDescription &site, const NamedFunction &function) {
  if (function.contract && function.contract->refusal) throw Error(*function.contract->refusal);
  const Declaration stated = site.declaration();
  const std::string lead = "wrong signature: the kernel calls it as " + stated.type_text();
  if (!function.declaration) {
    throw Error("its library was registered whole, so nothing can check that its type is " +
                stated.type_text() + ". Give its declaration to hostrpc_register_library");
  }
  const Declaration &declared = *function.declaration;
  if (!declared.accepts(stated))
    throw Error(lead + ", but the host declared " + declared.type_text());
  if (!function.contract) return {};

  contracts::FunctionUse use =
      contracts::bind(*function.contract, contract_signature(stated, declared));
  if (use.needs_own_memory && !use.can_do_without) {
    throw Error(
        "it works with the kernel's own memory, which takes code that only hostrpc-c++ adds; call "
        "a host function of your own that fills a buffer");
  }
  if (use.mistake) {
    throw Error(lead + ", which does not fit the contract \"" + function.contract->text +
                "\": " + use.mistake->message);
  }
  if (use.follows_pointers)
    throw Error("it follows pointers inside its arguments; use read or write");
  if (use.uses_errno && !site.has(wire::kCarriesErrno))
    throw Error("it reads errno; give the call one with hostrpc::with_errno");
  if (use.result_has_strings) {
    throw Error(
        "it returns a struct with strings, whose places a call by name cannot know; call a host "
        "function of your own that fills a buffer");
  }
  return use;
}

bool may_hold_pointers(const Operand &type) {
  return type.kind == TypeKind::kPointer ||
         (type.kind == TypeKind::kRecord && type.size % sizeof(void *) == 0);
}

// Where a view that is a result has its size and shape.
constexpr Operand kRoom{TypeKind::kVoid, 0, false, true, Given::kRoom, 1};

class SitePlanner {
 public:
  SitePlanner(const SiteDescription &site, const NamedFunction *function, uint32_t first_term)
      : site_(site), function_(function), first_term_(first_term), operands_(site.arguments) {
    if (function != nullptr) use_ = bind_contract(site, *function);
    use_.parameters.resize(operands_.size() + 1);
    if (site.result.is_located()) operands_.push_back(site.result.is_view ? kRoom : site.result);
  }

  SitePlan plan() {
    for (const Operand &operand : operands_) next_size_word_ += operand.words;
    for (size_t i = 0; i < operands_.size(); ++i) add_operand(i);
    plan_.arguments.resize(next_size_word_ + (site_.has(wire::kCarriesErrno) ? 1 : 0),
                           {.contract = {.holds_pointers = false}});
    plan_format();
    plan_result();
    CallShape &shape = plan_.shape;
    shape.num_arguments = plan_.arguments.size();
    shape.carries_errno = site_.has(wire::kCarriesErrno);
    shape.is_c_library = function_ != nullptr && function_->is_c_library;
    shape.prints_to_buffer = shape.is_c_library && use_.format == Format::kPrintf;
    shape.names_caller = !site_.has(wire::kIsStandard) && shape.num_located != 0;
    shape.direct = shape.num_located == 0 && shape.result == Result::kValue;
    return std::move(plan_);
  }

 private:
  Formula add_formula(const contracts::Terms &terms) {
    const auto first = static_cast<uint32_t>(first_term_ + plan_.terms.size());
    plan_.terms.insert(plan_.terms.end(), terms.begin(), terms.end());
    return {first, static_cast<uint32_t>(terms.size())};
  }

  void add_operand(size_t index) {
    const Operand &operand = operands_[index];
    const bool is_result = index == site_.arguments.size();
    CallArgument argument{
        .contract = {.holds_pointers =
                         operand.is_pointer ? operand.words > 1 : may_hold_pointers(operand)},
        .number = is_result ? CallArgument::kResult : static_cast<uint16_t>(index + 1)};
    const size_t first_word = plan_.arguments.size();
    plan_.arguments.resize(first_word + operand.words, argument);
    if (!operand.is_located()) return;

    const Lending lending = is_result ? Lending::kTrusted : lending_of(index);
    PointerUse use = use_of(index);
    if (lending != Lending::kTrusted) use = with_gaps_kept(use, operand.kind == TypeKind::kRecord);
    // Closed pages are compared anyway, so a change to a mutable member can go back.
    if (lending == Lending::kClosed && use.extent == Extent::kBytes && use.access == Access::kRead)
      use.access = Access::kReadWrite;
    if (operand.is_sized()) ++next_size_word_;
    // Only a type that the host's compiler has seen proves that the function does not write.
    const bool is_trusted = function_ == nullptr || function_->is_c_library ||
                            (function_->declaration && index < site_.num_parameters &&
                             function_->declaration->parameters[index].is_const);
    argument.contract = {.extent = use.extent,
                         .access = use.access,
                         .holds_pointers = may_hold_pointers(operand),
                         .checks_access = use.access == Access::kRead &&
                                          (!is_trusted || lending == Lending::kClosed),
                         .has_pointer_type = operand.kind == TypeKind::kPointer,
                         .lending = lending,
                         .size = add_formula(use.size),
                         .written = add_formula(use.written)};
    if (use.extent == Extent::kText) argument.contract.alignment_shift = 0;
    argument.passing = Passing::kLocated;
    plan_.arguments[first_word] = argument;
    ++plan_.shape.num_located;
  }

  // The function's code is never in sight, so only a promise rules out that it keeps the pointer.
  Lending lending_of(size_t index) const {
    const bool has_contract = use_.parameters[index].has_value() ||
                              (use_.format != Format::kNone && index >= site_.num_parameters);
    if (site_.has(wire::kIsStandard) || (has_contract && function_->is_c_library))
      return Lending::kTrusted;
    return has_contract || operands_[index].is_borrowed ? Lending::kGuarded : Lending::kClosed;
  }

  PointerUse use_of(size_t index) const {
    const Given given = operands_[index].given;
    if (use_.format != Format::kNone && index >= site_.num_parameters)
      return {Extent::kFormatted,
              use_.format == Format::kScanf ? Access::kReadWrite : Access::kRead};
    if (const std::optional<PointerUse> &use = use_.parameters[index];
        use && (use->extent != Extent::kNone || given == Given::kAddress))
      return without_misplaced_output(*use, index);

    const contracts::Terms size{{.op = Term::kArgument, .operand = next_size_word_}};
    switch (given) {
      case Given::kText: return {Extent::kText, Access::kRead};
      case Given::kIn: return {Extent::kBytes, Access::kRead, size};
      case Given::kInOut: return {Extent::kBytes, Access::kReadWrite, size};
      case Given::kOut: return {Extent::kBytes, Access::kWrite, size};
      case Given::kRoom: return {Extent::kBytes, Access::kWrite, size, size};
      default:
        throw Error(
            "argument " + std::to_string(index + 1) +
            " is a bare pointer, and no contract says which bytes the function uses. Pass "
            "hostrpc::span(pointer, count), or hostrpc::handle(pointer) to leave it as it is");
    }
  }

  // An output that says what is written may be answered with wire::Step::kReturnBytes, which the
  // kernel copies to one operand only. It did not know the contract when it chose that one.
  PointerUse without_misplaced_output(PointerUse use, size_t index) const {
    const auto later = std::span(operands_).subspan(index + 1);
    const bool is_chosen =
        operands_[index].is_output() && std::ranges::none_of(later, &Operand::is_output);
    if (use.written.empty() || is_chosen || use_.format != Format::kNone) return use;
    return {use.size.empty() ? Extent::kObject : use.extent, Access::kReadWrite, use.size};
  }

  void plan_format() {
    if (use_.format == Format::kPrintf && !site_.has(wire::kCarriesErrno))
      plan_.format_without_errno = use_.format_parameter;
    const auto extra = std::span(site_.arguments).subspan(site_.num_parameters);
    if (use_.format == Format::kNone || std::ranges::none_of(extra, &Operand::is_located)) return;
    if (!site_.arguments[use_.format_parameter].is_located())
      throw Error("its format is a handle or null; pass it as a string");
    plan_.shape.format = use_.format;
    plan_.shape.format_argument = use_.format_parameter;
    plan_.shape.first_formatted = site_.num_parameters;
  }

  void plan_result() {
    const Operand &type = site_.result;
    CallShape &shape = plan_.shape;
    if (use_.result) {
      shape.result = *use_.result;
      if (use_.result_is_allocated && type.kind != TypeKind::kVoid && type.size != 1)
        throw Error("it returns a string that the caller frees; give its result the type char *");
      shape.frees_result = use_.result_is_allocated;
      shape.result_is_reused = use_.result_is_reused || shape.frees_result;
      shape.result_size = add_formula(use_.result_size);
    } else if (type.is_view) {
      plan_view_result();
    } else if (type.is_string) {
      // The function may build each in the same buffer, so a copy must not lead back to that.
      shape.result = Result::kHostText;
      shape.result_is_reused = true;
    } else if (shape.num_located != 0 && !type.is_located() &&
               (type.is_pointer ? type.kind != TypeKind::kOpaque : may_hold_pointers(type))) {
      shape.result = Result::kPointer;
    }
  }

  // A copy of the host's own elements would not take the kernel's changes back.
  void plan_view_result() {
    CallShape &shape = plan_.shape;
    shape.result = Result::kReadPointer;
    if (!site_.result.is_const) return;
    const auto room =
        std::ranges::find(plan_.arguments, CallArgument::kResult, &CallArgument::number);
    shape.result = Result::kHostBytes;
    shape.result_is_reused = true;
    shape.result_size = add_formula(
        {{.op = Term::kPointee, .operand = static_cast<uint32_t>(room - plan_.arguments.begin())}});
  }

  const SiteDescription &site_;
  const NamedFunction *function_;
  uint32_t first_term_;
  std::vector<Operand> operands_;  // The arguments, then the result if it comes back in memory.
  contracts::FunctionUse use_;
  uint32_t next_size_word_ = 0;
  SitePlan plan_;
};

}  // namespace

Declaration SiteDescription::declaration() const {
  const auto fixed = std::span(arguments).first(num_parameters);
  return {"", result, {fixed.begin(), fixed.end()}, has(wire::kIsVariadic)};
}

SitePlan plan_site(const SiteDescription &site, const NamedFunction *function,
                   uint32_t first_term) {
  return SitePlanner(site, function, first_term).plan();
}

}  // namespace hostrpc::modules
