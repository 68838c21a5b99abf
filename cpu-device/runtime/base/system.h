// Small wrappers of the operating system's resources.
#pragma once

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>
#include <utility>

#include "cpu-device/runtime/base/failure.h"

namespace hostrpc::cpu {

class Descriptor {
 public:
  Descriptor() = default;
  // Takes the result of the call that was to `step`.
  Descriptor(int number, const char *step) : number_(number) {
    if (number < 0) fail_to_start(step, errno);
  }
  Descriptor(Descriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_ = -1;
};

struct SocketPair {
  Descriptor host_end;
  Descriptor device_end;
};

inline SocketPair new_socket_pair() {
  std::array ends{-1, -1};
  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  return {{ends[0], "create a socket"}, {ends[1], "create a socket"}};
}

// Threads and processes that start in this scope take none of the program's signals.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked &) = delete;
  SignalsBlocked &operator=(const SignalsBlocked &) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

template <typename Body>
std::thread start_thread(Body body) {
  const SignalsBlocked blocked;
  return std::thread(std::move(body));
}

}  // namespace hostrpc::cpu
