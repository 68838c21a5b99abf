#include "common/contracts/contract_set.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "common/contracts/members.h"

namespace hostrpc::contracts {
namespace {

constexpr std::string_view kLibraryText =
#include "libc_contracts.inc"
    ;

bool compete(const Entry &left, const Entry &right) {
  return left.refusal || right.refusal ||
         (left.parameters.size() == right.parameters.size() &&
          left.is_variadic == right.is_variadic);
}

}  // namespace

std::optional<Mistake> ContractSet::add(Entry entry) {
  if (std::optional<Mistake> mistake = check(entry)) return mistake;
  if (entry.on_device && !is_library_) {
    return Mistake{entry.place, "'on_device' is the C library's; mark your function __device__"};
  }
  if ((entry.adapted || entry.is_variable) && !is_library_) {
    return Mistake{entry.place, std::string(entry.adapted ? "'adapted'" : "'variable'") +
                                    " is the C library's; write a host function for the kernel"};
  }
  if (entry.follows_pointers && !is_library_)
    return Mistake{entry.place, "'nested' is the C library's; leave it out"};
  if (entry.releases && !is_library_)
    return Mistake{entry.place, "'releases' is the C library's; leave it out"};
  for (const std::string &name : entry.names) {
    for (auto [known, end] = by_name_.equal_range(name); known != end; ++known) {
      const Entry &other = *known->second;
      // A build may well name one file twice.
      if (other.text == entry.text && record_of(other) == record_of(entry)) return std::nullopt;
      if (!compete(other, entry)) continue;
      return Mistake{entry.place, "'" + name + "' already has a contract, at " + other.place.file +
                                      ":" + std::to_string(other.place.line) +
                                      "; name an overload by its mangled symbol"};
    }
  }
  const Entry &added = entries_.emplace_back(std::move(entry));
  for (const std::string &name : added.names) by_name_.emplace(name, &added);
  return std::nullopt;
}

std::optional<Mistake> ContractSet::add(StructEntry entry) {
  if (std::optional<Mistake> mistake = check(entry)) return mistake;
  const auto [known, is_new] = structs_.try_emplace(entry.name, entry);
  const StructEntry &other = known->second;
  const auto words = [](const Parameter &member) { return record_of(member.clause); };
  if (is_new || (other.text == entry.text &&
                 std::ranges::equal(other.members, entry.members, {}, words, words)))
    return std::nullopt;
  return Mistake{entry.place, "'" + entry.name + "' already has a contract, at " +
                                  other.place.file + ":" + std::to_string(other.place.line)};
}

std::vector<Mistake> ContractSet::add_text(const std::string &file, std::string_view text) {
  ParsedFile parsed = parse_file(file, text);
  for (Entry &entry : parsed.entries) {
    if (auto mistake = add(std::move(entry))) parsed.mistakes.push_back(*mistake);
  }
  for (StructEntry &entry : parsed.structs) {
    if (auto mistake = add(std::move(entry))) parsed.mistakes.push_back(*mistake);
  }
  std::ranges::sort(parsed.mistakes, {}, [](const Mistake &mistake) { return mistake.place.line; });
  return parsed.mistakes;
}

std::vector<Mistake> ContractSet::add_file(const std::string &path) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string text;
  for (char block[BUFSIZ]; file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0;) {
    text.append(block, std::fread(block, 1, sizeof block, file.get()));
  }
  if (file && std::ferror(file.get()) == 0) return add_text(path, text);
  const std::string reason = std::strerror(errno);
  const Mistake unreadable{Place{path, 1}, "cannot read this contract file: " + reason};
  return {unreadable};
}

const Entry *ContractSet::first_named(std::string_view name) const {
  const auto [first, end] = by_name_.equal_range(name);
  return first != end ? first->second : nullptr;
}

const Entry *ContractSet::find(std::string_view symbol, std::string_view name,
                               const Signature &signature) const {
  const bool by_symbol = symbol != name && by_name_.contains(symbol);
  if (by_symbol) name = symbol;
  for (auto [known, end] = by_name_.equal_range(name); known != end; ++known) {
    if (known->second->refusal || has_same_arity(*known->second, signature)) return known->second;
  }
  return signature.is_overloaded && !by_symbol ? nullptr : first_named(name);
}

const ContractSet &library() {
  static const ContractSet set = [] {
    ContractSet parsed;
    parsed.is_library_ = true;
    for (const Mistake &mistake : parsed.add_text("libc.contracts", kLibraryText)) {
      std::fprintf(stderr, "%s\n", mistake.text().c_str());
      std::abort();
    }
    return parsed;
  }();
  return set;
}

std::string_view library_name(std::string_view symbol) {
  for (const std::string_view prefix : {"__isoc99_", "__isoc23_"}) {
    if (symbol.starts_with(prefix)) symbol.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"_unlocked", "64"}) {
    if (symbol.ends_with(suffix)) symbol.remove_suffix(suffix.size());
  }
  return symbol;
}

bool is_library_variable(std::string_view name) {
  const Entry *entry = library().first_named(name);
  return entry != nullptr && entry->is_variable;
}

const Entry *library_entry(std::string_view symbol, const Signature &signature) {
  const Entry *entry = library().find(symbol, library_name(symbol), signature);
  return entry != nullptr && !bind(*entry, signature).mistake ? entry : nullptr;
}

}  // namespace hostrpc::contracts
