// What -Rpass=host-rpc says about a call.
#include <hostrpc/abi.h>
#include <llvm/ADT/StringExtras.h>

#include "compiler/pass/ir/formula.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {
namespace {

bool sends_bytes(const DeviceArgument &argument) {
  return argument.is_located() && !is_some_literal(*argument.value);
}

class Describer {
 public:
  Describer(const HostCall &call, const CallTable &table)
      : call_(call),
        table_(table),
        site_(table.sites()[call.call_no]),
        prototype_(table.prototypes()[site_.prototype]) {}

  std::string describe() const {
    std::vector<std::string> parts;
    size_t word = 0;
    for (const HostValue &value : prototype_.arguments) {
      const CallArgument &argument = site_.arguments[word];
      std::string what = value.scalar == nullptr ? std::to_string(value.size) + " bytes by value"
                                                 : pointer(argument, call_.arguments[word]);
      const bool is_in_words = value.scalar == nullptr && !value.is_staged();
      for (size_t part = word; part < word + value.num_words(); ++part) {
        const CallArgument &member = site_.arguments[part];
        if (is_in_words && member.passing == Passing::kLocated)
          what += ", and through " + name_of(member) + " " + pointer(member, call_.arguments[part]);
        if (member.contract.layout.count != 0) what += members(member.contract.layout);
      }
      if (!what.empty()) parts.push_back(subject(argument) + ": " + what);
      word += value.num_words();
    }
    if (const std::string what = result(); !what.empty()) parts.push_back("result: " + what);
    if (parts.empty()) parts.emplace_back("no memory is copied");
    if (site_.shape.carries_errno) parts.emplace_back("carries errno");
    if (call_.posts)
      parts.emplace_back(llvm::none_of(call_.arguments, sends_bytes)
                             ? "does not wait"
                             : "does not wait if its bytes fit in the ring");
    if (call_.team != 0)
      parts.emplace_back(call_.team == HOSTRPC_TEAM_WARP ? "once for the warp"
                                                         : "once for the block");
    llvm::append_range(parts, describe_order(call_.order));
    return site_.location + ": remark: host call to '" + site_.function +
           "': " + llvm::join(parts, "; ") + " [-Rpass=host-rpc]";
  }

 private:
  static std::string subject(const CallArgument &argument) {
    return argument.number == CallArgument::kThis ? "this"
                                                  : "argument " + std::to_string(argument.number);
  }

  static std::string name_of(const CallArgument &member) {
    return *member.member != 0 ? "'" + std::string(member.member) + "'" : "its pointer";
  }

  void add_names(Layout layout, llvm::SmallVector<std::string> &names) const {
    for (const Member &member : llvm::ArrayRef(site_.members).slice(layout.first, layout.count)) {
      if (member.pointer.passing == Passing::kValue && *member.pointer.member == 0) {
        add_names(member.pointer.contract.layout, names);
      } else {
        names.push_back(name_of(member.pointer));
      }
    }
  }

  std::string members(Layout layout) const {
    llvm::SmallVector<std::string> names;
    add_names(layout, names);
    return ", following " + llvm::join(names, " and ");
  }

  // An argument that is a constant here is shown as that.
  std::string operand(const Term &term) const {
    if (term.op == Term::kResult) return "result";
    if (is_part_of_struct(term.operand))
      return "a member of " + subject(site_.arguments[term.operand]);
    if (const auto *known =
            llvm::dyn_cast<llvm::ConstantInt>(call_.arguments[term.operand].value)) {
      return llvm::toString(known->getValue(), 10, term.is_signed);
    }
    return (term.op == Term::kPointee ? "*" : "") + subject(site_.arguments[term.operand]);
  }

  bool is_part_of_struct(size_t word) const {
    for (const HostValue &value : prototype_.arguments) {
      if (word < value.num_words()) return value.scalar == nullptr;
      word -= value.num_words();
    }
    return false;
  }

  std::string pieces(const Contract &contract) const {
    std::vector<std::string> texts;
    for (const Piece &piece :
         llvm::ArrayRef(site_.pieces).slice(contract.first_piece, contract.num_pieces)) {
      texts.push_back(bytes(piece.size) +
                      (piece.start.count != 0 ? " from " + bytes(piece.start) + " on" : ""));
    }
    return llvm::join(texts, " and ");
  }

  std::string bytes(Formula formula) const {
    return formula_text(llvm::ArrayRef(table_.terms()).slice(formula.first, formula.count),
                        [&](const Term &term) { return operand(term); }) +
           " bytes";
  }

  std::string extent(const Contract &contract, const DeviceArgument &device) const {
    const std::string limit = contract.size.count != 0 ? " of at most " + bytes(contract.size) : "";
    switch (contract.extent) {
      case Extent::kBytes:
        return contract.written.count != 0 ? bytes(contract.written) : bytes(contract.size);
      case Extent::kPieces: return pieces(contract);
      case Extent::kText: return "a string" + limit;
      case Extent::kWideText: return "a wide string" + limit;
      case Extent::kNumber: return "a number's text";
      case Extent::kFormatted: return "what the format uses";
      case Extent::kList: return "the values and strings that the format uses";
      default: break;
    }
    const auto size = device.object != nullptr
                          ? constant_size(*device.object, call_.instruction->getDataLayout())
                          : std::nullopt;
    return "no contract, so the whole object (" +
           (size ? std::to_string(*size) + " bytes" : "found at run time") + ")";
  }

  std::string pointer(const CallArgument &argument, const DeviceArgument &device) const {
    if (argument.passing == Passing::kConstant) return "a constant, not copied";
    if (argument.passing == Passing::kCode) return "a host function's address";
    if (argument.passing == Passing::kValue || argument.contract.extent == Extent::kKept ||
        argument.contract.extent == Extent::kAddress) {
      return device.kind != 0 ? "passed as it is" : "";
    }
    if (!sends_bytes(device)) return "a constant, not copied";
    constexpr const char *kDirections[] = {" to the host", " to the host, and changes back",
                                           " from the host"};
    const Contract &contract = argument.contract;
    const bool keeps_gaps = contract.extent == Extent::kBytes && contract.written.count == 0;
    const Access access =
        contract.access == Access::kWrite && keeps_gaps ? Access::kReadWrite : contract.access;
    std::string text = extent(contract, device) + kDirections[static_cast<int>(access)];
    if (access != Access::kRead && device.is_shared) text += " in turn with other threads' calls";
    if (contract.lending == Lending::kClosed)
      text += std::string(", in pages that are closed after the call, as ") + device.why_closed;
    return text;
  }

  std::string result() const {
    if (prototype_.result.scalar == nullptr)
      return std::to_string(prototype_.result.size) + " bytes by value";
    if (site_.shape.result == Result::kReadAtOnce)
      return "a copy of the bytes that are read at once";
    if (site_.shape.result == Result::kHostText) return "a copy of the host's string";
    if (site_.shape.result == Result::kHostBytes)
      return "a copy of the host's " + bytes(site_.shape.result_size);
    return "";
  }

  const HostCall &call_;
  const CallTable &table_;
  const Site &site_;
  const Prototype &prototype_;
};

}  // namespace

std::string remark_on(const HostCall &call, const CallTable &table) {
  return Describer(call, table).describe();
}

}  // namespace hostrpc::pass
