// Round trips that carry a buffer in device memory to the host, or fill one from it.
//
// The buffer's first and last words hold the chain's value, so a stale copy breaks the chain.
#pragma once

#include <hostrpc/contract.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <numeric>
#include <span>

#include "bench/chain.cuh"
#include "bench/pattern.h"
#include "bench/port.cuh"
#include "bench/responder.h"

namespace hostrpc::bench {

constexpr size_t kLargestPayload = kFullEffort.largest_payload;
constexpr size_t kWordBytes = sizeof(uint64_t);

struct alignas(kLineBytes) HostBuffer {
  uint64_t words[kLargestPayload / kWordBytes];
};

HostBuffer payload_source;
uint64_t payload_sum;  // Of all words but the two ends.
HostBuffer port_buffer;

// Reads every byte.
int64_t consume(HOSTRPC(in(size)) const void *bytes, size_t size) {
  const std::span words(static_cast<const uint64_t *>(bytes), size / kWordBytes);
  const uint64_t sum = std::accumulate(words.begin(), words.end(), uint64_t{0});
  const uint64_t request = words.front();
  return sum == payload_sum + 2 * request ? next(static_cast<int64_t>(request)) : kWrongData;
}

// Writes every byte.
size_t produce(HOSTRPC(out(size, result)) void *bytes, size_t size, int64_t request) {
  const std::span words(static_cast<uint64_t *>(bytes), size / kWordBytes);
  std::memcpy(bytes, payload_source.words, size);
  words.front() = words.back() = next(request);
  return size;
}

// The device's buffer, as a kernel sees it.
struct Payload {
  uint64_t *words;
  size_t size;

  __device__ uint64_t &last_word() const { return words[size / kWordBytes - 1]; }
  __device__ void set_ends(int64_t value) const { words[0] = last_word() = value; }
  __device__ int64_t ends() const {
    return words[0] == last_word() ? static_cast<int64_t>(words[0]) : kWrongData;
  }
};

class PayloadBuffer {
 public:
  explicit PayloadBuffer(size_t size) : size_(size), device_(size / kWordBytes) {
    const std::span words = host_words();
    pattern_.fill(words);
    payload_sum = std::accumulate(words.begin() + 1, words.end() - 1, uint64_t{0});
  }

  Payload for_writing() const {
    device_.copy_from(payload_source.words);
    return for_reading();
  }

  Payload for_reading() const { return {device_.get(), size_}; }

  void check_what_was_read() const {
    const std::span words = host_words();
    device_.copy_to(words.data());
    require(pattern_.matches(words.subspan(1, words.size() - 2), 1), "a read gave wrong bytes");
  }

 private:
  std::span<uint64_t> host_words() const { return {payload_source.words, size_ / kWordBytes}; }

  size_t size_;
  DeviceArray<uint64_t> device_;
  Pattern pattern_ = Pattern::fresh();
};

struct WriteCall {
  Payload payload;

  __device__ int64_t operator()(int64_t request) const {
    payload.set_ends(request);
    return consume(payload.words, payload.size);
  }
};

Measurement time_write(const Method &method, size_t size) {
  const PayloadBuffer buffer(size);
  return time_chain(method, WriteCall{buffer.for_writing()}, use_service_thread);
}

struct ReadCall {
  Payload payload;

  __device__ int64_t operator()(int64_t request) const {
    const size_t size = produce(payload.words, payload.size, request);
    return size == payload.size ? payload.ends() : kWrongData;
  }
};

Measurement time_read(const Method &method, size_t size) {
  const PayloadBuffer buffer(size);
  const Measurement result = time_chain(method, ReadCall{buffer.for_reading()}, use_service_thread);
  buffer.check_what_was_read();
  return result;
}

struct FwriteCall {
  Payload payload;
  FILE *stream;

  __device__ int64_t operator()(int64_t request) const {
    payload.set_ends(request);
    const size_t written = fwrite(payload.words, 1, payload.size, stream);
    return written == payload.size ? request + 1 : kEndOfChain;
  }
};

// The stream is unbuffered and ends in `consume`, so the bytes are checked and no file system is
// timed. A failed write ends the chain.
Measurement time_fwrite(const Method &method, size_t size) {
  cookie_io_functions_t functions{};
  functions.write = [](void * /*cookie*/, const char *bytes, size_t count) {
    return count >= kWordBytes && consume(bytes, count) > 0 ? static_cast<ssize_t>(count) : 0;
  };
  const std::unique_ptr<FILE, int (*)(FILE *)> stream(fopencookie(nullptr, "w", functions), fclose);
  require(stream && setvbuf(stream.get(), nullptr, _IONBF, 0) == 0, "cannot open a stream");
  const PayloadBuffer buffer(size);
  return time_chain(method, FwriteCall{buffer.for_writing(), stream.get()}, use_service_thread);
}

constexpr size_t kPacketWords = sizeof(Packet) / kWordBytes;

// It loads the next packet while the last one is in flight, and reads only the final reply.
struct PortWrite {
  Payload payload;
  PortCaller port;

  __device__ int64_t operator()(int64_t request) {
    payload.set_ends(request);
    const size_t words = payload.size / kWordBytes;
    Packet packet = Packet::load(payload.words);
    for (size_t sent = kPacketWords; sent <= words; sent += kPacketWords) {
      packet.store(port->request);
      port.post();
      if (sent < words) packet = Packet::load(payload.words + sent);
      port.await_answer();
    }
    acquire_fence();
    return port->reply[0];
  }
};

Measurement time_port_write(const Method &method, size_t size) {
  const PayloadBuffer buffer(size);
  const Pinned<Port> pinned;
  const auto serve = [&port = pinned.on_host(), size, turn = 0U, word = size_t{0}]() mutable {
    return serve_port(port, turn, [&] {
      Packet::load(port.request).store(port_buffer.words + word);
      word += kPacketWords;
      if (word < size / kWordBytes) return;
      word = 0;
      port.reply[0] = consume(port_buffer.words, size);
    });
  };
  return time_chain(
      method, PortWrite{buffer.for_writing(), PortCaller(pinned.on_device(), method.poll_delay)},
      [&] { return Responder(serve); });
}

// It asks for the next packet before it stores the last one, so the fence does not wait for that.
struct PortRead {
  Payload payload;
  PortCaller port;

  __device__ int64_t operator()(int64_t request) {
    const size_t words = payload.size / kWordBytes;
    port->request[0] = request;
    port.post();
    for (size_t word = 0; word < words; word += kPacketWords) {
      port.await_answer();
      acquire_fence();
      const Packet packet = Packet::load(port->reply);
      if (word + kPacketWords < words) port.post();
      packet.store(payload.words + word);
    }
    return payload.ends();
  }
};

Measurement time_port_read(const Method &method, size_t size) {
  const PayloadBuffer buffer(size);
  const Pinned<Port> pinned;
  const auto serve = [&port = pinned.on_host(), size, turn = 0U, word = size_t{0}]() mutable {
    return serve_port(port, turn, [&] {
      if (word == 0) produce(port_buffer.words, size, port.request[0]);
      Packet::load(port_buffer.words + word).store(port.reply);
      word += kPacketWords;
      if (word == size / kWordBytes) word = 0;
    });
  };
  const PortRead trip{buffer.for_reading(), PortCaller(pinned.on_device(), method.poll_delay)};
  const Measurement result = time_chain(method, trip, [&] { return Responder(serve); });
  buffer.check_what_was_read();
  return result;
}

}  // namespace hostrpc::bench
