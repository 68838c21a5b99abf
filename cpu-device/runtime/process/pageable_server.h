// Reads and writes the program's pageable memory for the device process, on a thread of its own.
#pragma once

#include <thread>

#include "cpu-device/runtime/base/system.h"

namespace hostrpc::cpu {

class PageableServer {
 public:
  PageableServer();
  ~PageableServer();

  int device_end() const { return socket_.device_end.get(); }

 private:
  void serve() const;

  const SocketPair socket_;
  std::thread thread_;
};

}  // namespace hostrpc::cpu
