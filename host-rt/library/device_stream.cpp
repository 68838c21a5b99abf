#include "host-rt/library/device_stream.h"

#include <atomic>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "host-rt/base/flush.h"
#include "host-rt/library/helper.h"
#include "host-rt/library/mirror.h"

namespace hostrpc::library {
namespace {

std::map<FILE *, DeviceStream *> &open_streams() {
  static auto &streams = *new std::map<FILE *, DeviceStream *>;  // exit flushes them last of all.
  return streams;
}

// The streams whose mirrors have been used since a thread last ran out of errands for them.
std::set<DeviceStream *> &used_streams() {
  static auto &streams = *new std::set<DeviceStream *>;
  return streams;
}

// The last flush of a stream that was left open loses nothing that anyone could read.
std::atomic<bool> is_exiting = false;

// No exception may pass through stdio.
template <typename Action>
auto unless_out_of_memory(Action action) -> decltype(action()) {
  try {
    return action();
  } catch (const std::bad_alloc &) {
    errno = ENOMEM;
  } catch (const std::length_error &) {
    errno = ENOMEM;
  }
  return {};
}

}  // namespace

DeviceStream::DeviceStream()
    : origin_(about(*current_call())), image_(&Invoker::current_binding()) {
  static std::once_flag registered;
  std::call_once(registered, [] { std::atexit([] { is_exiting = true; }); });
}

std::mutex &DeviceStream::mutex() {
  static std::mutex mutex;
  return mutex;
}

FILE *DeviceStream::open(std::unique_ptr<DeviceStream> stream, const char *mode, Errand &errand) {
  FILE *file = fopencookie(stream.get(), mode, {on_read, on_write, on_seek, on_close});
  if (file == nullptr) return nullptr;
  const std::lock_guard lock(mutex());
  stream->file_ = file;
  stream->program_ = errand.program;
  stream->owner_ = errand.caller;
  stream->is_shared_ = errand.is_shared;
  stream->num_callers_ = 1;
  errand.stream = open_streams()[file] = stream.release();
  errand.is_after = true;
  errand.stream->set_next(errand);
  return file;
}

void DeviceStream::enter(FILE *file, Errand &errand) {
  std::unique_lock lock(mutex());
  const auto found = open_streams().find(file);
  if (found == open_streams().end()) return;
  DeviceStream &stream = *(errand.stream = found->second);
  if (stream.owner_ != 0 && stream.owner_ != errand.caller) {
    lock.unlock();
    fatal(stream.origin_ +
          "this stream is over one thread's local memory, and another thread uses it. Give it "
          "global memory");
  }
  ++stream.num_callers_;
  stream.before_call(errand);
  stream.set_next(errand);
}

void DeviceStream::enter_any_with_changes(Errand &errand) {
  std::unique_lock lock(mutex());
  for (const auto &[file, stream] : open_streams()) {
    if (stream->program_ != errand.program || stream->num_callers_ != 0 ||
        !stream->follows_flush_of_all() || !stream->has_changes())
      continue;
    if (stream->is_on_chip_) {
      lock.unlock();
      fatal(*current_call(),
            "it flushes a stream over local or shared memory, which may be another thread's. Flush "
            "that stream by name first");
    }
    ++stream->num_callers_;
    errand.stream = stream;
    errand.is_after = true;
    return stream->set_next(errand);
  }
}

// Another thread may be at the same errands, but this one must not go on before they are done.
void DeviceStream::enter_any_used(Errand &errand) {
  const std::lock_guard lock(mutex());
  for (DeviceStream *stream : used_streams()) {
    if (stream->program_ != errand.program || stream->is_shared_ ||
        (stream->owner_ != 0 && stream->owner_ != errand.caller))
      continue;
    ++stream->num_callers_;
    errand.stream = stream;
    errand.is_after = true;
    return stream->set_next(errand);
  }
}

void DeviceStream::leave(Errand &errand) {
  const std::lock_guard lock(mutex());
  errand.is_after = true;
  after_call(errand);
  set_next(errand);
}

void DeviceStream::finish(Errand &errand, std::string_view sent) {
  std::unique_lock lock(mutex());
  FollowUp follow_up;
  if (errand.kind == Errand::kFetch) {
    errand.mirror->confirm(errand);
  } else {
    follow_up = take_outcome(errand, sent);
  }
  lock.unlock();
  if (follow_up.heap_is_full) fail_for_full_heap(origin_);
  if (follow_up.problem != nullptr) fatal(origin_ + follow_up.problem);
  if (follow_up.drops_read_ahead && file_ != nullptr) std::fflush(file_);
  lock.lock();
  set_next(errand);
}

void DeviceStream::set_next(Errand &errand) {
  if (find_errand(errand)) return;
  if (errand.is_after && used_streams().contains(this)) {
    after_call({});  // The call that used it may not have had it as an argument.
    if (find_errand(errand)) return;
    used_streams().erase(this);
  }
  errand.kind = Errand::kNone;
  if (!errand.is_after) return;
  errand.is_closed = --num_callers_ == 0 && file_ == nullptr;
  errand.address = closed_file_;
  if (errand.is_closed) delete this;
}

// Says why no thread will run the errands for a use by a call that has not entered the stream.
const char *DeviceStream::obstacle_to_catching_up() const {
  const CallSite *site = current_call();
  if (site == nullptr) {
    return "host code reads, flushes or closes this stream, and cannot reach its device memory. "
           "Use it in kernels, or give it pinned memory";
  }
  if (&Invoker::current_binding() != image_) {
    return "a kernel of another library or device, or a call through <hostrpc/hostrpc.h>, uses "
           "this stream, and cannot reach its device memory. Give it pinned memory";
  }
  if (!site->shape.is_c_library && !is_shared_) return nullptr;
  return "a call that does not have this stream as an argument uses it, and cannot reach its "
         "memory. Pass the FILE * as an argument, or give it pinned memory";
}

void DeviceStream::note_use(std::unique_lock<std::mutex> &lock) {
  used_streams().insert(this);
  const bool is_entered = num_callers_ != 0 && current_call() != nullptr;
  const char *obstacle = is_entered ? nullptr : obstacle_to_catching_up();
  if (obstacle == nullptr || is_exiting || has_flushed_everything()) return;
  lock.unlock();
  fatal(origin_ + obstacle);
}

ssize_t DeviceStream::on_read(void *cookie, char *to, size_t size) {
  auto &stream = *static_cast<DeviceStream *>(cookie);
  std::unique_lock lock(mutex());
  stream.note_use(lock);
  const auto count = unless_out_of_memory([&] { return std::optional(stream.read({to, size})); });
  return count ? static_cast<ssize_t>(*count) : -1;
}

ssize_t DeviceStream::on_write(void *cookie, const char *bytes, size_t size) {
  auto &stream = *static_cast<DeviceStream *>(cookie);
  std::unique_lock lock(mutex());
  stream.note_use(lock);
  return static_cast<ssize_t>(unless_out_of_memory([&] { return stream.write({bytes, size}); }));
}

int DeviceStream::on_seek(void *cookie, off64_t *offset, int whence) {
  auto &stream = *static_cast<DeviceStream *>(cookie);
  const std::lock_guard lock(mutex());
  const std::optional<size_t> position =
      unless_out_of_memory([&] { return stream.seek(*offset, whence); });
  if (!position) return -1;
  *offset = static_cast<off64_t>(*position);
  return 0;
}

int DeviceStream::on_close(void *cookie) {
  auto *stream = static_cast<DeviceStream *>(cookie);
  std::unique_lock lock(mutex());
  stream->closed_file_ = std::exchange(stream->file_, nullptr);
  open_streams().erase(stream->closed_file_);
  stream->close();
  if (stream->num_callers_ != 0 || stream->has_changes() ||
      stream->obstacle_to_catching_up() == nullptr) {
    stream->note_use(lock);
    return 0;
  }
  used_streams().erase(stream);
  delete stream;
  return 0;
}

}  // namespace hostrpc::library
