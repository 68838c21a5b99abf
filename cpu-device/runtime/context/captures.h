// The process's stream captures, and CUDA's rules for what may be called during one. A call that
// breaks a rule fails, and invalidates the captures that it conflicts with.
#pragma once

#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "cpu-device/runtime/context/graph.h"

namespace hostrpc::cpu {

class Captures {
 public:
  // Never destroyed: programs call CUDA from their own destructors.
  static Captures &instance();
  static void exchange_thread_mode(cudaStreamCaptureMode &mode);

  void begin(const StreamName &stream, cudaStreamCaptureMode mode);
  Graph end(const StreamName &stream);
  cudaStreamCaptureStatus status(const StreamName &stream);

  // Each take_ function is false if no capture is involved, and the caller is to do the real thing.
  bool take_work(const StreamName &stream, Context &context, cudaGraphNodeType type,
                 const Streams::Work &work);
  bool take_record(const StreamName &stream, cudaEvent_t event);
  bool take_wait(const StreamName &stream, cudaEvent_t event, bool is_really_recorded);

  // Checks a call that no capture would see, such as an allocation. The modes say who may make one.
  void check_unsafe_call();
  // Checks a call that needs real work, as a synchronisation does. No mode allows it.
  void check_not_captured(const StreamName &stream);
  void check_not_captured(cudaEvent_t event);
  void check_not_captured(int device);

  // The forget_ functions drop the captures that can no longer be ended.
  void forget_stream(cudaStream_t stream);
  void forget_device(int device);

 private:
  struct Member {
    StreamName name;
    Graph::Indices last_nodes;
  };

  struct Capture {
    StreamName origin;
    cudaStreamCaptureMode mode;
    std::thread::id thread = std::this_thread::get_id();
    bool is_invalidated = false;
    Graph graph{};
    std::map<cudaStream_t, Member> streams;
    std::map<cudaEvent_t, Graph::Indices> events{};

    // Whether work in `stream` would wait for captured work without saying so.
    bool is_implied_by(const StreamName &stream) const;
    [[noreturn]] void invalidate(cudaError_t error);
  };

  // The private functions expect the lock to be held.
  Capture *capture_of(const StreamName &stream);
  Capture *capture_of(cudaEvent_t event);
  // As `capture_of`, for a stream that is to get work.
  Capture *usable_capture_of(const StreamName &stream);
  template <typename Conflicts>
  void refuse_if_any(Conflicts conflicts, cudaError_t error);

  std::mutex mutex_;
  std::list<Capture> captures_;
};

}  // namespace hostrpc::cpu
