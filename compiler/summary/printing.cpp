// The text of summaries.txt. docs/internals/compiler.md explains it.
#include <llvm/Demangle/Demangle.h>

#include "compiler/common/records.h"
#include "compiler/summary/summaries.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

std::string words_for(std::initializer_list<std::pair<bool, StringRef>> flags) {
  std::string words;
  for (const auto &[is_set, word] : flags) words += is_set ? " " + word.str() : "";
  return words;
}

std::string describe(const contracts::PointerEffects &effects) {
  if (effects.reaches_unseen_code)
    return words_for({{true, "unseen"}, {effects.keeps, "keeps"}, {effects.frees, "frees"}});
  const std::string alignment = "align " + std::to_string(effects.alignment);
  return words_for({{effects == contracts::PointerEffects(), "nothing"},
                    {effects.reads, "reads"},
                    {effects.writes, "writes"},
                    {effects.keeps, "keeps"},
                    {effects.frees, "frees"},
                    {effects.shows_address, "shows"},
                    {effects.meets_others, "meets"},
                    {effects.steps_back, "back"},
                    {effects.alignment != 1, alignment}});
}

std::string describe_inner(const contracts::PointerEffects &inner) {
  return inner != contracts::PointerEffects() ? " inner" + describe(inner) : "";
}

std::string name_of(const Term &leaf) {
  if (leaf.op == Term::kConstant) return std::to_string(leaf.operand);
  std::string name = leaf.op == Term::kMember ? "m" : "a" + std::to_string(leaf.operand + 1);
  if (leaf.op == Term::kMember || leaf.offset != 0) name += "." + std::to_string(leaf.offset);
  return leaf.is_signed ? name : name + "u";
}

std::string describe(const contracts::Terms &terms) {
  enum Rank : uint8_t { kComparison, kSum, kProduct, kOperand };
  struct Text {
    std::string text;
    Rank rank = kOperand;

    std::string within(int outer) const { return rank < outer ? "(" + text + ")" : text; }
  };
  static const std::map<Term::Op, Text> operators = {{Term::kAdd, {" + ", kSum}},
                                                     {Term::kSubtract, {" - ", kSum}},
                                                     {Term::kMultiply, {" * ", kProduct}},
                                                     {Term::kDivide, {" / ", kProduct}},
                                                     {Term::kEqual, {" == ", kComparison}},
                                                     {Term::kAtMost, {" <= ", kComparison}},
                                                     {Term::kLeast, {"min"}},
                                                     {Term::kGreatest, {"max"}}};
  SmallVector<Text> stack;
  for (const Term &term : terms) {
    if (term.op == Term::kWrap) {
      stack.back() = {(term.is_signed ? "i" : "u") + std::to_string(8 * term.bytes) + "(" +
                      stack.back().text + ")"};
    } else if (const auto found = operators.find(term.op); found != operators.end()) {
      const auto &[sign, rank] = found->second;
      const Text right = stack.pop_back_val();
      Text &left = stack.back();
      left = {rank == kOperand ? sign + "(" + left.text + ", " + right.text + ")"
                               : left.within(rank) + sign + right.within(rank + 1),
              rank};
    } else {
      stack.push_back({name_of(term)});
    }
  }
  return stack.empty() ? "0" : stack.back().text;
}

void print_pieces(raw_ostream &out, const std::string &pointer, const contracts::Pieces &pieces) {
  if (!pieces) return;
  for (const auto &[start, size, access] : *pieces) {
    out << "  " << pointer << ": "
        << (access == Access::kRead    ? "in"
            : access == Access::kWrite ? "out"
                                       : "inout")
        << " " << describe(size) << " bytes from " << describe(start) << "\n";
  }
}

// A line for each thing that is known, which starts with the parameter's number.
void print_footprint(raw_ostream &out, size_t number, const contracts::Footprint &footprint) {
  print_pieces(out, std::to_string(number), footprint.pieces);
  if (!footprint.members) {
    out << "  " << number << ":" << describe_inner(footprint.inner) << "\n";
    return;
  }
  for (const contracts::MemberFootprint &member : *footprint.members) {
    out << "  " << number << " at " << member.offset << ":" << describe(member.effects)
        << (member.inner != contracts::PointerEffects() ? "," : "") << describe_inner(member.inner)
        << "\n";
    print_pieces(out, std::to_string(number) + " at " + std::to_string(member.offset),
                 member.pieces);
  }
}

}  // namespace

void Summaries::print(raw_ostream &out) const {
  for (const auto &[symbol, entry] : known_) {
    out << demangle(StringRef(symbol).split(records::kLocalInfix).first) << ":";
    const Summary &summary = entry.summary;
    if (!summary.is_certain) {
      out << " unseen\n";
      continue;
    }
    for (const auto [type, effects] : zip(entry.signature.parameters, summary.effects)) {
      if (type.kind == contracts::Kind::kPointer) out << " [" << describe(effects).substr(1) << "]";
    }
    out << words_for({{summary.reaches_kernels_memory, "other-memory"},
                      {summary.reads_errno, "reads-errno"},
                      {summary.writes_errno, "writes-errno"},
                      {summary.reuses_result, "reuses-result"}})
        << ".\n";
    for (const auto [index, footprint] : enumerate(summary.footprints))
      print_footprint(out, index + 1, footprint);
  }
}

}  // namespace hostrpc::summary
