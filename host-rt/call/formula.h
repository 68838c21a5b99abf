// Evaluates the sizes in a contract.
#pragma once

#include <hostrpc/image.h>

#include <functional>
#include <span>

namespace hostrpc {

inline std::span<const Term> terms_of(const Image &image, Formula formula) {
  return {image.terms + formula.first, formula.count};
}

// `read` gives the bits of an argument, a pointee or the result. The arithmetic is exact rather
// than C's, and the outcome is clamped, so a failed call's -1 is 0 bytes. A division by zero
// gives the largest number, which stands for an unknown size.
uint64_t evaluate(std::span<const Term> terms, const std::function<uint64_t(const Term &)> &read);

uint64_t evaluate(const Image &image, Formula formula,
                  const std::function<uint64_t(const Term &)> &read);
// For a distance, which may be negative.
int64_t evaluate_signed(const Image &image, Formula formula,
                        const std::function<uint64_t(const Term &)> &read);

}  // namespace hostrpc
