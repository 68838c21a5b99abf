// What kernels call for fmemopen and open_memstream, and around the calls on those streams.
#include "host-rt/library/device_stream.h"
#include "host-rt/library/helper.h"
#include "host-rt/library/mirror.h"

using hostrpc::KeptErrno;
using hostrpc::library::DeviceStream;
using hostrpc::library::Errand;
using hostrpc::library::is_only_the_devices;

FILE *__hostrpc_host_fmemopen(void *buffer, size_t size, const char *mode, bool is_on_chip,
                              Errand *errand) {
  const auto address = reinterpret_cast<uint64_t>(buffer);
  // The host has its own copy of a literal, which lasts.
  if (const auto *global = hostrpc::library::global_at(address);
      global != nullptr && global->constant != hostrpc::wire::kNoConstant) {
    const char *twin = hostrpc::Invoker::current_image().constants[global->constant].bytes;
    return fmemopen(const_cast<char *>(twin) + (address - global->base), size, mode);
  }
  // The C library refuses a buffer that wraps around, and does not touch it.
  const bool wraps = size > -address;
  if (wraps || !is_only_the_devices(buffer, is_on_chip)) return fmemopen(buffer, size, mode);
  return DeviceStream::open(hostrpc::library::make_fixed_stream(buffer, size, mode, is_on_chip),
                            mode, *errand);
}

FILE *__hostrpc_host_open_memstream(char **text, size_t *size, bool is_on_chip, Errand *errand) {
  if (!is_only_the_devices(static_cast<void *>(text), is_on_chip) &&
      !is_only_the_devices(size, is_on_chip))
    return open_memstream(text, size);
  return DeviceStream::open(hostrpc::library::make_growing_stream(text, size), "w", *errand);
}

void __hostrpc_host_enter_stream(FILE *stream, Errand *errand) {
  const KeptErrno kept;
  if (stream == nullptr) return DeviceStream::enter_any_with_changes(*errand);
  DeviceStream::enter(stream, *errand);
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
