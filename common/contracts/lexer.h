// Cuts one line of the contract language into words, numbers and signs.
#pragma once

#include <algorithm>
#include <string_view>

namespace hostrpc::contracts {

class Lexer {
 public:
  explicit Lexer(std::string_view line) : line_(line) { advance(); }

  // Empty at the end of the line, or at a comment.
  std::string_view token() const { return line_.substr(begin_, end_ - begin_); }
  unsigned column() const { return begin_ + 1; }
  bool at_end() const { return begin_ == end_; }
  bool at_number() const { return !at_end() && is_digit(line_[begin_]); }
  bool at_word() const { return !at_end() && is_word(line_[begin_]) && !at_number(); }

  std::string_view next_token() const {
    Lexer ahead = *this;
    ahead.advance();
    return ahead.token();
  }

  std::string_view take() {
    const std::string_view taken = token();
    advance();
    return taken;
  }

  bool take(std::string_view wanted) {
    if (token() != wanted) return false;
    advance();
    return true;
  }

  void skip_rest() { begin_ = end_ = line_.size(); }

 private:
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  // Bytes above ASCII are the letters of other alphabets.
  static bool is_word(char c) {
    const char lower = static_cast<char>(c | ' ');
    return is_digit(c) || (lower >= 'a' && lower <= 'z') || c == '_' || c == '$' || (c & 0x80) != 0;
  }

  void advance() {
    begin_ = std::min(line_.find_first_not_of(" \t", end_), line_.size());
    end_ = begin_ + token_size(line_.substr(begin_));
  }

  static size_t token_size(std::string_view rest) {
    if (rest.empty() || rest[0] == '#') return 0;
    if (rest[0] == '"') return std::min(rest.find('"', 1), rest.size() - 1) + 1;
    for (const std::string_view sign : {"...", "->", "::", "==", "!=", "<=", ">="}) {
      if (rest.starts_with(sign)) return sign.size();
    }
    return std::max<size_t>(std::find_if_not(rest.begin(), rest.end(), is_word) - rest.begin(), 1);
  }

  std::string_view line_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace hostrpc::contracts
