// The host's side of the device process.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <thread>

#include "cpu-device/common/protocol.h"
#include "cpu-device/runtime/base/system.h"
#include "cpu-device/runtime/process/memory.h"
#include "cpu-device/runtime/process/pageable_server.h"

namespace hostrpc::cpu {

// spawn.cpp. Returns the host's end of the socket. The process is no child of the caller, which
// gets no SIGCHLD and has nothing to wait for.
Descriptor spawn_device_process(int memory_file, int common_memory_file,
                                std::optional<int> pageable_socket);

class DeviceProcess {
 public:
  explicit DeviceProcess(const Memory &memory);
  ~DeviceProcess() { stop(); }

  // Returns when the process has ended.
  void stop();

  // Once this is not cudaSuccess the process has ended, and no kernel writes any more.
  cudaError_t error() const { return error_; }

  // Zero if the device has no such import.
  uint64_t import_address(std::string_view name) const;
  void protect(const Protection &protection);

  // Sleeps until the kernel, or the process, has ended.
  void run(Grid grid, std::span<const char> parameters);

 private:
  void send_command(const Command &command, std::span<const char> parameters = {});
  void read_reports();

  std::optional<PageableServer> pageable_server_;
  Descriptor socket_;
  Greeting greeting_{};
  std::atomic<cudaError_t> error_ = cudaSuccess;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::condition_variable reported_;
  uint64_t last_grid_id_ = 0;
  std::set<uint64_t> running_grids_;
  std::thread reader_;
};

}  // namespace hostrpc::cpu
