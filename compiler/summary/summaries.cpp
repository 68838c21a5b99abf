#include "compiler/summary/summaries.h"

#include <llvm/Demangle/Demangle.h>

#include "compiler/common/records.h"
#include "compiler/summary/analysis.h"
#include "compiler/summary/reused_results.h"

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

// A line for each thing that is known, which starts with the parameter's number.
void print_footprint(raw_ostream &out, size_t number, const contracts::Footprint &footprint) {
  if (!footprint.members) {
    out << "  " << number << ":" << describe_inner(footprint.inner) << "\n";
    return;
  }
  for (const contracts::MemberFootprint &member : *footprint.members) {
    out << "  " << number << " at " << member.offset << ":" << describe(member.effects)
        << (member.inner != contracts::PointerEffects() ? "," : "") << describe_inner(member.inner)
        << "\n";
  }
}

}  // namespace

// A link whose kernels call only the C library does not pay for reading the symbols.
HostSymbols &Summaries::symbols() {
  return symbols_ ? *symbols_ : symbols_.emplace(std::move(link_), context_);
}

const Function *Summaries::code_of(StringRef symbol) {
  return (closure_ ? *closure_ : closure_.emplace(symbols(), context_)).add(symbol);
}

const Summary &Summaries::of(StringRef symbol, const contracts::Signature &signature) {
  for (const auto &[name, entry] : make_range(known_.equal_range(std::string_view(symbol)))) {
    if (entry.signature == signature) return entry.summary;
  }
  const Function *function = code_of(symbol);
  Entry entry{signature,
              function != nullptr ? analyse(*function, signature, side_files_) : Summary()};
  entry.summary.reuses_result = function != nullptr && may_reuse_result(*function);
  return known_.emplace(symbol, std::move(entry))->second.summary;
}

bool Summaries::changes_result(StringRef other, StringRef builder) {
  const Function *code = code_of(other);
  return code != nullptr && may_change_result(*code, *code_of(builder));
}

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
