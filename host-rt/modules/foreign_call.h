// Calls a function with the types that a call site states.
#pragma once

#include <ffi.h>
#include <hostrpc/module_format.h>
#include <hostrpc/runtime.h>

#include <array>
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
  // The word that goes into each of the argument registers of x86-64.
  struct Registers {
    std::array<uint8_t, 6> integers{};
    std::array<uint8_t, 8> reals{};
  };

  std::optional<Registers> assign_registers() const;
  uint64_t call_in_registers(const Registers &registers, const uint64_t *words) const;

  hostrpc_function function_;
  std::vector<ffi_type *> types_;
  mutable ffi_cif interface_;  // libffi only reads it.
  // libffi works these out again in each call, which takes longer than most functions.
  std::optional<Registers> registers_;
};

}  // namespace hostrpc::modules
