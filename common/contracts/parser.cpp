// Parses side files, and the entries in them.
#include <set>
#include <span>

#include "common/contracts/counts.h"
#include "common/contracts/line_reader.h"

namespace hostrpc::contracts {
namespace {

struct Word {
  std::string_view spelling;
  Verb verb;
  unsigned most_counts;
};

constexpr Word kParameterWords[] = {{"in", Verb::kIn, 1},
                                    {"out", Verb::kOut, 2},
                                    {"inout", Verb::kInOut, 1},
                                    {"string", Verb::kString, 1},
                                    {"wide_string", Verb::kWideString, 1},
                                    {"out_string", Verb::kOutString, 1},
                                    {"inout_string", Verb::kInOutString, 0},
                                    {"number", Verb::kNumber, 0},
                                    {"handle", Verb::kHandle, 0},
                                    {"kept", Verb::kKept, 0},
                                    {"printf", Verb::kPrintf, 0},
                                    {"scanf", Verb::kScanf, 0},
                                    {"allocated", Verb::kAllocated, 1},
                                    {"allocated_string", Verb::kAllocatedString, 0},
                                    {"host", Verb::kHost, 1}};

constexpr Word kResultWords[] = {
    {"host", Verb::kHost, 1}, {"host_string", Verb::kHostString, 0}, {"handle", Verb::kHandle, 0}};

constexpr Word kMemberWords[] = {{"in", Verb::kIn, 1},
                                 {"out", Verb::kOut, 1},
                                 {"inout", Verb::kInOut, 1},
                                 {"string", Verb::kString, 1},
                                 {"wide_string", Verb::kWideString, 1},
                                 {"inout_string", Verb::kInOutString, 0},
                                 {"handle", Verb::kHandle, 0},
                                 {"list", Verb::kList, 1}};

constexpr size_t kMostDefinitionBytes = 4096;

class LineParser {
 public:
  LineParser(const Place &place, std::string_view line, FileState &file)
      : reader_(place, line, file), line_(line), file_(file) {}

  ParsedFile parse() {
    if (reader_.at_end()) return {};
    ParsedFile parsed;
    if (take_keyword("struct")) {
      parsed.structs.push_back(struct_entry());
    } else if (take_keyword("count")) {
      parsed.definitions.push_back(std::make_shared<const Definition>(definition()));
    } else {
      function_entry();
      parsed.entries.push_back(std::move(entry_));
    }
    if (!reader_.at_end()) reader_.expected("the end of the line");
    for (const auto &defined : parsed.definitions) {
      if (!reader_.mistake) reader_.mistake = check(*defined);
      if (!reader_.mistake) file_.definitions.emplace(defined->name, defined);
    }
    return reader_.mistake ? ParsedFile{{}, {*reader_.mistake}} : std::move(parsed);
  }

 private:
  // A function may have the keyword's name.
  bool take_keyword(const std::string &keyword) {
    Lexer ahead = reader_;
    if (!ahead.take(keyword)) return false;
    const bool is_name = ahead.at_word() ? ahead.take("refused") || ahead.take("variable")
                                         : keyword == "count" || ahead.token() != "::";
    if (is_name) return false;
    reader_.require_version_2("'" + keyword + "'");
    return reader_.take(keyword);
  }

  void function_entry() {
    entry_.place = reader_.place;
    entry_.text = line_;
    std::set<std::string> seen;
    do {
      std::string name = reader_.qualified_name("a function's name");
      if (seen.insert(name).second) entry_.names.push_back(std::move(name));
    } while (reader_.take(","));
    if (reader_.take("refused")) {
      entry_.refusal = reader_.reason();
    } else if (reader_.take("variable")) {
      entry_.is_variable = true;
    } else {
      parameters();
      if (reader_.take("->")) entry_.result = clause(kResultWords);
      flags();
    }
  }

  StructEntry struct_entry() {
    StructEntry entry{reader_.qualified_name("a struct's name"), {}, reader_.place, {}};
    entry.text = line_;
    reader_.require("{");
    do {
      const unsigned column = reader_.column();
      Parameter &member = entry.members.emplace_back(Parameter{new_name("member"), {}});
      reader_.require(":");
      member.clause = clause(kMemberWords);
      if (member.name == "_") reader_.fail(column, "a member needs its own name");
    } while (reader_.take(","));
    reader_.require("}");
    return entry;
  }

  Definition definition() {
    const unsigned column = reader_.column();
    std::string name = reader_.word("a count's name");
    if (const auto other = file_.definitions.find(name); other != file_.definitions.end()) {
      reader_.fail(column, "'" + name + "' is already defined, in line " +
                               std::to_string(other->second->place.line));
    }
    std::vector<std::string> parameters;
    reader_.require("(");
    if (!reader_.take(")")) {
      do {
        parameters.push_back(new_name("parameter"));
      } while (reader_.take(","));
      reader_.require(")");
    }
    reader_.require("=");
    // Each entry that uses a definition carries its line.
    if (line_.size() > kMostDefinitionBytes) {
      reader_.fail(column, "a definition's line has at most " +
                               std::to_string(kMostDefinitionBytes) + " bytes");
    }
    return {name, parameters, parse_count(reader_), reader_.place, std::string(line_)};
  }

  std::string new_name(const std::string &kind) {
    const unsigned column = reader_.column();
    std::string name = reader_.word(("a " + kind + "'s name").c_str());
    if (++num_names_ > kMostParameters) {
      reader_.fail(column,
                   "a contract has at most " + std::to_string(kMostParameters) + " " + kind + "s");
    } else if (name != "_" && !names_.insert(name).second) {
      reader_.fail(column, "there are two " + kind + "s named '" + name + "'");
    }
    return name;
  }

