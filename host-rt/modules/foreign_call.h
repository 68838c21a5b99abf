// Calls a function through libffi, with the types that a call site states.
#pragma once

#include <ffi.h>
#include <hostrpc/module_format.h>
#include <hostrpc/runtime.h>

#include <optional>
#include <span>
#include <vector>

namespace hostrpc::modules {

class ForeignCall {
 public:
  // Each operand is one word. `first_variadic` is where `...` starts, if there is one. Throws
  // Error for types that libffi refuses.
  ForeignCall(hostrpc_function function, const wire::Operand &result,
              std::span<const wire::Operand> arguments, std::optional<size_t> first_variadic);
  ForeignCall(const ForeignCall &) = delete;
  ForeignCall &operator=(const ForeignCall &) = delete;

  uint64_t operator()(const uint64_t *words) const;

 private:
  hostrpc_function function_;
  std::vector<ffi_type *> types_;
  mutable ffi_cif interface_;  // libffi only reads it.
};

}  // namespace hostrpc::modules
