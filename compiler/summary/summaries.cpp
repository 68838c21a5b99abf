#include "compiler/summary/summaries.h"

#include "compiler/summary/analysis.h"
#include "compiler/summary/pieces.h"
#include "compiler/summary/reused_results.h"

namespace hostrpc::summary {

using namespace llvm;

// A link whose kernels call only the C library does not pay for reading the symbols.
HostSymbols &Summaries::symbols() {
  return symbols_ ? *symbols_ : symbols_.emplace(std::move(link_), context_);
}

Function *Summaries::code_of(StringRef symbol) {
  return (closure_ ? *closure_ : closure_.emplace(symbols(), context_)).add(symbol);
}

const Summary &Summaries::of(StringRef symbol, const contracts::Signature &signature) {
  for (const auto &[name, entry] : make_range(known_.equal_range(std::string_view(symbol)))) {
    if (entry.signature == signature) return entry.summary;
  }
  Function *function = code_of(symbol);
  Entry entry{signature,
              function != nullptr ? analyse(*function, signature, side_files_) : Summary()};
  if (function != nullptr && entry.summary.is_certain)
    infer_pieces(*function, signature, side_files_, entry.summary);
  entry.summary.reuses_result = function != nullptr && may_reuse_result(*function);
  entry.summary.needs_host = function == nullptr || needs_host(*function, signature, entry.summary);
  return known_.emplace(symbol, std::move(entry))->second.summary;
}

bool Summaries::changes_result(StringRef other, StringRef builder) {
  const Function *code = code_of(other);
  return code != nullptr && may_change_result(*code, *code_of(builder));
}

}  // namespace hostrpc::summary
