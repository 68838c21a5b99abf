// Runs the host's getopt on a kernel's arguments, and gives the kernel its variables.
#include <getopt.h>
#include <hostrpc/library_helpers.h>

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "host-rt/base/glibc.h"

namespace hostrpc::library {
namespace {

// getopt keeps a pointer into an argument from one call to the next, and optarg is one, so these
// copies stay until a program starts afresh by setting optind to 0.
class ArgumentCopies {
 public:
  static ArgumentCopies &instance() {
    static auto &copies = *new ArgumentCopies;  // Calls may outlast any destructor.
    return copies;
  }

  std::mutex mutex;

  char *copy_of(char *original, const std::string &text) {
    const Copy &copy = *copies_.emplace(original, text).first;
    by_address_[copy.second.c_str()] = &copy;
    return const_cast<char *>(copy.second.c_str());
  }

  // Any pointer that is not into a copy stays as it is.
  char *to_kernel(char *pointer) const {
    auto after = by_address_.upper_bound(pointer);
    if (after == by_address_.begin()) return pointer;
    const auto &[original, text] = *(--after)->second;
    const auto offset =
        reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(text.c_str());
    return offset <= text.size() ? original + offset : pointer;
  }

  void clear() {
    by_address_.clear();
    copies_.clear();
  }

 private:
  using Copy = std::pair<char *, std::string>;

  std::set<Copy> copies_;
  std::map<const char *, const Copy *> by_address_;
};

int call_getopt(OptionStyle style, int count, char **arguments, const char *letters,
                const option *options, int *index) {
  switch (style) {
    case OptionStyle::kPosix: return __posix_getopt(count, arguments, letters);
    case OptionStyle::kLong: return getopt_long(count, arguments, letters, options, index);
    case OptionStyle::kLongOnly: return getopt_long_only(count, arguments, letters, options, index);
    default: return getopt(count, arguments, letters);
  }
}

}  // namespace

class CommandLine {
 public:
  void add_argument(const char *text) { arguments_.push_back({text, text != nullptr ? text : ""}); }

  // Options that share a flag must still do so, or an abbreviation of both would be ambiguous.
  void add_option(const char *name, int has_argument, int *flag, int value) {
    options_.push_back({name != nullptr ? names_.emplace_back(name).c_str() : nullptr, has_argument,
                        flag != nullptr ? &flag_values_[flag] : nullptr, value});
    flags_.push_back(flag);
  }

  int next_option(OptionStyle style, int count, char **arguments, const char *letters, int *index,
                  Flag &flag) {
    ArgumentCopies &copies = ArgumentCopies::instance();
    const std::lock_guard lock(copies.mutex);
    if (optind == 0 && count > 0) copies.clear();
    std::vector<char *> readable(arguments_.size() + 1);
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const auto &[seen_at, text] = arguments_[i];
      readable[i] = seen_at == arguments[i] ? arguments[i] : copies.copy_of(arguments[i], text);
    }
    int found = -1;
    const int result = call_getopt(style, count, readable.data(), letters,
                                   options_.empty() ? nullptr : options_.data(), &found);
    // An array that getopt does not permute may be constant.
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (char *argument = copies.to_kernel(readable[i]); argument != arguments[i])
        arguments[i] = argument;
    }
    if (found < 0) return result;
    if (index != nullptr) *index = found;
    flag = {flags_[found], options_[found].val};
    return result;
  }

 private:
  struct Argument {
    const char *seen_at;  // The kernel's own pointer, if the host can read what it points to.
    std::string text;
  };

  std::vector<Argument> arguments_;
  std::vector<option> options_;
  std::deque<std::string> names_;
  std::vector<int *> flags_;  // The kernel's, one for each option.
  std::map<int *, int> flag_values_;
};

}  // namespace hostrpc::library

using hostrpc::library::CommandLine;

CommandLine *__hostrpc_host_new_command_line() { return new CommandLine; }

void __hostrpc_host_add_argument(CommandLine *line, const char *text) { line->add_argument(text); }

void __hostrpc_host_add_option(CommandLine *line, const char *name, int has_argument, int *flag,
                               int value) {
  line->add_option(name, has_argument, flag, value);
}

int __hostrpc_host_getopt(int count, char **arguments, const char *letters, CommandLine *line,
                          int *index, hostrpc::library::OptionStyle style,
                          hostrpc::library::Flag *flag) {
  return std::unique_ptr<CommandLine>(line)->next_option(style, count, arguments, letters, index,
                                                         *flag);
}

uint64_t __hostrpc_host_get_optarg() {
  auto &copies = hostrpc::library::ArgumentCopies::instance();
  const std::lock_guard lock(copies.mutex);
  return reinterpret_cast<uint64_t>(copies.to_kernel(optarg));
}

uint64_t __hostrpc_host_get_optind() { return optind; }
uint64_t __hostrpc_host_get_opterr() { return opterr; }
uint64_t __hostrpc_host_get_optopt() { return optopt; }

void __hostrpc_host_set_optarg(uint64_t value) { optarg = reinterpret_cast<char *>(value); }
void __hostrpc_host_set_optind(uint64_t value) { optind = static_cast<int>(value); }
void __hostrpc_host_set_opterr(uint64_t value) { opterr = static_cast<int>(value); }
void __hostrpc_host_set_optopt(uint64_t value) { optopt = static_cast<int>(value); }
