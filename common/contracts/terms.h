// The terms of a formula that only the host can evaluate, and their texts.
#pragma once

#include <hostrpc/formula.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace hostrpc::contracts {

inline bool needs_host(std::span<const Term> terms) {
  return std::ranges::any_of(
      terms, [](const Term &term) { return term.op == Term::kCall || term.op == Term::kRefuse; });
}

// For the term that is appended next.
inline void append_text(std::vector<Term> &terms, std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (i % 8 == 0) terms.push_back({Term::kText});
    uint32_t &word = i % 8 < 4 ? terms.back().operand : terms.back().offset;
    word |= uint32_t{static_cast<uint8_t>(text[i])} << (i % 4 * 8);
  }
}

inline std::string text_of(std::span<const Term> terms, size_t index) {
  size_t first = index;
  while (first != 0 && terms[first - 1].op == Term::kText) --first;
  std::string text;
  for (const Term &term : terms.subspan(first, index - first)) {
    for (uint64_t word = uint64_t{term.offset} << 32 | term.operand; word != 0; word >>= 8)
      text += static_cast<char>(word);
  }
  return text;
}

}  // namespace hostrpc::contracts
