// A record for each thread, which that thread finds and any other reads without a lock.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <utility>

#include "host-rt/base/fatal.h"

namespace hostrpc {

// When a thread ends, its record gets a call of on_thread_end(), and then goes to the next thread
// that needs one. Unlike a thread_local object, a record needs no lock of the loader's, and is
// still there for exit handlers.
template <typename Record>
class ThreadRecords {
 public:
  ThreadRecords() {
    if (pthread_key_create(&key_, release) != 0) fatal("the process has no thread-local key left");
  }
  ThreadRecords(const ThreadRecords &) = delete;
  ThreadRecords &operator=(const ThreadRecords &) = delete;
  ~ThreadRecords() {
    pthread_key_delete(key_);
    for (Node *node = first_; node != nullptr;) delete std::exchange(node, node->next);
  }

  Record &own() { return (recent_.owner == serial_ ? recent_.node : find())->record; }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (Node *node = first_; node != nullptr; node = node->next) visit(node->record);
  }

 private:
  // No two threads write to one pair of cache lines.
  struct alignas(128) Node {
    Record record;
    std::atomic<bool> is_taken = true;
    Node *next = nullptr;
  };

  // Saves a launch the call into the C library.
  struct Recent {
    uint64_t owner;
    Node *node;
  };

  [[gnu::noinline]] Node *find() {
    auto *node = static_cast<Node *>(pthread_getspecific(key_));
    recent_ = {serial_, node != nullptr ? node : take()};
    return recent_.node;
  }

  Node *take() {
    Node *node = first_;
    while (node != nullptr && (node->is_taken || node->is_taken.exchange(true))) node = node->next;
    if (node == nullptr) {
      node = new Node;
      while (!first_.compare_exchange_weak(node->next, node)) continue;
    }
    pthread_setspecific(key_, node);
    return node;
  }

  static void release(void *own) {
    auto *node = static_cast<Node *>(own);
    recent_ = {};
    node->record.on_thread_end();
    node->is_taken = false;
  }

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Recent recent_ = {};
  static inline std::atomic<uint64_t> last_serial_ = 0;

  const uint64_t serial_ = ++last_serial_;
  pthread_key_t key_ = {};
  std::atomic<Node *> first_ = nullptr;
};

}  // namespace hostrpc
