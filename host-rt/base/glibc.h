// Everything that host-rt takes from glibc's internals. A port to another C library starts here.
// C programs link code that includes this header, so it must not need the C++ runtime.
#pragma once

#include <ctype.h>
#include <stdarg.h>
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

// Bits of a FILE's _flags.
constexpr int kUnbuffered = 0x2;
constexpr int kWriteOnly = 0x4;
constexpr int kLineBuffered = 0x200;
constexpr int kPutting = 0x800;
constexpr int kAppends = 0x1000;
constexpr int kHasFile = 0x2000;

inline bool needs_seek_to_write(const FILE *stream) {
  return (stream->_flags & kAppends) == 0 && stream->_IO_read_end != stream->_IO_write_base;
}
// glibc then asks the file where it is.
inline void forget_position(FILE *stream) { stream->_offset = -1; }

// Takes out of a stream the output that fflush would only have to write at the file's position.
struct Pending {
  const char *bytes;
  long size;
};
inline Pending take_pending(FILE *stream) {
  if (stream->_fileno < 0 || stream->_mode > 0 || needs_seek_to_write(stream)) return {};
  const Pending pending{stream->_IO_write_base, stream->_IO_write_ptr - stream->_IO_write_base};
  stream->_IO_write_ptr = stream->_IO_write_base;
  forget_position(stream);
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

// printf does nothing with fewer bytes than this but append them to the buffer. There is no room in
// a stream that is wide, unused, closed, being read or not fully buffered.
inline long room_for_bytes(const FILE *stream) {
  const bool is_plain = stream->_mode < 0 && (stream->_flags & (kUnbuffered | kLineBuffered)) == 0;
  return is_plain ? room_to_write(stream, false) : 0;
}
// Whether that room may be scribbled on. It can be part of a file that is read too, or of the
// memory of open_memstream.
inline bool has_unused_room(const FILE *stream) {
  return (stream->_flags & (kHasFile | kWriteOnly)) == (kHasFile | kWriteOnly);
}

// Whether printf does nothing with a whole line but write it to the stream's descriptor.
inline bool writes_through(const FILE *stream) {
  constexpr int kWritesToFile = kHasFile | kPutting;
  return (stream->_flags & (kUnbuffered | kLineBuffered)) != 0 &&
         (stream->_flags & kWritesToFile) == kWritesToFile && stream->_fileno >= 0 &&
         stream->_mode < 0 && stream->_IO_write_ptr == stream->_IO_buf_base &&
         stream->_IO_write_base == stream->_IO_buf_base && !needs_seek_to_write(stream);
}
inline bool is_unbuffered(const FILE *stream) { return (stream->_flags & kUnbuffered) != 0; }
inline bool is_locked_by_caller(const FILE *stream) {
  return (stream->_flags & _IO_USER_LOCK) != 0;
}
inline void set_error(FILE *stream) { stream->_flags |= _IO_ERR_SEEN; }

// Whether the program has called register_printf_specifier or its like. No function tells, but
// from then on glibc takes a format's values from a copy of the list, and no longer from the list
// itself. `print` is glibc's vsnprintf.
inline bool has_custom_conversions(int (*print)(char *, size_t, const char *, va_list)) {
  const auto next_after_printing = [](decltype(print) print, ...) {
    va_list values;
    va_start(values, print);
    char text[2];
    print(text, sizeof text, "%*%", values);  // No handler for a letter must run.
    const int next = va_arg(values, int);
    va_end(values);
    return next;
  };
  return next_after_printing(print, 0, 1) != 1;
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
