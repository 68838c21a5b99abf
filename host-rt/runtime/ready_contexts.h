// Lets a launch pass by all locks when nothing has changed since its thread last prepared one.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "host-rt/base/process_state.h"
#include "host-rt/base/thread_records.h"
#include "host-rt/runtime/backend.h"

namespace hostrpc {

class ReadyContexts {
 public:
  // The C library's state, as one thread sees it.
  struct LibraryState {
    StandardStreams streams = {};
    const char *locale = nullptr;  // Points into the locale's own data.

    bool operator==(const LibraryState &other) const {
      return streams[0] == other.streams[0] && streams[1] == other.streams[1] &&
             streams[2] == other.streams[2] && locale == other.locale;
    }
  };

  // What a launch depends on, apart from its context and the allocations.
  struct Conditions {
    uint64_t epoch = 0;
    LibraryState library;

    bool operator==(const Conditions &) const = default;
  };

  struct Ready {
    Api api;
    uint64_t context;
    // The version of the allocations that the device has. Empty if its kernels need none.
    std::optional<uint64_t> allocations;
  };

  // Has each thread prepare its next launch. It follows the change that makes this necessary.
  void outdate() { ++epoch_; }

  // Returns the id of the calling thread's context, if a launch there needs no preparing.
  std::optional<uint64_t> current_if_ready(Api api, const Backend &backend);

  // A preparation stands between these two. `ready` is empty if the next launch needs one too.
  Conditions begin_preparing() const;
  void end_preparing(const Conditions &conditions, const std::optional<Ready> &ready);

 private:
  struct Thread {
    void on_thread_end() { ready.clear(); }

    Conditions conditions;
    std::vector<Ready> ready;
  };

  const AllocationTable &allocations_ = AllocationTable::instance();
  std::atomic<uint64_t> epoch_ = 0;
  ThreadRecords<Thread> threads_;
  std::mutex mutex_;
  LibraryState last_prepared_;
};

}  // namespace hostrpc
