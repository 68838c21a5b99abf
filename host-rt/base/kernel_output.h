// What kernels have printed into the buffer of standard output, which must have left the process
// when a synchronisation returns. Output of the host's own is flushed only if it comes before that.
#pragma once

#include <atomic>
#include <cstdint>

namespace hostrpc {

// Each counts the calls that left output in the buffer.
inline constinit std::atomic<uint64_t> num_printing_calls = 0;
inline constinit std::atomic<uint64_t> num_flushed_calls = 0;

inline bool has_kernel_output() { return num_flushed_calls < num_printing_calls; }

void flush_kernel_output();

// While a service thread holds answers back until its next flush, this gives them.
[[gnu::tls_model("initial-exec")]] inline thread_local void (*give_held_answers)() = nullptr;

}  // namespace hostrpc
