// setvbuf and its like. What such a buffer holds is unspecified, so one of the host's can take the
// place of the device's.
#include <hostrpc/library_helpers.h>

#include <cstdio>
#include <cstdlib>

#include "host-rt/base/glibc.h"
#include "host-rt/library/helper.h"

namespace hostrpc::library {
namespace {

// `set` gives the stream the buffer that it is called with.
template <typename Set>
int set_own_buffer(FILE *stream, size_t size, Set set) {
  char *buffer = static_cast<char *>(std::malloc(size != 0 ? size : 1));
  if (buffer == nullptr) fatal(*current_call(), "the host cannot allocate a buffer of that size");
  flockfile(stream);
  const int result = set(buffer);
  if (!glibc::adopt_buffer(stream, buffer)) {
    const KeptErrno kept;
    std::free(buffer);
  }
  funlockfile(stream);
  return result;
}

}  // namespace
}  // namespace hostrpc::library

int __hostrpc_host_setvbuf(FILE *stream, char *buffer, int mode, size_t size, bool is_on_chip) {
  using namespace hostrpc::library;
  const auto set = [&](char *given) { return std::setvbuf(stream, given, mode, size); };
  return mode != _IONBF && is_only_the_devices(buffer, is_on_chip)
             ? set_own_buffer(stream, size, set)
             : set(buffer);
}

void __hostrpc_host_setbuffer(FILE *stream, char *buffer, size_t size, bool is_on_chip) {
  using namespace hostrpc::library;
  if (!is_only_the_devices(buffer, is_on_chip)) return setbuffer(stream, buffer, size);
  set_own_buffer(stream, size, [&](char *own) {
    setbuffer(stream, own, size);
    return 0;
  });
}
