// The memory that one context shares with its device process. Each device allocates from its own
// share of every window, so an address tells its device.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "cpu-device/common/bus_tally.h"
#include "cpu-device/runtime/base/system.h"
#include "cpu-device/runtime/process/arena.h"

namespace hostrpc::cpu {

uint64_t device_memory_bytes();

// The window of __managed__ variables, which belongs to no one device. The host can touch only
// what is allocated.
class VariableMemory {
 public:
  static VariableMemory &instance();

  uint64_t allocate(uint64_t bytes);
  void free(uint64_t address);
  bool is_allocated(uint64_t address, uint64_t bytes) const {
    return arena_.is_allocated(address, bytes);
  }

 private:
  VariableMemory();

  const std::shared_ptr<Descriptor> file_;
  Arena arena_;
};

class Memory {
 public:
  enum class Kind { kPageable, kPinned, kDevice };

  // Where the runtime can read and write some bytes, and what they are.
  struct View {
    char *data;
    Kind kind;
  };

  explicit Memory(int ordinal);
  ~Memory() { release(); }

  // Unmaps everything but the program's own view of registered memory.
  void release();

  uint64_t base() const { return base_; }
  int file() const { return file_.get(); }
  int common_file() const { return common_file_->get(); }
  // What this device's kernels must not reach.
  std::vector<Window> windows_of_other_devices() const;
  // The device that allocates `address`: this one, if no other does.
  int owner_of(uint64_t address) const;
  // Whether every device can reach it.
  bool is_common(uint64_t address) const;
  bool is_managed(uint64_t address) const {
    return kManagedWindow.holds(base_, address) || kVariableWindow.holds(base_, address);
  }

  Arena &images() { return images_; }
  Arena &device() { return device_; }
  Arena &managed() { return managed_; }
  Arena &pinned() { return pinned_; }
  // The managed arena if `address` is in its window, and `other` if not.
  Arena &managed_or(Arena &other, uint64_t address) {
    return kManagedWindow.holds(base_, address) ? managed_ : other;
  }

  // Frees `address` and gives its pages back to the system.
  void free(Arena &arena, uint64_t address);

  // Fails for addresses of the device's that are not all in one allocation.
  View view(uint64_t address, uint64_t bytes);

  // Replaces the program's pages with shared ones that have the same contents. A range that starts
  // inside a page is only noted, so kernels cannot reach it.
  void register_host(void *start, uint64_t bytes);
  // Gives the program private pages again. No work may be using the range.
  void unregister_host(void *start);
  bool is_registered(uint64_t address) { return registration_of(address).has_value(); }
  // 0 if kernels cannot reach it.
  uint64_t registered_address_of(uint64_t address);
  uint64_t device_address_of(const void *host_pointer);

 private:
  struct Registration {
    uint64_t start;
    uint64_t bytes;
    uint64_t shared;  // The device's address, or 0.
  };

  uint64_t start_in(const Window &window) const;
  int file_of(uint64_t address) const { return is_common(address) ? common_file() : file(); }
  void discard(uint64_t address, uint64_t bytes) const;
  std::optional<Registration> registration_of(uint64_t address);

  const int ordinal_;
  const uint64_t base_;
  Descriptor file_;
  const std::shared_ptr<Descriptor> common_file_;
  BusTallies *tallies_ = nullptr;
  char *mirror_ = nullptr;  // The runtime's own mapping of the image and device windows.
  Arena images_;
  Arena device_;
  Arena managed_;
  Arena pinned_;
  Arena registered_;
  std::mutex mutex_;
  std::map<uint64_t, Registration> registrations_;  // By start.
};

}  // namespace hostrpc::cpu
