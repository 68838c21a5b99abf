// The device variables and host wrappers of the source files that include <hostrpc/hostrpc.h>.
#pragma once

#include <hostrpc/detail/host_symbols.h>

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace hostrpc::modules {

struct NamedWrapper {
  std::string name;  // The function's name, as the source has it.
  HostWrapper call;
};

class HostSymbols {
 public:
  // No number is used twice, and none is 0.
  using ByNumber = std::map<uint64_t, HostSymbol>;

  static HostSymbols &instance();

  void add(const HostSymbol &symbol);
  void remove(const HostSymbol &symbol);

  ByNumber loaded() const;
  // Finds a removed wrapper too: a file's destructors run before CUDA waits for its kernels.
  std::optional<NamedWrapper> wrapper(uint64_t number) const;

 private:
  mutable std::mutex mutex_;
  ByNumber loaded_;
  std::map<const HostSymbol *, uint64_t> numbers_;
  std::map<uint64_t, NamedWrapper> wrappers_;
  uint64_t last_number_ = 0;
};

}  // namespace hostrpc::modules
