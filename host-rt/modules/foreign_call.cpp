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
}

uint64_t ForeignCall::operator()(const uint64_t *words) const {
  static_assert(std::endian::native == std::endian::little, "a narrow value starts its word");
  void *places[wire::kMaxSharedValues];
  for (size_t i = 0; i < types_.size(); ++i) places[i] = const_cast<uint64_t *>(words + i);
  uint64_t result = 0;
  ffi_call(&interface_, function_, &result, places);
  return result;
}

}  // namespace hostrpc::modules
