#include "host-rt/modules/host_symbols.h"

#include "host-rt/base/fatal.h"

namespace hostrpc::modules {
namespace {

// GCC writes "[with ... Function = name]", and clang "[... Function = &name]".
std::string function_name(const HostSymbol &symbol) {
  constexpr std::string_view kLead = "Function = ";
  std::string_view text = symbol.description;
  if (const size_t lead = text.find(kLead); lead != text.npos) {
    text = text.substr(lead + kLead.size());
    if (text.starts_with('&')) text.remove_prefix(1);
    if (text.ends_with(']')) text.remove_suffix(1);
  }
  // nvcc gives an unnamed namespace a long name.
  if (text.starts_with("_GLOBAL__N_") && text.find("::") != text.npos)
    text.remove_prefix(text.find("::") + 2);
  return std::string(text);
}

}  // namespace

HostSymbols &HostSymbols::instance() {
  static auto &symbols = *new HostSymbols;  // Never destroyed, as statics use it.
  return symbols;
}

void HostSymbols::add(const HostSymbol &symbol) {
  if (symbol.version != wire::kModuleVersion) {
    fatal("this program was compiled for version " + std::to_string(symbol.version) +
          " of the module format, but this libhostrpc has version " +
          std::to_string(wire::kModuleVersion) +
          "; compile it again, or run it with the libhostrpc that it was compiled with");
  }
  const std::lock_guard lock(mutex_);
  numbers_[&symbol] = ++last_number_;
  loaded_[last_number_] = symbol;
  if (symbol.wrapper != nullptr) wrappers_[last_number_] = {function_name(symbol), symbol.wrapper};
}

void HostSymbols::remove(const HostSymbol &symbol) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = numbers_.extract(&symbol)) loaded_.erase(entry.mapped());
}

HostSymbols::ByNumber HostSymbols::loaded() const {
  const std::lock_guard lock(mutex_);
  return loaded_;
}

std::optional<NamedWrapper> HostSymbols::wrapper(uint64_t number) const {
  const std::lock_guard lock(mutex_);
  const auto found = wrappers_.find(number);
  return found != wrappers_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace hostrpc::modules
