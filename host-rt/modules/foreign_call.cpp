#include "host-rt/modules/foreign_call.h"

#include <bit>

#include "host-rt/base/fatal.h"

namespace hostrpc::modules {
namespace {

ffi_type *ffi_type_of(const wire::Operand &type) {
  using wire::TypeKind;
  if (type.is_pointer) return &ffi_type_pointer;
  if (type.kind == TypeKind::kVoid) return &ffi_type_void;
  if (type.kind == TypeKind::kFloat)
    return type.size == sizeof(float) ? &ffi_type_float : &ffi_type_double;
  const bool is_signed = type.kind == TypeKind::kSigned;
  switch (is_signed || type.kind == TypeKind::kUnsigned ? type.size : 0) {
    case 1: return is_signed ? &ffi_type_sint8 : &ffi_type_uint8;
    case 2: return is_signed ? &ffi_type_sint16 : &ffi_type_uint16;
    case 4: return is_signed ? &ffi_type_sint32 : &ffi_type_uint32;
    case 8: return is_signed ? &ffi_type_sint64 : &ffi_type_uint64;
    default: throw Error("only numbers and pointers can be passed by name");
  }
}

bool is_real(const ffi_type *type) { return type == &ffi_type_float || type == &ffi_type_double; }

// Extends an integer's bytes to a word, and clears what a register holds beside a float.
uint64_t as_word(uint64_t bits, const ffi_type *type) {
  if (type == &ffi_type_void) return 0;
  const size_t unused = 64 - 8 * type->size;
  const bool is_signed =
      type == &ffi_type_sint32 || type == &ffi_type_sint16 || type == &ffi_type_sint8;
  return is_signed ? static_cast<int64_t>(bits << unused) >> unused : bits << unused >> unused;
}

}  // namespace

ForeignCall::ForeignCall(hostrpc_function function, const wire::Operand &result,
                         std::span<const wire::Operand> arguments,
                         std::optional<size_t> first_variadic)
    : function_(function) {
  for (const wire::Operand &argument : arguments) types_.push_back(ffi_type_of(argument));
  const ffi_status status =
      first_variadic ? ffi_prep_cif_var(&interface_, FFI_DEFAULT_ABI, *first_variadic,
                                        types_.size(), ffi_type_of(result), types_.data())
                     : ffi_prep_cif(&interface_, FFI_DEFAULT_ABI, types_.size(),
                                    ffi_type_of(result), types_.data());
  if (status != FFI_OK) throw Error("libffi cannot make a call with these types");
  registers_ = assign_registers();
}

std::optional<ForeignCall::Registers> ForeignCall::assign_registers() const {
#ifdef __x86_64__
  if (types_.empty()) return std::nullopt;  // An unused register gets the first word.
  Registers registers;
  size_t integers = 0;
  size_t reals = 0;
  for (size_t word = 0; word < types_.size(); ++word) {
    const bool is_integer = !is_real(types_[word]);
    if (is_integer ? integers == registers.integers.size() : reals == registers.reals.size())
      return std::nullopt;
    (is_integer ? registers.integers[integers++] : registers.reals[reals++]) = word;
  }
  return registers;
#else
  return std::nullopt;
#endif
}

// One type of call fills every argument register, and reads both kinds of result. The kernel has
// extended each narrow integer.
__attribute__((no_sanitize("undefined"))) uint64_t
ForeignCall::call_in_registers(const Registers &registers, const uint64_t *words) const {
  struct Results {
    uint64_t integer;
    double real;
  };
  const auto integer = [&](size_t i) { return words[registers.integers[i]]; };
  const auto real = [&](size_t i) { return std::bit_cast<double>(words[registers.reals[i]]); };
  const Results results = reinterpret_cast<Results (*)(uint64_t, ...)>(function_)(
      integer(0), integer(1), integer(2), integer(3), integer(4), integer(5), real(0), real(1),
      real(2), real(3), real(4), real(5), real(6), real(7));
  const ffi_type *type = interface_.rtype;
  return as_word(is_real(type) ? std::bit_cast<uint64_t>(results.real) : results.integer, type);
}

uint64_t ForeignCall::operator()(const uint64_t *words) const {
  static_assert(std::endian::native == std::endian::little, "a narrow value starts its word");
  if (registers_) return call_in_registers(*registers_, words);
  void *places[wire::kMaxSharedValues];
  for (size_t i = 0; i < types_.size(); ++i) places[i] = const_cast<uint64_t *>(words + i);
  uint64_t result = 0;
  ffi_call(&interface_, function_, &result, places);
  return result;
}

}  // namespace hostrpc::modules
