#include "cpu-device/runtime/process/device_process.h"

#include <sys/mman.h>
#include <sys/socket.h>

#include <vector>

#include "cpu-device/runtime/base/settings.h"

namespace hostrpc::cpu {
namespace {

template <typename Call>
ssize_t uninterrupted(Call call) {
  ssize_t result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

cudaError_t error_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::kIllegalAddress: return cudaErrorIllegalAddress;
    case Outcome::kMisalignedAddress: return cudaErrorMisalignedAddress;
    case Outcome::kIllegalInstruction: return cudaErrorIllegalInstruction;
    case Outcome::kAssert: return cudaErrorAssert;
    default: return cudaErrorLaunchFailure;
  }
}

}  // namespace

DeviceProcess::DeviceProcess(const Memory &memory) {
  std::optional<int> pageable_socket;
  if (has_pageable_access()) pageable_socket = pageable_server_.emplace().device_end();
  socket_ = spawn_device_process(memory.file(), memory.common_file(), pageable_socket);
  const Setup setup{memory.base(), getpid(), worker_count(), hostile_seed(), has_pageable_access()};
  send(socket_.get(), &setup, sizeof setup, MSG_NOSIGNAL);
  if (uninterrupted([&] { return recv(socket_.get(), &greeting_, sizeof greeting_, 0); }) !=
      sizeof greeting_) {
    fail_to_start("reach its process", ESRCH);
  }
  if (greeting_.error_number != 0) fail_to_start("map its memory", greeting_.error_number);
  for (const Window &window : memory.windows_of_other_devices()) {
    protect({memory.base() + window.offset, window.bytes, PROT_NONE});
  }
  reader_ = start_thread([this] { read_reports(); });
}

void DeviceProcess::stop() {
  if (is_stopping_.exchange(true)) return;
  shutdown(socket_.get(), SHUT_WR);
  reader_.join();
  pageable_server_.reset();
}

uint64_t DeviceProcess::import_address(std::string_view name) const {
  const std::optional<size_t> index = find_import(name);
  return index ? greeting_.imports[*index] : 0;
}

void DeviceProcess::protect(const Protection &protection) {
  send_command({Command::Kind::kProtect, protection, {}});
}

void DeviceProcess::run(Grid grid, std::span<const char> parameters) {
  std::unique_lock lock(mutex_);
  grid.id = ++last_grid_id_;
  running_grids_.insert(grid.id);
  lock.unlock();
  send_command({Command::Kind::kLaunch, {}, grid}, parameters);
  lock.lock();
  reported_.wait(lock, [&] { return error_ != cudaSuccess || !running_grids_.contains(grid.id); });
}

void DeviceProcess::send_command(const Command &command, std::span<const char> parameters) {
  std::array<iovec, 2> parts{{{const_cast<Command *>(&command), sizeof command},
                              {const_cast<char *>(parameters.data()), parameters.size()}}};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  // A command that is lost ends the process, so that nothing waits for it.
  if (uninterrupted([&] { return sendmsg(socket_.get(), &message, MSG_NOSIGNAL); }) < 0) {
    shutdown(socket_.get(), SHUT_WR);
  }
}

void DeviceProcess::read_reports() {
  cudaError_t fault = cudaSuccess;
  for (;;) {
    Report report;
    const ssize_t bytes =
        uninterrupted([&] { return recv(socket_.get(), &report, sizeof report, 0); });
    // A process that ends with commands unread causes this once, ahead of its last reports.
    if (bytes < 0 && errno == ECONNRESET) continue;
    if (bytes <= 0) break;
    if (report.outcome == Outcome::kFinished) {
      const std::lock_guard lock(mutex_);
      running_grids_.erase(report.grid_id);
      reported_.notify_all();
      continue;
    }
    if (fault == cudaSuccess) fault = error_of(report.outcome);
    std::fwrite(report.text.data(), 1, bytes - offsetof(Report, text), stderr);
  }
  if (fault == cudaSuccess && !is_stopping_) {
    std::fputs("hostrpc CPU device: its process was killed\n", stderr);
    fault = cudaErrorLaunchFailure;
  }
  const std::lock_guard lock(mutex_);
  error_ = fault != cudaSuccess ? fault : cudaErrorContextIsDestroyed;
  reported_.notify_all();
}

}  // namespace hostrpc::cpu
