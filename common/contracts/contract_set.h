// Contracts by the names of their functions and structs: the C library's, or the user's.
#pragma once

#include <list>
#include <map>

#include "common/contracts/binding.h"

namespace hostrpc::contracts {

class ContractSet {
 public:
  std::vector<Mistake> add_text(const std::string &file, std::string_view text);
  std::vector<Mistake> add_file(const std::string &path);

  const std::list<Entry> &entries() const { return entries_; }
  const Entry *first_named(std::string_view name) const;

  const std::map<std::string, StructEntry> &structs() const { return structs_; }

  // An entry for the symbol comes before one for the source name, and of those the one with the
  // function's number of parameters. One with another number is a mistake, for bind() to report,
  // unless it can be meant for another overload.
  const Entry *find(std::string_view symbol, std::string_view name,
                    const Signature &signature) const;

 private:
  std::optional<Mistake> add(Entry entry);
  std::optional<Mistake> add(StructEntry entry);

  std::list<Entry> entries_;
  std::multimap<std::string, const Entry *, std::less<>> by_name_;
  std::map<std::string, StructEntry> structs_;
  bool is_library_ = false;

  friend const ContractSet &library();
};

// common/contracts/libc.contracts.
const ContractSet &library();

// Undoes the renaming in glibc's headers.
std::string_view library_name(std::string_view symbol);

// Whether kernels may read and assign the C library's variable of that name.
bool is_library_variable(std::string_view name);

// The library's entry, unless the function merely shares its name.
const Entry *library_entry(std::string_view symbol, const Signature &signature);

}  // namespace hostrpc::contracts
