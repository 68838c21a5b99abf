// A stream of the host's over a kernel's memory. The stream works on mirrors, and the threads that
// call it run errands to keep those in step.
#pragma once

#include <hostrpc/library_helpers.h>

#include <cstdio>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

namespace hostrpc::library {

class DeviceStream {
 public:
  DeviceStream();
  DeviceStream(const DeviceStream &) = delete;
  DeviceStream &operator=(const DeviceStream &) = delete;
  virtual ~DeviceStream() = default;

  // Guards all the streams. stdio takes it with a stream locked, so its holder must lock none, and
  // fatal() locks them all.
  static std::mutex &mutex();

  // The stream then lives until it is closed and no thread is inside a call on it.
  static FILE *open(std::unique_ptr<DeviceStream> stream, const char *mode, Errand &errand);

  // Each of these five sets the next errand.
  static void enter(FILE *file, Errand &errand);
  static void enter_any_with_changes(Errand &errand);
  static void enter_any_used(Errand &errand);
  void leave(Errand &errand);
  void finish(Errand &errand, std::string_view sent);

 protected:
  // What is left to do once the mutex is free.
  struct FollowUp {
    bool drops_read_ahead = false;
    bool heap_is_full = false;
    const char *problem = nullptr;
  };

  // The operations that fopencookie takes. A seek gives the new position.
  virtual size_t read(std::span<char> to) = 0;
  virtual size_t write(std::string_view bytes) = 0;
  virtual std::optional<size_t> seek(int64_t offset, int whence) = 0;
  virtual void close() = 0;

  virtual void before_call(const Errand &errand) = 0;
  virtual void after_call(const Errand &errand) = 0;
  virtual bool find_errand(Errand &errand) = 0;
  // Takes a finished errand of any kind but Errand::kFetch.
  virtual FollowUp take_outcome(const Errand &errand, std::string_view sent) = 0;

  // Whether closing it has left the device's memory behind, and likewise flushing all streams.
  virtual bool has_changes() const = 0;
  virtual bool follows_flush_of_all() const = 0;

  FILE *file() const { return file_; }  // Null once the stream is closed.
  unsigned num_callers() const { return num_callers_; }

  bool is_on_chip_ = false;

 private:
  static ssize_t on_read(void *cookie, char *to, size_t size);
  static ssize_t on_write(void *cookie, const char *bytes, size_t size);
  static int on_seek(void *cookie, off64_t *offset, int whence);
  static int on_close(void *cookie);

  const char *obstacle_to_catching_up() const;
  void note_use(std::unique_lock<std::mutex> &lock);
  void set_next(Errand &errand);

  std::string origin_;  // The start of a message about the stream.
  FILE *file_ = nullptr;
  FILE *closed_file_ = nullptr;
  const void *program_ = nullptr;
  const void *image_;   // As the host knows that program.
  uint64_t owner_ = 0;  // The thread whose local memory it uses, if any.
  bool is_shared_ = false;
  unsigned num_callers_ = 0;
};

// fmemopen's and open_memstream's.
std::unique_ptr<DeviceStream> make_fixed_stream(void *buffer, size_t size, const char *mode,
                                                bool is_on_chip);
std::unique_ptr<DeviceStream> make_growing_stream(char **text, size_t *size);

}  // namespace hostrpc::library
