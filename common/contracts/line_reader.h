// A line's tokens and its first mistake, which the parsers of entries and of counts share.
#pragma once

#include "common/contracts/lexer.h"
#include "common/contracts/syntax.h"

namespace hostrpc::contracts {

// What a line takes from those before it.
struct FileState {
  unsigned version = kLanguageVersion;
  std::map<std::string, std::shared_ptr<const Definition>> definitions = {};
};

// After the first mistake the line seems to have ended, so every loop stops by itself.
class LineReader : public Lexer {
 public:
  LineReader(Place place, std::string_view line, const FileState &file)
      : Lexer(line), place(std::move(place)), file(file) {}

  void fail(unsigned column, const std::string &message) {
    if (!mistake) mistake = Mistake{{place.file, place.line, column}, message};
    skip_rest();
  }

  void expected(const std::string &what) {
    fail(column(),
         "expected " + what +
             (at_end() ? " before the end of the line" : ", not '" + std::string(token()) + "'"));
  }

  void require(const std::string &sign) {
    if (!take(sign)) expected("'" + sign + "'");
  }

  void require_version_2(const std::string &what) {
    if (file.version < 2) fail(column(), what + " needs the first line 'hostrpc-contracts 2'");
  }

  std::string word(const char *what) {
    if (!at_word()) expected(what);
    return std::string(take());
  }

  std::string qualified_name(const char *what) {
    take("::");
    std::string name = word(what);
    while (take("::")) name.append("::").append(word("a name"));
    return name;
  }

  std::string reason() {
    const std::string_view quoted = token();
    if (quoted.size() >= 3 && quoted.starts_with('"') && quoted.ends_with('"'))
      return std::string(take().substr(1, quoted.size() - 2));
    expected("a reason in double quotes");
    return "";
  }

  const Place place;
  const FileState &file;
  std::optional<Mistake> mistake;
};

// count_parser.cpp
Expression parse_count(LineReader &reader);

// parser.cpp
ParsedFile parse_one_line(const Place &place, std::string_view line, FileState &file);

}  // namespace hostrpc::contracts
