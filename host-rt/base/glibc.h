// Everything that host-rt takes from glibc's internals. A port to another C library starts here.
// C programs link code that includes this header, so it must not need the C++ runtime.
#pragma once

#include <ctype.h>
#include <stdio.h>
#include <stdio_ext.h>

// glibc exports these, though no header declares them.
extern "C" {
[[gnu::weak]] void _IO_list_lock();
[[gnu::weak]] void _IO_list_unlock();
[[gnu::weak]] FILE *_IO_iter_begin();
[[gnu::weak]] FILE *_IO_iter_next(FILE *stream);

// The allocator beneath a program's own malloc.
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

// Registers the destructor of a thread-local object.
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *owner);

// The getopt of a strictly POSIX program.
int __posix_getopt(int count, char *const *arguments, const char *letters) noexcept;
}

#pragma GCC visibility push(hidden)
namespace hostrpc::glibc {

// Visits every open stream without locking it. Returns false if the list cannot be reached.
inline bool for_each_stream(void (*visit)(FILE *)) {
  if (_IO_iter_begin == nullptr) return false;
  _IO_list_lock();
  for (FILE *stream = _IO_iter_begin(); stream != nullptr; stream = _IO_iter_next(stream))
    visit(stream);
  _IO_list_unlock();
  return true;
}

// Likewise without the list's lock, for a signal handler.
inline void for_each_stream_unlocked(void (*visit)(FILE *)) {
  if (_IO_iter_begin == nullptr) return;
  for (FILE *stream = _IO_iter_begin(); stream != nullptr; stream = _IO_iter_next(stream))
    visit(stream);
}

// Takes out of a stream the output that fflush would only have to write at the file's position.
struct Pending {
  const char *bytes;
  long size;
};
inline Pending take_pending(FILE *stream) {
  constexpr int kAppends = 0x1000;
  const bool needs_seek =
      (stream->_flags & kAppends) == 0 && stream->_IO_read_end != stream->_IO_write_base;
  if (stream->_fileno < 0 || stream->_mode > 0 || needs_seek) return {};
  const Pending pending{stream->_IO_write_base, stream->_IO_write_ptr - stream->_IO_write_base};
  stream->_IO_write_ptr = stream->_IO_write_base;
  stream->_offset = -1;
  return pending;
}

// What glibc printed before it called abort, or null. `slot` is the address of its __abort_msg.
inline const char *abort_message(const void *slot) {
  struct Message {
    unsigned size;
    char text[1];
  };
  const Message *message = slot != nullptr ? *static_cast<Message *const *>(slot) : nullptr;
  return message != nullptr ? message->text : nullptr;
}

// A stream's buffer, through the fields that glibc's own getc and putc macros use.
inline char *&read_position(FILE *stream) { return stream->_IO_read_ptr; }
inline char *&write_position(FILE *stream) { return stream->_IO_write_ptr; }
inline long unread_bytes(const FILE *stream) { return stream->_IO_read_end - stream->_IO_read_ptr; }
inline long room_to_write(const FILE *stream, bool is_line_buffered) {
  return (is_line_buffered ? stream->_IO_buf_end : stream->_IO_write_end) - stream->_IO_write_ptr;
}

// 0 if the stream has no output to flush, and otherwise a value that further output changes. The
// last bytes count, as output of just the buffer's size leaves the position where it was.
inline unsigned long output_mark(FILE *stream) {
  if (stream->_mode > 0) return __fpending(stream);
  const char *end = stream->_IO_write_ptr;
  const long pending = end - stream->_IO_write_base;
  if (pending <= 0 || pending > stream->_IO_buf_end - stream->_IO_buf_base) return 0;
  unsigned long last = static_cast<unsigned char>(end[-1]);
  if (pending >= static_cast<long>(sizeof last))
    __builtin_memcpy(&last, end - sizeof last, sizeof last);
  return (last ^ static_cast<unsigned long>(pending) << 1) | 1;
}

// Has glibc free `buffer` when the stream closes or gets another. Returns false if the stream is
// not using that buffer.
inline bool adopt_buffer(FILE *stream, const char *buffer) {
  constexpr int kCallersBuffer = 1;
  if (stream->_IO_buf_base != buffer) return false;
  stream->_flags &= ~kCallersBuffer;
  return true;
}

// The tables behind tolower, toupper and isalpha in the current locale, indexed by character.
inline const int *lower_table() { return *__ctype_tolower_loc(); }
inline const int *upper_table() { return *__ctype_toupper_loc(); }
inline const unsigned short *class_table() { return *__ctype_b_loc(); }
inline const unsigned short *class_table(locale_t locale) { return locale->__ctype_b; }

}  // namespace hostrpc::glibc
#pragma GCC visibility pop
