// Streams and events. A stream with work has a thread that does its tasks in order.
#pragma once

#include <driver_types.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace hostrpc::cpu {

// Set on a stream's thread, from which CUDA forbids calls.
[[gnu::visibility("hidden")]] inline thread_local bool is_stream_thread = false;

// Set during a call whose name ends in _ptsz or _ptds.
[[gnu::visibility("hidden")]] inline thread_local bool null_stream_is_per_thread = false;

// Which stream a handle stands for on this thread.
struct StreamName {
  cudaStream_t handle;
  int device;
  bool is_blocking;
};

class Streams : public std::enable_shared_from_this<Streams> {
  struct Stream;

 public:
  using Work = std::function<void()>;

  // The point at which a stream has done its first `count` tasks.
  struct Mark {
    std::shared_ptr<Stream> stream;
    uint64_t count;
  };
  using Marks = std::vector<Mark>;

  // A part of a graph. Steps of one branch run in order, and different branches at once.
  struct Step {
    Work work;
    std::vector<size_t> after;
    size_t branch;
  };

  explicit Streams(int device);

  cudaStream_t create(bool is_blocking);
  void destroy(cudaStream_t handle);
  StreamName name_of(cudaStream_t handle);
  void submit(cudaStream_t handle, Work work);
  // Returns the point at which all the steps are done.
  Marks submit_steps(cudaStream_t handle, std::vector<Step> steps, Marks after);

  // Whether new work could start at once, and sleeping until it could.
  bool is_clear(cudaStream_t handle);
  void wait_until_clear(cudaStream_t handle);
  void wait_for_all();

  cudaEvent_t create_event(bool is_timed);
  void destroy_event(cudaEvent_t handle);
  void record(cudaEvent_t handle, cudaStream_t stream);
  bool has_happened(cudaEvent_t handle);
  void wait_for(cudaEvent_t handle);
  // Empty until the event is recorded. A stream of any device can wait for it.
  Marks marks_of(cudaEvent_t handle);
  void make_wait(cudaStream_t stream, Marks marks);
  float milliseconds_between(cudaEvent_t start, cudaEvent_t end);

 private:
  using Clock = std::chrono::steady_clock;

  struct Task {
    Marks after;
    Work work;
  };

  struct Stream {
    cudaStream_t handle = cudaStreamLegacy;
    bool is_blocking = true;
    bool is_destroyed = false;
    bool has_thread = false;
    size_t queue = 0;
    uint64_t submitted = 0;
    uint64_t done = 0;
    std::deque<Task> tasks;
    std::condition_variable has_task;
  };

  struct Event {
    bool is_timed;
    Marks recorded;  // Empty until it is.
    std::shared_ptr<Clock::time_point> time;
  };

  // The private functions expect the lock to be held.
  static bool reached(const Marks &marks);
  std::shared_ptr<Stream> find(cudaStream_t handle);
  Event &find(cudaEvent_t handle);
  cudaStream_t add_stream(bool is_blocking);
  Marks predecessors(const std::shared_ptr<Stream> &stream) const;
  Mark enqueue(cudaStream_t handle, Marks after, Work work);
  void wait(std::unique_lock<std::mutex> &lock, const Marks &marks);

  void serve(Stream &stream);

  const int device_;
  // All devices share these, as their streams can wait for each other.
  std::mutex &mutex_;
  std::condition_variable &task_done_;
  std::map<cudaStream_t, std::shared_ptr<Stream>> streams_;
  std::map<std::thread::id, cudaStream_t> per_thread_streams_;
  std::map<cudaEvent_t, Event> events_;
  // For each hardware queue, what must happen before its last task can start. Streams take the
  // queues in turn, and tasks leave a queue in order. Empty if each stream has its own.
  std::vector<Marks> queues_;
  size_t streams_so_far_ = 1;
};

}  // namespace hostrpc::cpu
