// How long a service thread has slept for want of calls, during which the device was at work.
#pragma once

#include <chrono>

namespace hostrpc {

[[gnu::tls_model(
    "initial-exec")]] inline constinit thread_local std::chrono::nanoseconds time_rested{};

}  // namespace hostrpc
