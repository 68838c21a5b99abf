#include "cpu-device/runtime/context/streams.h"

#include <algorithm>

#include "cpu-device/runtime/base/handles.h"
#include "cpu-device/runtime/base/settings.h"
#include "cpu-device/runtime/base/system.h"

namespace hostrpc::cpu {
namespace {

constexpr std::chrono::seconds kThreadLinger{1};

// Never destroyed: streams run until after the program's destructors.
template <typename Object>
Object &the_only() {
  static auto *const object = new Object;
  return *object;
}

}  // namespace

Streams::Streams(int device)
    : device_(device),
      mutex_(the_only<std::mutex>()),
      task_done_(the_only<std::condition_variable>()),
      queues_(hardware_queues()) {
  streams_[cudaStreamLegacy] = std::make_shared<Stream>();
}

cudaStream_t Streams::create(bool is_blocking) {
  const std::lock_guard lock(mutex_);
  return add_stream(is_blocking);
}

cudaStream_t Streams::add_stream(bool is_blocking) {
  std::erase_if(streams_, [](const auto &entry) {
    return entry.second->is_destroyed && entry.second->done == entry.second->submitted;
  });
  const auto handle = new_handle<cudaStream_t>(device_);
  Stream &stream = *(streams_[handle] = std::make_shared<Stream>());
  stream.handle = handle;
  stream.is_blocking = is_blocking;
  if (!queues_.empty()) stream.queue = streams_so_far_++ % queues_.size();
  return handle;
}

// The stream stays in the list while it has work, which others must still wait for.
void Streams::destroy(cudaStream_t handle) {
  require(handle != nullptr && handle != cudaStreamLegacy && handle != cudaStreamPerThread,
          cudaErrorInvalidResourceHandle);
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Stream> stream = find(handle);
  stream->is_destroyed = true;
  stream->has_task.notify_one();
}

StreamName Streams::name_of(cudaStream_t handle) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Stream> stream = find(handle);
  return {stream->handle, device_, stream->is_blocking};
}

void Streams::submit(cudaStream_t handle, Work work) {
  const std::lock_guard lock(mutex_);
  enqueue(handle, {}, std::move(work));
}

// The first branch runs in the stream itself, and each other in a stream made for it.
Streams::Marks Streams::submit_steps(cudaStream_t handle, std::vector<Step> steps, Marks after) {
  const std::lock_guard lock(mutex_);
  const Mark start = enqueue(handle, std::move(after), [] {});
  std::vector<cudaStream_t> branches{handle};
  Marks done;
  for (Step &step : steps) {
    if (step.branch == branches.size()) branches.push_back(add_stream(/*is_blocking=*/false));
    Marks before{start};
    for (const size_t index : step.after) before.push_back(done[index]);
    done.push_back(enqueue(branches[step.branch], std::move(before), std::move(step.work)));
  }
  for (size_t branch = 1; branch < branches.size(); ++branch) {
    find(branches[branch])->is_destroyed = true;
  }
  return {enqueue(handle, std::move(done), [] {})};
}

bool Streams::is_clear(cudaStream_t handle) {
  const std::lock_guard lock(mutex_);
  return reached(predecessors(find(handle)));
}

void Streams::wait_until_clear(cudaStream_t handle) {
  std::unique_lock lock(mutex_);
  wait(lock, predecessors(find(handle)));
}

void Streams::wait_for_all() {
  std::unique_lock lock(mutex_);
  Marks ends;
  for (const auto &[handle, stream] : streams_) ends.push_back({stream, stream->submitted});
  wait(lock, ends);
}

cudaEvent_t Streams::create_event(bool is_timed) {
  const std::lock_guard lock(mutex_);
  const auto handle = new_handle<cudaEvent_t>(device_);
  events_[handle].is_timed = is_timed;
  return handle;
}

void Streams::destroy_event(cudaEvent_t handle) {
  const std::lock_guard lock(mutex_);
  require(events_.erase(handle) == 1, cudaErrorInvalidResourceHandle);
}

void Streams::record(cudaEvent_t handle, cudaStream_t stream) {
  const std::lock_guard lock(mutex_);
  Event &event = find(handle);
  const auto time = std::make_shared<Clock::time_point>();
  event.recorded = {enqueue(stream, {}, [time] { *time = Clock::now(); })};
  event.time = time;
}