  void parameters() {
    reader_.require("(");
    if (reader_.take(")")) return;
    do {
      entry_.is_variadic = reader_.take("...");
      if (entry_.is_variadic) break;
      Parameter &parameter = entry_.parameters.emplace_back();
      parameter.clause.column = reader_.column();
      parameter.name = new_name("parameter");
      if (!reader_.take(":")) continue;
      if (reader_.token() == "host") reader_.require_version_2("'host' on a parameter");
      parameter.clause = clause(kParameterWords);
    } while (reader_.take(","));
    if (reader_.at_word()) {
      reader_.fail(reader_.column(), "a parameter is 'NAME' or 'NAME: USE', with no type");
    }
    reader_.require(")");
  }

  Clause clause(std::span<const Word> words) {
    Clause clause{.verb = Verb::kNone, .counts = {}, .column = reader_.column()};
    const auto found = std::ranges::find(words, reader_.token(), &Word::spelling);
    if (found == words.end()) {
      std::string choices = "one of";
      for (const Word &choice : words) choices.append(" ").append(choice.spelling);
      reader_.expected(choices);
      return clause;
    }
    reader_.take();
    clause.verb = found->verb;
    if (reader_.take("(")) {
      do {
        clause.counts.push_back(count());
      } while (reader_.take(","));
      reader_.require(")");
    }
    clause.text = line_.substr(clause.column - 1, reader_.column() - clause.column);
    if (clause.counts.size() > found->most_counts) {
      constexpr const char *kMost[] = {"no count", "one count at most", "two counts at most"};
      reader_.fail(clause.column,
                   "'" + std::string(found->spelling) + "' takes " + kMost[found->most_counts]);
    }
    return clause;
  }

  Count count() {
    if (reader_.take("unbounded")) return {};
    return {.value = parse_count(reader_), .in_bytes = reader_.take("bytes")};
  }

  void flags() {
    const bool is_hosts =
        entry_.result.verb == Verb::kHost || entry_.result.verb == Verb::kHostString;
    while (true) {
      if (is_hosts && reader_.take("reused")) {
        entry_.reused = true;
      } else if (entry_.result.verb == Verb::kHost && reader_.take("with_strings")) {
        entry_.with_strings = true;
      } else if (entry_.result.verb == Verb::kHostString && reader_.take("allocated")) {
        entry_.allocated = true;
      } else if (reader_.take("uses_errno")) {
        entry_.uses_errno = true;
      } else if (reader_.take("no_wait")) {
        entry_.no_wait = true;
      } else if (reader_.take("on_device")) {
        entry_.on_device = true;
      } else if (reader_.take("adapted")) {
        entry_.adapted = true;
      } else if (reader_.take("nested")) {
        entry_.follows_pointers = true;
      } else if (reader_.take("releases")) {
        entry_.releases = true;
      } else {
        return;
      }
    }
  }

  LineReader reader_;
  std::string_view line_;
  FileState &file_;
  Entry entry_;
  std::set<std::string> names_;
  size_t num_names_ = 0;
};

// Lines end in LF, CRLF or CR.
std::string_view take_line(std::string_view &text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return line;
}

// The first line that is not blank. Adds those before it to `line`.
std::string_view take_header(std::string_view &text, unsigned &line) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::string_view header = take_line(text);
  for (; Lexer(header).at_end() && !text.empty(); ++line) header = take_line(text);
  return header;
}

bool take_language(Lexer &lexer) {
  return lexer.take("hostrpc") && lexer.take("-") && lexer.take("contracts");
}

// Returns the problem, if there is one.
std::optional<std::string> read_header(std::string_view line, FileState &file) {
  Lexer lexer(line);
  const std::string newest = std::to_string(kLanguageVersion);
  if (take_language(lexer) && lexer.at_number()) {
    const std::string version(lexer.take());
    if (version.size() != 1 || version < "1" || version > newest)
      return "this file has version " + version + ", and this release reads 1 to " + newest;
    file.version = version[0] - '0';
    if (lexer.at_end()) return std::nullopt;
  }
  return "a contract file starts with the line 'hostrpc-contracts " + newest + "'";
}

}  // namespace

std::string Mistake::text() const {
  return place.file + ":" + std::to_string(place.line) + ":" + std::to_string(place.column) +
         ": error: " + message;
}

std::string_view spelling(Verb verb) {
  for (const std::span<const Word> words :
       {std::span<const Word>(kParameterWords), {kResultWords}, {kMemberWords}}) {
    const auto found = std::ranges::find(words, verb, &Word::verb);
    if (found != words.end()) return found->spelling;
  }
  return "";
}

ParsedFile parse_one_line(const Place &place, std::string_view line, FileState &file) {
  return LineParser(place, line, file).parse();
}

bool has_header(std::string_view text) {
  unsigned line = 1;
  Lexer lexer(take_header(text, line));
  return take_language(lexer);
}

ParsedFile parse_file(const std::string &name, std::string_view text) {
  Place place{name, 1};
  const auto only = [&](const std::string &message) { return ParsedFile{{}, {{place, message}}}; };
  if (text.find('\0') != text.npos) return only("this is not UTF-8 text; save it as UTF-8");
  const std::string_view header = take_header(text, place.line);
  FileState state;
  if (const auto problem = read_header(header, state)) return only(*problem);

  ParsedFile file;
  while (!text.empty()) {
    ++place.line;
    ParsedFile line = parse_one_line(place, take_line(text), state);
    std::ranges::move(line.entries, std::back_inserter(file.entries));
    std::ranges::move(line.mistakes, std::back_inserter(file.mistakes));
    std::ranges::move(line.structs, std::back_inserter(file.structs));
    std::ranges::move(line.definitions, std::back_inserter(file.definitions));
  }
  return file;
}

}  // namespace hostrpc::contracts
