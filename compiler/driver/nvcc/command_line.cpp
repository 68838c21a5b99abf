#include "compiler/driver/nvcc/command_line.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/StringSaver.h>

namespace hostrpc::driver::nvcc {

using namespace llvm;

namespace {

const Option &option_named(StringRef name) {
  const Option *option = find_option(("--" + name).str());
  if (option == nullptr) reportFatalInternalError("nvcc has no option --" + name);
  return *option;
}

// Commas part the items, except within double quotes or after a backslash.
Words split_list(StringRef list) {
  Words items(1);
  bool is_quoted = false;
  for (size_t i = 0; i < list.size(); ++i) {
    if (list.substr(i).starts_with("\\,") || list.substr(i).starts_with("\\\"")) {
      items.back() += list[++i];
    } else if (list[i] == ',' && !is_quoted) {
      items.emplace_back();
    } else {
      is_quoted ^= list[i] == '"';
      items.back() += list[i];
    }
  }
  erase(items, "");
  return items;
}

Words split_as_shell(StringRef text) {
  BumpPtrAllocator storage;
  StringSaver saver(storage);
  SmallVector<const char *> words;
  cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

// nvcc runs its tools through a shell, which splits their options again and removes quotes.
Words items_of(const Option &option, StringRef value) {
  if (option.takes != Takes::kList) return {value.str()};
  Words items;
  for (std::string &item : split_list(value)) {
    if (option.name.ends_with("-options") || option.name == "run-args") {
      append_range(items, split_as_shell(item));
      continue;
    }
    if (option.name != "define-macro") erase(item, '"');
    items.push_back(item);
  }
  return items;
}

struct Spelling {
  const Option *option;
  std::optional<StringRef> value;
};

Spelling read_spelling(StringRef word) {
  const auto [name, value] = word.split('=');
  if (const Option *option = find_option(name)) {
    if (name == word) return {option, std::nullopt};
    return {option->takes != Takes::kNothing ? option : nullptr, value};
  }
  const bool can_be_joined = StringRef("DUILlO").contains(word[1]) ||
                             (word[1] == 't' && all_of(word.drop_front(2), isDigit));
  return {can_be_joined ? find_option(word.take_front(2)) : nullptr, word.drop_front(2)};
}

class Parser {
 public:
  Error read(ArrayRef<std::string> words, unsigned depth) {
    for (size_t i = 0; i < words.size(); ++i) {
      const StringRef word = words[i];
      if (is_ours(word)) {
        line_.ours.push_back(words[i]);
        continue;
      }
      if (!word.starts_with("-") || word == "-") {
        line_.inputs.push_back(words[i]);
        continue;
      }
      auto [option, value] = read_spelling(word);
      if (option == nullptr) {
        unknown_.push_back(line_.arguments.size());
        line_.arguments.push_back({&option_named("compiler-options"), words[i]});
        continue;
      }
      if (option->takes != Takes::kNothing && !value) {
        if (++i == words.size()) return createStringError("'" + word + "' needs a value");
        value = words[i];
      }
      if (Error error = add(*option, value.value_or(""), depth)) return error;
    }
    return Error::success();
  }

  Expected<CommandLine> finish() {
    const bool forwards = any_of(line_.arguments, [](const Argument &argument) {
      return argument.option->name.starts_with("forward-unknown-");
    });
    if (forwards || unknown_.empty()) return std::move(line_);
    return createStringError("unknown option '" + line_.arguments[unknown_.front()].value +
                             "'; if it is the host compiler's, put -Xcompiler before it");
  }

  static bool is_ours(StringRef word) {
    return word.starts_with("--hostrpc-") || word == "-Rpass=host-rpc";
  }

 private:
  Error add(const Option &option, StringRef value, unsigned depth) {
    for (const std::string &item : items_of(option, value)) {
      line_.arguments.push_back({&option, item});
      if (option.name != "options-file") continue;
      if (Error error = read_file(item, depth + 1)) return error;
    }
    return Error::success();
  }

  Error read_file(const std::string &path, unsigned depth) {
    constexpr unsigned kDeepest = 16;
    if (depth > kDeepest) return createStringError("the options file '" + path + "' names itself");
    if (!sys::fs::exists(path)) return createStringError("there is no options file '" + path + "'");
    BumpPtrAllocator storage;
    const std::string reference = "@" + path;
    SmallVector<const char *> words{reference.c_str()};
    if (Error error =
            cl::ExpansionContext(storage, cl::TokenizeGNUCommandLine).expandResponseFiles(words))
      return error;
    return read(Words(words.begin(), words.end()), depth);
  }

  CommandLine line_;
  std::vector<size_t> unknown_;  // Places among the arguments.
};

Words words_in(StringRef variable) {
  return split_as_shell(sys::Process::GetEnv(variable).value_or(""));
}

}  // namespace

Words CommandLine::values(StringRef name) const {
  const Option *wanted = &option_named(name);
  Words found;
  for (const auto &[option, value] : arguments) {
    if (option == wanted) found.push_back(value);
  }
  return found;
}

std::string CommandLine::value(StringRef name, StringRef otherwise) const {
  const Words all = values(name);
  return all.empty() ? otherwise.str() : all.back();
}

bool CommandLine::truth(StringRef name, bool otherwise) const {
  return has(name) ? value(name) == "true" : otherwise;
}

Expected<CommandLine> parse_command_line(ArrayRef<const char *> words) {
  Words all = words_in("NVCC_PREPEND_FLAGS");
  append_range(all, words);
  append_range(all, words_in("NVCC_APPEND_FLAGS"));
  Parser parser;
  if (Error error = parser.read(all, 0)) return error;
  Expected<CommandLine> line = parser.finish();
  if (line) copy_if(words, std::back_inserter(line->for_nvcc), std::not_fn(Parser::is_ours));
  return line;
}

Error check_options(const CommandLine &line) {
  for (const auto &[option, value] : line.arguments) {
    const std::string name = ("--" + option->name + " (-" + option->short_name + ")").str();
    if (option->effect == Effect::kRefused)
      return createStringError(name + " is not supported: " + option->detail);
    const SmallVector<StringRef> allowed(split(option->detail, '|'));
    if (!option->detail.empty() && !is_contained(allowed, value))
      return createStringError(Twine(name) + " takes " + join(allowed, " or ") + ", not '" + value +
                               "'");
  }
  return Error::success();
}

}  // namespace hostrpc::driver::nvcc
