// Evaluates the sizes in a contract.
#pragma once

#include <hostrpc/image.h>

#include <functional>
#include <span>
#include <string>

namespace hostrpc {

inline std::span<const Term> terms_of(const Image &image, Formula formula) {
  return {image.terms + formula.first, formula.count};
}

// Gives the bits of an argument, a pointee, a member or the result.
using ReadTerm = std::function<uint64_t(const Term &)>;

// Whose count a formula is, should it call a host function or refuse.
struct FormulaOwner {
  const CallSite *site = nullptr;
  const CallArgument *argument = nullptr;  // Null for the result.
  // If set, a refusal leaves its message here, and does not end the process.
  std::string *refusal = nullptr;
};

// The arithmetic is exact rather than C's, and the outcome is clamped, so a failed call's -1 is 0
// bytes. A division by zero gives the largest number, which stands for an unknown size. Host
// functions run on the calling thread, and leave its errno as it was.
uint64_t evaluate(const Image &image, Formula formula, const ReadTerm &read,
                  FormulaOwner owner = {});
// For a distance, which may be negative.
int64_t evaluate_signed(const Image &image, Formula formula, const ReadTerm &read);

}  // namespace hostrpc
