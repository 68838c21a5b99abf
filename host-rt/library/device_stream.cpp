#include "host-rt/library/device_stream.h"

#include <map>
#include <stdexcept>
#include <utility>

#include "host-rt/library/helper.h"
#include "host-rt/library/mirror.h"

namespace hostrpc::library {
namespace {

std::map<FILE *, DeviceStream *> &open_streams() {
  static auto &streams = *new std::map<FILE *, DeviceStream *>;  // exit flushes them last of all.
  return streams;
}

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

DeviceStream::DeviceStream() : origin_(about(*current_call())) {}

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
  stream->num_callers_ = 1;
  errand.stream = open_streams()[file] = stream.release();
  errand.is_after = true;
  errand.stream->set_next(errand);
  return file;
}

void DeviceStream::enter(FILE *file, Errand &errand) {
  const std::lock_guard lock(mutex());
  const auto found = open_streams().find(file);
  if (found == open_streams().end()) return;
  DeviceStream &stream = *(errand.stream = found->second);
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
  if (follow_up.drops_read_ahead) std::fflush(file_);
  lock.lock();
  set_next(errand);
}

void DeviceStream::set_next(Errand &errand) {
  if (find_errand(errand)) return;
  errand.kind = Errand::kNone;
  if (!errand.is_after) return;
  errand.is_closed = --num_callers_ == 0 && file_ == nullptr;
  if (errand.is_closed) delete this;
}

// A host function that a kernel calls may have kept the stream, and the kernel's next call on the
// stream then catches up.
void DeviceStream::warn_if_used_by_host() {
  if (current_call() != nullptr || std::exchange(has_warned_, true)) return;
  warn(origin_ +
       "host code reads or flushes this stream, whose device memory is brought up to date only "
       "when a kernel uses the stream. Use it in kernels, or give it pinned memory");
}

ssize_t DeviceStream::on_read(void *cookie, char *to, size_t size) {
  auto &stream = *static_cast<DeviceStream *>(cookie);
  const std::lock_guard lock(mutex());
  stream.warn_if_used_by_host();
  const auto count = unless_out_of_memory([&] { return std::optional(stream.read({to, size})); });
  return count ? static_cast<ssize_t>(*count) : -1;
}

ssize_t DeviceStream::on_write(void *cookie, const char *bytes, size_t size) {
  auto &stream = *static_cast<DeviceStream *>(cookie);
  const std::lock_guard lock(mutex());
  stream.warn_if_used_by_host();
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
  open_streams().erase(std::exchange(stream->file_, nullptr));
  stream->close();
  if (stream->num_callers_ != 0) return 0;
  lock.unlock();
  if (stream->has_changes()) {
    fatal(stream->origin_ +
          "host code closed this stream, and cannot write its bytes to device memory. Close it in "
          "a kernel, or give it pinned memory");
  }
  delete stream;
  return 0;
}

}  // namespace hostrpc::library
