// What a call does with each of its pointers, from its callee's contract, types and format.
#include "common/format/format.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/ir/target.h"
#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {
namespace {

using contracts::Kind;
using contracts::PointerUse;

// Where only the IR is at hand, what follows a format is a va_list if nothing else is.
std::optional<unsigned> find_list(const Callee &callee) {
  const auto &parameters = callee.signature.parameters;
  const auto list = llvm::find_if(
      parameters, [](const contracts::Type &type) { return type.kind == Kind::kList; });
  if (list != parameters.end()) return list - parameters.begin();
  if (callee.use.format == Format::kNone || callee.signature.is_variadic) return std::nullopt;
  return parameters.size() - 1;
}

// Returns false if it takes the values of arguments to tell.
bool apply_constant_format(const FoundCall &call, PointerUsages &usages) {
  const Callee &callee = call.callee;
  const std::optional<std::string> constant = constant_format(call);
  if (!constant) return false;
  const std::string_view format = *constant;
  if (callee.use.format == Format::kPrintf && has_precision_argument(format)) return false;
  const size_t first = callee.signature.parameters.size();
  const std::vector<Usage> found = format_usages(
      callee.use.format, format, std::vector<uint64_t>(usages.arguments.size() - first));
  if (llvm::any_of(found, [](const Usage &usage) {
        return usage.size > UINT32_MAX && usage.size != Usage::kUnbounded;
      }))
    return false;
  for (const auto [index, usage] : llvm::enumerate(found)) {
    PointerUse &use = usages.arguments[first + index].emplace(usage.extent, usage.access);
    if (usage.size != Usage::kUnbounded) use.size = contracts::constant(usage.size);
    if (usage.problem != nullptr)
      usages.problem =
          "argument " + std::to_string(callee.number_of(first + index)) + " " + usage.problem;
  }
  return true;
}

}  // namespace

std::optional<std::string> constant_format(const FoundCall &call) {
  const unsigned operand = call.callee.first_operand + call.callee.use.format_parameter;
  const auto constant =
      pointed_string(*call.instruction->getArgOperand(operand), call.instruction->getDataLayout());
  if (!constant) return std::nullopt;
  return constant->bytes.c_str() + constant->offset;
}

PointerUsages find_usages(const FoundCall &call) {
  const Callee &callee = call.callee;
  PointerUsages usages{callee.use.parameters, std::nullopt, ""};
  usages.arguments.resize(callee.end_operand - callee.first_operand);
  const std::optional<unsigned> list = find_list(callee);
  if (list && (callee.use.format == Format::kNone || *list <= callee.use.format_parameter)) {
    usages.problem = "argument " + std::to_string(callee.number_of(*list)) +
                     " is a va_list, and only a format tells what that holds; mark the format "
                     "HOSTRPC(printf) or HOSTRPC(scanf), or call a variadic function";
  } else if (list && target_of(*call.instruction->getModule()).has_hosts_va_list) {
    usages.arguments[*list] = {Extent::kNone};
  } else if (list) {
    usages.first_formatted = list;
    usages.arguments[*list] = {Extent::kList, Access::kRead};
  } else if (callee.use.format != Format::kNone && !apply_constant_format(call, usages)) {
    usages.first_formatted = callee.signature.parameters.size();
    const Access access = callee.use.format == Format::kScanf ? Access::kReadWrite : Access::kRead;
    for (auto &use : llvm::drop_begin(usages.arguments, *usages.first_formatted))
      use = {Extent::kFormatted, access};
  }
  return usages;
}

}  // namespace hostrpc::pass
