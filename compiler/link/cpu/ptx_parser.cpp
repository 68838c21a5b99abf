#include "compiler/link/cpu/ptx_parser.h"

#include <llvm/ADT/StringExtras.h>

namespace hostrpc::cpu {

using namespace llvm;

namespace {

StringRef consume_word(StringRef &text) {
  text = text.ltrim();
  const StringRef word =
      text.take_while([](char c) { return isAlnum(c) || StringRef("_$%.:!").contains(c); });
  text = text.drop_front(word.size()).ltrim();
  return word;
}

PtxOperand parse_operand(StringRef text) {
  const auto split_at = [](PtxOperand::Form form, StringRef list, char separator) {
    PtxOperand operand{form, {}};
    for (const StringRef part : split(list, separator)) operand.parts.push_back(part.trim());
    return operand;
  };
  const StringRef inner = text.substr(1, text.size() - 2);
  if (text.starts_with("[") && text.ends_with("]") && inner.contains(',')) {
    PtxOperand texture = split_at(PtxOperand::kTexture, inner, ',');
    for (StringRef &part : texture.parts) part = part.trim("{ }");
    return texture;
  }
  if (text.starts_with("[") && text.ends_with("]"))
    return split_at(PtxOperand::kAddress, inner, '+');
  if (text.starts_with("{") && text.ends_with("}"))
    return split_at(PtxOperand::kVector, inner, ',');
  return split_at(text.contains('|') ? PtxOperand::kPair : PtxOperand::kPlain, text, '|');
}

SmallVector<PtxOperand, 4> parse_operands(StringRef text) {
  SmallVector<PtxOperand, 4> operands;
  while (!text.empty()) {
    const char closer = text.starts_with("[") ? ']' : '}';
    const size_t end = text.find(',', is_contained({'[', '{'}, text[0]) ? text.find(closer) : 0);
    operands.push_back(parse_operand(text.take_front(end).trim()));
    text = text.substr(end).substr(1).ltrim();
  }
  return operands;
}

PtxStatement parse_statement(StringRef text) {
  PtxStatement statement{PtxStatement::kInstruction, text};
  if (text.consume_front(".reg")) statement.kind = PtxStatement::kDeclaration;
  if (text.consume_front("@")) statement.guard = consume_word(text);
  statement.name = consume_word(text);
  statement.operands = parse_operands(text);
  return statement;
}

}  // namespace

std::string tidy_ptx(StringRef text) {
  std::string tidy;
  while (!text.empty()) {
    char next = ' ';
    if (text.starts_with("//")) {
      text = text.split('\n').second;
    } else if (text.consume_front("/*")) {
      text = text.split("*/").second;
    } else if (text.consume_front("${:uid}")) {
      next = '0';  // This is C's "%=", and labels are private to their asm statement anyway.
    } else {
      if (!isSpace(text.front())) next = text.front();
      text = text.drop_front();
    }
    if (next != ' ' || !tidy.ends_with(' ')) tidy.push_back(next);
  }
  return tidy;
}

std::vector<PtxStatement> parse_ptx(StringRef text) {
  std::vector<PtxStatement> statements;
  for (text = text.ltrim("; "); !text.empty(); text = text.ltrim("; ")) {
    const StringRef statement = text.split(';').first.rtrim();
    const StringRef label =
        text.take_while([](char c) { return isAlnum(c) || StringRef("_$% ").contains(c); });
    if (text.consume_front("{")) {
      statements.push_back({PtxStatement::kOpenScope, "{"});
    } else if (text.consume_front("}")) {
      statements.push_back({PtxStatement::kCloseScope, "}"});
    } else if (text.substr(label.size()).starts_with(":")) {
      statements.push_back({PtxStatement::kLabel, label, label.rtrim()});
      text = text.drop_front(label.size() + 1);
    } else {
      statements.push_back(parse_statement(statement));
      text = text.drop_front(statement.size());
    }
  }
  return statements;
}

}  // namespace hostrpc::cpu
