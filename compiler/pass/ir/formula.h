// A contract's count, as code for the device and as text for a remark.
#pragma once

#include <hostrpc/formula.h>
#include <llvm/IR/IRBuilder.h>

namespace hostrpc::pass {

enum class Arithmetic : uint8_t {
  kWrapping,  // In 64 bits. A quotient with a negative operand is UINT32_MAX.
  kExact,     // In 128 bits, as the host computes.
};
// `word_of` gives the 64 bits of an operand that is not a constant. The terms neither call nor
// refuse, and both sides of a choice are evaluated.
llvm::Value *emit_formula(llvm::IRBuilder<> &builder, llvm::ArrayRef<Term> terms,
                          Arithmetic arithmetic,
                          llvm::function_ref<llvm::Value *(const Term &)> word_of);

// Whether Arithmetic::kWrapping gives the count from the arguments alone.
bool device_can_evaluate(llvm::ArrayRef<Term> terms);

// `name_of` spells an operand that is not a constant.
std::string formula_text(llvm::ArrayRef<Term> terms,
                         llvm::function_ref<std::string(const Term &)> name_of);

}  // namespace hostrpc::pass
