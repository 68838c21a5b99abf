// Ways to get one word to the host and one back.
#pragma once

// Not all of <hostrpc/hostrpc.h>, whose stdio calls would hide the C library's in this namespace.
#include <hostrpc/call.h>
#include <hostrpc/call_by_name.h>
#include <hostrpc/init.h>
#include <hostrpc/register_function.h>

#include <cstdint>
#include <stdexcept>

#include "bench/bus.cuh"
#include "bench/chain.cuh"
#include "bench/port.cuh"
#include "bench/responder.h"

// The launch without hostrpc-c++'s hook, which a program that makes no host calls does not pay for.
extern "C" cudaError_t __real_cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block,
                                               void **arguments, size_t shared_bytes,
                                               cudaStream_t stream);

namespace hostrpc::bench {

struct ScalarCall {
  __device__ int64_t operator()(int64_t request) const { return next(request); }
};

Measurement time_scalar_call(const Method &method) {
  return time_chain(method, ScalarCall{}, use_service_thread);
}

struct HeaderCall {
  __device__ int64_t operator()(int64_t request) const { return hostrpc::call<next>(request); }
};

struct NamedCall {
  __device__ int64_t operator()(int64_t request) const {
    return hostrpc::call_by_name<int64_t(int64_t)>("next", request);
  }
};

// As a program from nvcc or NVRTC makes it.
template <typename Call>
Measurement time_attached_call(const Method &method) {
  if (hostrpc::register_function("next", next) != HOSTRPC_SUCCESS ||
      hostrpc::init() != HOSTRPC_SUCCESS)
    throw std::runtime_error(hostrpc_last_error());
  return time_chain(method, Call{}, use_service_thread);
}

struct Mailboxes {
  alignas(kLineBytes) int64_t request = 0;
  alignas(kLineBytes) int64_t reply = 1;
};

// The least that any round trip can cost. A reply differs from the one before it, so the word is
// its own flag and needs no fence.
struct PingPong {
  Mailboxes *boxes;
  PollDelay delay = {};

  __device__ int64_t operator()(int64_t request) {
    store_relaxed(boxes->request, request);
    delay.start();
    delay.wait();
    int64_t reply;
    do {
      reply = load_relaxed(boxes->reply);
    } while (reply == request);
    return reply;
  }
};

Responder answer_pings(Mailboxes &boxes) {
  return Responder([&boxes, answered = int64_t{0}]() mutable {
    const int64_t request = load_relaxed(boxes.request);
    if (request == answered) return false;
    store_relaxed(boxes.reply, next(request));
    answered = request;
    return true;
  });
}

Measurement time_ping_pong(const Method &method) {
  const Pinned<Mailboxes> boxes;
  return time_chain(method, PingPong{boxes.on_device(), {method.poll_delay}},
                    [&] { return answer_pings(boxes.on_host()); });
}

struct PortCall {
  PortCaller port;

  __device__ int64_t operator()(int64_t request) {
    port->request[0] = request;
    port.post();
    port.await_answer();
    acquire_fence();
    return port->reply[0];
  }
};

Measurement time_port_call(const Method &method) {
  const Pinned<Port> pinned;
  const auto serve = [&port = pinned.on_host(), turn = 0U]() mutable {
    return serve_port(port, turn, [&] { port.reply[0] = next(port.request[0]); });
  };
  return time_chain(method, PortCall{PortCaller(pinned.on_device(), method.poll_delay)},
                    [&] { return Responder(serve); });
}

__global__ void end_with_request(int64_t last_reply, int64_t *request) {
  store_relaxed(*request, last_reply);
}

// The reply goes down as a kernel argument. The host polls for the request, which arrives sooner
// than a synchronisation or a copy would return.
Measurement time_relaunch(const Method &method) {
  const BesideServiceThread placement;
  const Pinned<int64_t> mailbox;
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  walk.start(method);
  int64_t request = 0, reply = 1;
  int64_t *mailbox_on_device = mailbox.on_device();
  void *arguments[] = {&reply, static_cast<void *>(&mailbox_on_device)};
  {
    const TimeLimit limit;
    do {
      check(__real_cudaLaunchKernel(reinterpret_cast<const void *>(end_with_request), 1, 1,
                                    arguments, 0, stream),
            "launch a kernel");
      spin_until([&] { return load_relaxed(mailbox.on_host()) != request; });
      request = load_relaxed(mailbox.on_host());
      reply = next(request);
    } while (reply != kEndOfChain);
  }
  finish_kernel();
  check(cudaStreamDestroy(stream), "destroy a stream");
  return walk.checked_result({request, reply});
}

}  // namespace hostrpc::bench
