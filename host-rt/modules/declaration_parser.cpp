// Reads the C declarations whose parameters and results are numbers and pointers.
#include <sys/types.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <ctime>
#include <optional>
#include <type_traits>

#include "host-rt/modules/declaration.h"

namespace hostrpc::modules {
namespace {

using wire::Operand;
using wire::TypeKind;

constexpr Operand plain(TypeKind kind, uint32_t size) {
  return {kind, size, false, false, wire::Given::kValue, 1};
}

template <typename T>
constexpr Operand kInteger =
    plain(std::is_signed_v<T> ? TypeKind::kSigned : TypeKind::kUnsigned, sizeof(T));

// Finds a type by its words in alphabetical order, without an `int` that others imply.
std::optional<Operand> type_named(std::string_view words) {
  constexpr std::pair<std::string_view, Operand> kTypes[] = {
      {"void", plain(TypeKind::kVoid, 0)},
      {"float", plain(TypeKind::kFloat, sizeof(float))},
      {"double", plain(TypeKind::kFloat, sizeof(double))},
      {"char signed", kInteger<signed char>},
      {"char unsigned", kInteger<unsigned char>},
      {"short signed", kInteger<short>},
      {"short unsigned", kInteger<unsigned short>},
      {"long signed", kInteger<long>},
      {"long unsigned", kInteger<unsigned long>},
      {"long long", kInteger<long>},
      {"long long signed", kInteger<long>},
      {"long long unsigned", kInteger<unsigned long>},
      {"_Bool", kInteger<bool>},
#define HOSTRPC_INTEGER(type) {#type, kInteger<type>}
      // clang-format off
      HOSTRPC_INTEGER(bool), HOSTRPC_INTEGER(char), HOSTRPC_INTEGER(short), HOSTRPC_INTEGER(int),
      HOSTRPC_INTEGER(long), HOSTRPC_INTEGER(signed), HOSTRPC_INTEGER(unsigned),
      HOSTRPC_INTEGER(int8_t), HOSTRPC_INTEGER(int16_t), HOSTRPC_INTEGER(int32_t),
      HOSTRPC_INTEGER(int64_t), HOSTRPC_INTEGER(uint8_t), HOSTRPC_INTEGER(uint16_t),
      HOSTRPC_INTEGER(uint32_t), HOSTRPC_INTEGER(uint64_t), HOSTRPC_INTEGER(intptr_t),
      HOSTRPC_INTEGER(uintptr_t), HOSTRPC_INTEGER(size_t), HOSTRPC_INTEGER(ssize_t),
      HOSTRPC_INTEGER(ptrdiff_t), HOSTRPC_INTEGER(wchar_t), HOSTRPC_INTEGER(off_t),
      HOSTRPC_INTEGER(time_t), HOSTRPC_INTEGER(pid_t), HOSTRPC_INTEGER(mode_t),
  // clang-format on
#undef HOSTRPC_INTEGER
  };
  for (const auto &[name, type] : kTypes) {
    if (name == words) return type;
  }
  return std::nullopt;
}

bool is_in_word(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

class DeclarationParser {
 public:
  explicit DeclarationParser(std::string_view text) : text_(text), rest_(text) { advance(); }

  std::vector<Declaration> all() {
    std::vector<Declaration> found;
    while (!token_.empty()) {
      if (accept(";")) continue;
      found.push_back(declaration());
      if (!token_.empty() && token_ != ";") fail("expected ';'");
      name_.clear();
    }
    return found;
  }

 private:
  // Returns the length of the blank or comment that comes next, or 0.
  size_t blank_size() {
    // Files that were joined have byte-order marks in the middle too.
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (rest_.starts_with(kByteOrderMark)) return kByteOrderMark.size();
    if (rest_.starts_with("//")) return std::min(rest_.find_first_of("\r\n"), rest_.size());
    if (!rest_.starts_with("/*"))
      return std::min(rest_.find_first_not_of(" \t\r\n\f\v"), rest_.size());
    const size_t end = rest_.find("*/", 2);
    token_ = rest_.substr(0, 2);
    if (end == rest_.npos) fail("this comment has no '*/'");
    return end + 2;
  }

  void advance() {
    while (const size_t size = blank_size()) rest_.remove_prefix(size);
    const size_t word = std::ranges::find_if_not(rest_, is_in_word) - rest_.begin();
    token_ = rest_.substr(0, rest_.starts_with("...") ? 3 : std::max<size_t>(word, 1));
    rest_.remove_prefix(token_.size());
  }

  bool is_word() const {
    return !token_.empty() && is_in_word(token_[0]) && std::isdigit(token_[0]) == 0;
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }

  // Empty if the text has only one line.
  std::string line_of_token() const {
    if (text_.find_first_of("\r\n") == text_.npos) return "";
    const std::string_view before = text_.substr(0, token_.data() - text_.data());
    const char line_end = text_.find('\n') != text_.npos ? '\n' : '\r';
    return "line " + std::to_string(1 + std::ranges::count(before, line_end)) + ", ";
  }

  [[noreturn]] void fail(const std::string &problem) const {
    const std::string place =
        line_of_token() +
        (name_.empty() ? "in a declaration, " : "in the declaration of '" + name_ + "', ");
    if (token_.empty()) throw Error(place + "at the end: " + problem);
    if (token_[0] >= ' ' && token_[0] <= '~')
      throw Error(place + "at '" + std::string(token_) + "': " + problem);
    char byte[sizeof "0xFF"];
    std::snprintf(byte, sizeof byte, "0x%02X", static_cast<unsigned char>(token_[0]));
    throw Error(place + "at byte " + byte + ": " + problem +
                ". Outside comments, write plain ASCII, and save the text as UTF-8");
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail("expected '" + std::string(token) + "'");
  }

  // Returns whether one of them is const.
  bool qualifiers() {
    bool is_const = false;
    for (;; advance()) {
      is_const |= token_ == "const";
      if (token_ != "const" && token_ != "volatile" && token_ != "restrict" &&
          token_ != "__restrict" && token_ != "__restrict__" && token_ != "extern")
        return is_const;
    }
  }

  // Gives the words that name the type.
  std::string specifiers(bool &is_const) {
    constexpr std::string_view kKeywords[] = {"char",    "double",   "int",         "long",
                                              "short",   "signed",   "unsigned",    "float",
                                              "complex", "_Complex", "__complex__", "__int128"};
    std::vector<std::string_view> words;
    for (is_const = qualifiers(); std::ranges::count(kKeywords, token_) != 0;
         is_const |= qualifiers()) {
      words.push_back(token_);
      advance();
    }
    if (words.empty()) {
      if (token_ == "struct" || token_ == "union" || token_ == "enum") advance();
      if (!is_word()) fail("expected a type");
      words.push_back(token_);
      advance();
      is_const |= qualifiers();
    }
    if (words.size() > 1) std::erase(words, "int");
    std::ranges::sort(words);
    std::string joined;
    for (const std::string_view word : words) joined.append(joined.empty() ? "" : " ").append(word);
    return joined;
  }

  void skip_to(std::string_view opening, std::string_view closing) {
    for (int depth = 1; depth != 0; advance()) {
      if (token_.empty()) expect(closing);
      depth += (token_ == opening ? 1 : 0) - (token_ == closing ? 1 : 0);
    }
  }

  // A type, and the name that may follow it.
  Operand declarator(std::string &name, bool is_parameter) {
    bool is_const = false;
    const std::string words = specifiers(is_const);
    const std::optional<Operand> known = type_named(words);
    Operand type = known.value_or(plain(TypeKind::kOpaque, 0));
    const auto point = [&] {
      if (type.is_pointer) type = plain(TypeKind::kPointer, sizeof(void *));
      type.is_pointer = true;
      type.is_const = is_const;
    };
    while (accept("*")) {
      point();
      is_const = qualifiers();
    }
    if (is_word()) {
      name = token_;
      advance();
    }
    // An array is a pointer. One to arrays or to a function says nothing more that is checked.
    const bool is_grouped = is_parameter && accept("(");
    if (is_grouped) skip_to("(", ")");
    if (is_grouped && accept("(")) skip_to("(", ")");
    int dimensions = 0;
    for (; is_parameter && accept("["); ++dimensions) skip_to("[", "]");
    if (is_grouped || dimensions > 1) type = plain(TypeKind::kOpaque, 0);
    if (is_grouped || dimensions > 0) point();
    if (!known && !type.is_pointer) {
      fail("'" + words + "' cannot be passed by name. For a typedef or an enum write the type " +
           "that it stands for, and pass a struct through a pointer");
    }
    return type;
  }

  Declaration declaration() {
    Declaration found;
    found.result = declarator(name_, false);
    if (name_.empty()) fail("expected the function's name");
    found.name = name_;
    expect("(");
    while (token_ != ")") {
      if (!found.parameters.empty()) expect(",");
      found.is_variadic = !found.parameters.empty() && accept("...");
      if (found.is_variadic) break;
      std::string name;
      const Operand type = declarator(name, true);
      if (type.kind != TypeKind::kVoid || type.is_pointer) {
        found.parameters.push_back(type);
      } else if (!found.parameters.empty() || token_ != ")") {
        fail("a parameter cannot be void");
      }
    }
    expect(")");
    return found;
  }

  std::string_view text_;
  std::string_view rest_;
  std::string_view token_;  // Empty at the end.
  std::string name_;
};

}  // namespace

std::vector<Declaration> parse_declarations(std::string_view text) {
  return DeclarationParser(text).all();
}

}  // namespace hostrpc::modules
