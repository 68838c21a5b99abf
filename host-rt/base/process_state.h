// The C library's state of which kernels have a copy: the standard streams and the locale.
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/wire.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <span>

namespace hostrpc {

using StandardStreams = std::array<uint64_t, 3>;

// The standard streams are variables, which a program may assign.
inline StandardStreams current_streams() {
  return {reinterpret_cast<uint64_t>(stdin), reinterpret_cast<uint64_t>(stdout),
          reinterpret_cast<uint64_t>(stderr)};
}

// Notes the state at a launch, or at an attachment of modules. Returns the streams.
StandardStreams publish_process_state(bool is_for_modules);

// The streams that every kernel has. Zeros if kernels may differ, or the locale has changed.
inline constinit std::array<std::atomic<uint64_t>, 3> steady_streams{};

inline bool is_process_state_steady() {
  const StandardStreams now = current_streams();
  const auto steady = [](size_t i) { return steady_streams[i].load(std::memory_order_relaxed); };
  return ((now[0] ^ steady(0)) | (now[1] ^ steady(1)) | (now[2] ^ steady(2))) == 0;
}

// Prepares a call while the state is not steady. A stream that the source names becomes the host's
// current one, and any other argument that may be a kernel's outdated copy ends the process.
void follow_process_state(const Image &image, const CallSite &site, std::span<uint64_t> arguments);

// The calling thread's.
wire::Locale current_locale();

}  // namespace hostrpc
