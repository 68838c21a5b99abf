#include "host-rt/print/decimal.h"

namespace hostrpc::print {

[[gnu::noinline]] char *write_large(char *out, uint64_t value) {
  const auto last = static_cast<uint32_t>(value % 1'000'000);
  out = write_unsigned(out, value / 1'000'000);
  return write_group(write_group(out, last / 1000, false), last % 1000, false);
}

}  // namespace hostrpc::print
