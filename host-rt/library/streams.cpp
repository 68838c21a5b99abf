// What kernels call for setvbuf, fmemopen and open_memstream, and around calls on such streams.
#include "host-rt/base/glibc.h"
#include "host-rt/library/device_stream.h"
#include "host-rt/library/helper.h"
#include "host-rt/library/mirror.h"

using namespace hostrpc;
using namespace hostrpc::library;

namespace {

// What a stream's buffer holds is unspecified, so one of the host's can take the place of the
// device's. `set` gives the stream the buffer that it is called with.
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

int __hostrpc_host_setvbuf(FILE *stream, char *buffer, int mode, size_t size, bool is_on_chip) {
  const auto set = [&](char *given) { return std::setvbuf(stream, given, mode, size); };
  return mode != _IONBF && is_only_the_devices(buffer, is_on_chip)
             ? set_own_buffer(stream, size, set)
             : set(buffer);
}

void __hostrpc_host_setbuffer(FILE *stream, char *buffer, size_t size, bool is_on_chip) {
  if (!is_only_the_devices(buffer, is_on_chip)) return setbuffer(stream, buffer, size);
  set_own_buffer(stream, size, [&](char *own) {
    setbuffer(stream, own, size);
    return 0;
  });
}

FILE *__hostrpc_host_fmemopen(void *buffer, size_t size, const char *mode, bool is_on_chip,
                              Errand *errand) {
  const auto address = reinterpret_cast<uint64_t>(buffer);
  // The host has its own copy of a literal, which lasts.
  if (const Target target = target_of(buffer); target.kind == Target::kConstant)
    return fmemopen(reinterpret_cast<void *>(target.host_address(address)), size, mode);
  // The C library refuses a buffer that wraps around, and does not touch it.
  const bool wraps = size > -address;
  if (wraps || !is_only_the_devices(buffer, is_on_chip)) return fmemopen(buffer, size, mode);
  return DeviceStream::open(make_fixed_stream(buffer, size, mode, is_on_chip), mode, *errand);
}

FILE *__hostrpc_host_open_memstream(char **text, size_t *size, bool is_on_chip, Errand *errand) {
  if (!is_only_the_devices(static_cast<void *>(text), is_on_chip) &&
      !is_only_the_devices(size, is_on_chip))
    return open_memstream(text, size);
  return DeviceStream::open(make_growing_stream(text, size), "w", *errand);
}

void __hostrpc_host_enter_stream(FILE *stream, Errand *errand) {
  const KeptErrno kept;
  if (stream == nullptr) return DeviceStream::enter_any_with_changes(*errand);
  DeviceStream::enter(stream, *errand);
}

void __hostrpc_host_enter_used_stream(Errand *errand) {
  const KeptErrno kept;
  DeviceStream::enter_any_used(*errand);
}

void __hostrpc_host_leave_stream(Errand *errand) {
  const KeptErrno kept;
  errand->stream->leave(*errand);
}

void __hostrpc_host_finish_errand(const char *sent, size_t size, Errand *errand) {
  const KeptErrno kept;
  errand->stream->finish(*errand, {sent, size});
}

void __hostrpc_host_deliver(char *to, size_t /*size*/, Errand *errand) {
  const std::lock_guard lock(DeviceStream::mutex());
  errand->mirror->deliver(to, *errand);
}