bool Streams::has_happened(cudaEvent_t handle) {
  const std::lock_guard lock(mutex_);
  return reached(find(handle).recorded);
}

void Streams::wait_for(cudaEvent_t handle) {
  std::unique_lock lock(mutex_);
  wait(lock, Marks(find(handle).recorded));
}

Streams::Marks Streams::marks_of(cudaEvent_t handle) {
  const std::lock_guard lock(mutex_);
  return find(handle).recorded;
}

void Streams::make_wait(cudaStream_t stream, Marks marks) {
  const std::lock_guard lock(mutex_);
  enqueue(stream, std::move(marks), [] {});
}

float Streams::milliseconds_between(cudaEvent_t start, cudaEvent_t end) {
  const std::lock_guard lock(mutex_);
  for (const Event *event : {&find(start), &find(end)}) {
    require(event->is_timed && event->time, cudaErrorInvalidResourceHandle);
    require(reached(event->recorded), cudaErrorNotReady);
  }
  return std::chrono::duration<float, std::milli>(*find(end).time - *find(start).time).count();
}

bool Streams::reached(const Marks &marks) {
  return std::all_of(marks.begin(), marks.end(),
                     [](const Mark &mark) { return mark.stream->done >= mark.count; });
}

std::shared_ptr<Streams::Stream> Streams::find(cudaStream_t handle) {
  if (handle == nullptr)
    handle = null_stream_is_per_thread ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle == cudaStreamPerThread) {
    cudaStream_t &own = per_thread_streams_[std::this_thread::get_id()];
    if (own == nullptr) own = add_stream(/*is_blocking=*/true);
    handle = own;
  }
  const auto found = streams_.find(handle);
  require(found != streams_.end() && !found->second->is_destroyed, cudaErrorInvalidResourceHandle);
  return found->second;
}

Streams::Event &Streams::find(cudaEvent_t handle) {
  const auto found = events_.find(handle);
  require(found != events_.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

// The legacy stream and the blocking streams wait for each other.
Streams::Marks Streams::predecessors(const std::shared_ptr<Stream> &stream) const {
  const std::shared_ptr<Stream> &legacy = streams_.at(cudaStreamLegacy);
  Marks marks;
  for (const auto &[handle, other] : streams_) {
    const bool is_ordered = other == stream || (stream == legacy && other->is_blocking) ||
                            (other == legacy && stream->is_blocking);
    if (is_ordered && other->done != other->submitted) marks.push_back({other, other->submitted});
  }
  if (!queues_.empty()) {
    std::ranges::copy_if(queues_[stream->queue], std::back_inserter(marks),
                         [](const Mark &mark) { return !reached({mark}); });
  }
  return marks;
}

Streams::Mark Streams::enqueue(cudaStream_t handle, Marks after, Work work) {
  const std::shared_ptr<Stream> stream = find(handle);
  if (!stream->has_thread) {
    start_thread([self = shared_from_this(), stream] { self->serve(*stream); }).detach();
    stream->has_thread = true;
  }
  for (Mark &mark : predecessors(stream)) after.push_back(std::move(mark));
  if (!queues_.empty()) queues_[stream->queue] = after;
  stream->tasks.push_back({std::move(after), std::move(work)});
  stream->has_task.notify_one();
  return {stream, ++stream->submitted};
}

void Streams::wait(std::unique_lock<std::mutex> &lock, const Marks &marks) {
  task_done_.wait(lock, [&] { return reached(marks); });
}

void Streams::serve(Stream &stream) {
  is_stream_thread = true;
  std::unique_lock lock(mutex_);
  for (;;) {
    stream.has_task.wait_for(lock, kThreadLinger,
                             [&] { return !stream.tasks.empty() || stream.is_destroyed; });
    if (stream.tasks.empty()) break;
    const Task task = std::move(stream.tasks.front());
    stream.tasks.pop_front();
    wait(lock, task.after);
    lock.unlock();
    task.work();
    lock.lock();
    ++stream.done;
    task_done_.notify_all();
  }
  stream.has_thread = false;
}

}  // namespace hostrpc::cpu
