// The host's end of the device's windows on streams, and streams that write to the heap.
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "host-rt/base/glibc.h"
#include "host-rt/program/launcher.h"

namespace glibc = hostrpc::glibc;

namespace {

// The stream grows its buffer in calls that do not share the heap, so the program gets a copy.
struct Memstream {
  FILE *stream;
  char *buffer;
  size_t size;
  char **programs_buffer;
  size_t *programs_size;
  char *copy;
  char *twin;  // The copy as it was published, until the stream is next used.
  size_t published_bytes;
  Memstream *next;
};

Memstream *memstreams;

char *copy_into(char *block, const char *bytes, size_t size) {
  void *resized = realloc(block, size);
  if (resized == nullptr) __hostrpc_host_fail("there is no room for a memory stream's bytes");
  return static_cast<char *>(memcpy(resized, bytes, size));
}

void publish(Memstream &stream) {
  // After a seek backwards, the text goes on beyond the size.
  const size_t bytes = stream.size + strlen(stream.buffer + stream.size) + 1;
  *stream.programs_buffer = stream.copy = copy_into(stream.copy, stream.buffer, bytes);
  *stream.programs_size = stream.size;
  const hostrpc::program::HeapChoice own(false);
  stream.twin = copy_into(stream.twin, stream.buffer, bytes);
  stream.published_bytes = bytes;
}

void take_changes(const Memstream &stream) {
  for (size_t at = 0; at < stream.published_bytes; ++at) {
    if (stream.copy[at] != stream.twin[at]) stream.buffer[at] = stream.twin[at] = stream.copy[at];
  }
}

}  // namespace

size_t __hostrpc_host_borrow_input(FILE *stream, long used, char *copy, size_t room) {
  __hostrpc_host_return_input(stream, used);
  // A signal's handler may leave the call by longjmp.
  const int first = getc_unlocked(stream);
  if (first == EOF) return 0;
  const size_t buffered = glibc::unread_bytes(stream);
  const size_t more = buffered < room - 1 ? buffered : room - 1;
  copy[0] = static_cast<char>(first);
  memcpy(copy + 1, glibc::read_position(stream), more);
  return 1 + more;
}

void __hostrpc_host_return_input(FILE *stream, long used) { glibc::read_position(stream) += used; }

long __hostrpc_host_borrow_output(FILE *stream, const char *pending, size_t pending_size,
                                  const void *bytes, size_t size) {
  __hostrpc_host_return_output(stream, pending, pending_size);
  // putc and fwrite differ in what they report when a line cannot be flushed.
  const size_t written = size == 1 ? putc(*static_cast<const char *>(bytes), stream) != EOF ? 1 : 0
                                   : fwrite(bytes, 1, size, stream);
  if (written != size) return -1 - static_cast<long>(written);
  const bool is_line_buffered = __flbf(stream) != 0;
  const long room = glibc::room_to_write(stream, is_line_buffered);
  return 2 * (room > 0 ? room : 0) + (is_line_buffered ? 1 : 0);
}

void __hostrpc_host_return_output(FILE *stream, const char *pending, size_t pending_size) {
  if (pending_size == 0) return;
  memcpy(glibc::write_position(stream), pending, pending_size);
  glibc::write_position(stream) += pending_size;
}

int __hostrpc_host_feof(FILE *stream) { return feof(stream); }

int __hostrpc_host_ferror(FILE *stream) { return ferror(stream); }

void __hostrpc_host_set_streams(FILE *input, FILE *output, FILE *errors) {
  stdin = input;
  stdout = output;
  stderr = errors;
}

FILE *__hostrpc_host_open_heap_stream(char **buffer, size_t *size) {
  const hostrpc::program::HeapChoice own(false);
  auto *added = static_cast<Memstream *>(malloc(sizeof(Memstream)));
  if (added == nullptr) return nullptr;
  *added = {nullptr, nullptr, 0, buffer, size, nullptr, nullptr, 0, memstreams};
  added->stream = open_memstream(&added->buffer, &added->size);
  if (added->stream != nullptr) return (memstreams = added)->stream;
  free(added);
  return nullptr;
}

void __hostrpc_host_publish_heap_stream(FILE *stream, bool is_closed) {
  for (Memstream **link = &memstreams; *link != nullptr; link = &(*link)->next) {
    Memstream *found = *link;
    if (found->stream != stream) continue;
    publish(*found);
    if (!is_closed) return;
    *link = found->next;
    free(found->twin);
    free(found->buffer);
    return free(found);
  }
}

// The text is the program's only until the stream is written, which may move the buffer. Where
// `stream` is null that may not happen, and if it does the program makes no more changes.
bool __hostrpc_host_take_back_heap_stream(FILE *stream) {
  bool any_left = false;
  for (Memstream *each = memstreams; each != nullptr; each = each->next) {
    if (stream == nullptr || each->stream == stream) take_changes(*each);
    if (each->stream == stream) each->published_bytes = 0;
    any_left |= each->published_bytes != 0;
  }
  return any_left;
}
