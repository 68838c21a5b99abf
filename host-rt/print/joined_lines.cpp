#include "host-rt/print/joined_lines.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host-rt/base/address_space.h"
#include "host-rt/base/glibc.h"

namespace hostrpc::print {
namespace {

// A socket, a device, a pipe of packets, or a file of /proc or /sys, which has no blocks, may take
// each write as a record.
bool is_byte_stream(int file) {
  const KeptErrno kept;
  struct stat status;
  if (fstat(file, &status) != 0) return false;
  if (S_ISREG(status.st_mode)) return status.st_blocks != 0;
  if (S_ISFIFO(status.st_mode)) return (fcntl(file, F_GETFL) & O_DIRECT) == 0;
  return S_ISCHR(status.st_mode) && isatty(file) != 0;
}

// Like glibc's streams, this does not go through a `write` of the program's own.
long write_once(FILE *stream, const char *bytes, size_t size) {
  return syscall(SYS_write, fileno_unlocked(stream), bytes, size);
}

}  // namespace

bool JoinedLines::may_join(FILE *stream) const {
  return !replies_.empty() && is_byte_stream_.value_or(true) && glibc::writes_through(stream);
}

bool JoinedLines::join(FILE *stream, std::string_view text, uint32_t lane) {
  if (lane >= replies_.size() || !may_join(stream) ||
      (!glibc::is_unbuffered(stream) && !text.ends_with('\n')))
    return false;
  if (!is_byte_stream_) is_byte_stream_ = is_byte_stream(fileno_unlocked(stream));
  if (!*is_byte_stream_) return false;
  size_ += text.size();
  lines_[num_lines_++] = {static_cast<uint16_t>(size_), static_cast<uint16_t>(lane)};
  return true;
}

// What the one write leaves is written line by line, so each lane fails or not as it would alone.
void JoinedLines::write_lines(FILE *stream) {
  const KeptErrno kept;
  glibc::forget_position(stream);
  long done = size_ != 0 ? std::max(write_once(stream, text_.data(), size_), 0L) : 0;
  for (const auto [end, lane] : std::span(lines_).first(num_lines_)) {
    while (done < end) {
      const long written = write_once(stream, &text_[done], end - done);
      done = written >= 0 ? done + written : end;
      if (written >= 0) continue;
      glibc::set_error(stream);
      replies_[lane].value = static_cast<uint64_t>(EOF);
      if (carries_errno_) replies_[lane].error_number = errno;
    }
  }
  size_ = num_lines_ = 0;
}

}  // namespace hostrpc::print
