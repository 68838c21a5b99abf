#include "host-rt/modules/site_plan.h"

#include <algorithm>
#include <span>

#include "common/contracts/outputs.h"
#include "common/contracts/terms.h"

namespace hostrpc::modules {
namespace {

using contracts::PointerUse;
using wire::Given;
using wire::Operand;
using wire::TypeKind;

bool may_hold_pointers(const Operand &type) {
  return type.kind == TypeKind::kPointer ||
         (type.kind == TypeKind::kRecord && type.size % sizeof(void *) == 0);
}

bool has_pointer_type(const Operand &type) {
  return type.kind == TypeKind::kPointer || type.members != 0;
}

// Where a view that is a result has its size and shape.
constexpr Operand kRoom{TypeKind::kVoid, 0, false, true, Given::kRoom, 1};

contracts::Terms bytes_of_member(const wire::Member &place, const Operand &pointer) {
  const Term count =
      place.count_bytes != 0
          ? Term{.op = Term::kMember, .bytes = place.count_bytes, .offset = place.count_offset}
          : Term{.op = Term::kConstant, .operand = place.fixed_count};
  return {count, {.op = Term::kConstant, .operand = std::max(pointer.size, 1U)}, {Term::kMultiply}};
}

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
    shape.is_c_library = function_ != nullptr ? function_->is_c_library : site_.has(wire::kIsPrint);
    shape.may_hide_bad_address = !shape.is_c_library && !site_.has(wire::kIsStandard);
    shape.prints_to_buffer = shape.is_c_library && use_.format == Format::kPrintf;
    shape.names_caller = !site_.has(wire::kIsStandard) && shape.num_located != 0;
    shape.num_members = plan_.members.size();
    shape.answers_requests = !site_.members.empty();
    shape.direct = shape.num_located == 0 && shape.result == Result::kValue;
    return std::move(plan_);
  }

 private:
  Formula add_formula(const contracts::Terms &terms) {
    const auto first = static_cast<uint32_t>(first_term_ + plan_.terms.size());
    for (size_t i = 0; i < terms.size(); ++i) {
      if (terms[i].op != Term::kCall) continue;
      const CountFunction &called = function_->count_functions.at(contracts::text_of(terms, i));
      plan_.count_functions.push_back(reinterpret_cast<uint64_t>(called.address));
    }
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
                         .has_pointer_type = has_pointer_type(operand),
                         .lending = lending,
                         .size = add_formula(use.size),
                         .written = add_formula(use.written)};
    if (use.extent == Extent::kText) argument.contract.alignment_shift = 0;
    if (operand.members != 0 && !is_result) {
      // No promise about an argument covers the pointers in it, unless it is the C library's.
      const Lending inner = lending == Lending::kTrusted ? lending : Lending::kClosed;
      argument.contract.layout =
          add_layout(operand, site_.members.at(index), argument.number, inner);
    }
    argument.passing = Passing::kLocated;
    plan_.arguments[first_word] = argument;
    ++plan_.shape.num_located;
  }

  Layout add_layout(const Operand &holder, std::span<const SiteMember> members, uint16_t number,
                    Lending lending) {
    const Layout layout{holder.size, static_cast<uint32_t>(plan_.members.size()),
                        static_cast<uint32_t>(members.size())};
    plan_.members.resize(layout.first + layout.count);
    for (uint32_t index = layout.first; const auto &[place, pointer, inner] : members) {
      // As for an argument, closed pages let a change to a mutable member go back.
      const bool only_reads = pointer.given == Given::kText ||
                              (pointer.given == Given::kIn && lending != Lending::kClosed);
      Contract contract{.extent = Extent::kBytes,
                        .access = only_reads ? Access::kRead : Access::kReadWrite,
                        .holds_pointers = may_hold_pointers(pointer),
                        .checks_access = only_reads && lending == Lending::kClosed,
                        .has_pointer_type = has_pointer_type(pointer),
                        .lending = lending,
                        .layout = add_layout(pointer, inner, number, lending)};
      if (pointer.given == Given::kText) {
        contract.extent = Extent::kText;
        contract.alignment_shift = 0;
      } else {
        contract.size = add_formula(bytes_of_member(place, pointer));
      }
      plan_.members[index++] = {
          {.contract = contract, .number = number, .passing = Passing::kLocated}, place.offset};
    }
    return layout;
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

SitePlan plan_site(const SiteDescription &site, const NamedFunction *function,
                   uint32_t first_term) {
  return SitePlanner(site, function, first_term).plan();
}

}  // namespace hostrpc::modules
