#include "host-rt/reports/trace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstring>

#include "host-rt/base/fatal.h"

namespace hostrpc {
namespace {

constexpr const char *kClosingBrackets = "\n]}\n";

// Unlike flock's, this lock does not pass to a child, which may outlive the program.
bool is_anothers(int descriptor) {
  flock whole{};
  whole.l_type = F_WRLCK;
  return fcntl(descriptor, F_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
}

// Returns the size of the character that `text` starts with, or 0 if that is not valid UTF-8.
size_t character_bytes(std::string_view text) {
  constexpr uint32_t kLeastOfSize[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto first = static_cast<uint8_t>(text[0]);
  const size_t size = std::countl_one(first);
  if (size == 0) return 1;
  if (size == 1 || size > 4 || size > text.size()) return 0;
  uint32_t code = first & (0x7F >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= kLeastOfSize[size] && code <= 0x10FFFF && !is_surrogate ? size : 0;
}

}  // namespace

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const size_t size = character_bytes(text);
    const auto first = static_cast<uint8_t>(text[0]);
    if (size == 0) {
      quoted += "\\ufffd";
    } else if (first < ' ') {
      char escape[8];
      std::snprintf(escape, sizeof escape, "\\u%04x", first);
      quoted += escape;
    } else {
      if (first == '"' || first == '\\') quoted += '\\';
      quoted += text.substr(0, size);
    }
    text.remove_prefix(size == 0 ? 1 : size);
  }
  return quoted + '"';
}

TraceFile::TraceFile(const std::string &name) : name_(name) {
  const std::string process = std::to_string(getpid());
  for (size_t at = 0; (at = name_.find("%p", at)) != std::string::npos;)
    name_.replace(at, 2, process);
  open();
  // The ranks of an MPI job, and a program's children, all get the same setting.
  if (is_regular_ && is_anothers(descriptor_)) {
    ::close(descriptor_);
    name_ += "." + process;
    warn("another process is tracing to " + name + ", so this one's trace is in " + name_);
    open();
  }
  if (is_regular_ && ftruncate(descriptor_, 0) != 0)
    fatal("HOSTRPC_TRACE: cannot empty '" + name_ + "': " + std::strerror(errno));
}

void TraceFile::open() {
  descriptor_ = ::open(name_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  struct stat status{};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0)
    fatal("HOSTRPC_TRACE: cannot write '" + name_ + "': " + std::strerror(errno));
  is_regular_ = S_ISREG(status.st_mode);
}

bool TraceFile::write(const std::string &text) const {
  if (is_regular_) lseek(descriptor_, size_, SEEK_SET);
  for (size_t done = 0; done < text.size();) {
    const ssize_t written = ::write(descriptor_, text.data() + done, text.size() - done);
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) done += written;
  }
  return true;
}

void TraceFile::append(const std::string &text) {
  if (descriptor_ < 0) return;
  if (write(is_regular_ ? text + kClosingBrackets : text)) {
    size_ += static_cast<off_t>(text.size());
    return;
  }
  warn("the trace in '" + name_ + "' ends early: " + std::strerror(errno));
  if (is_regular_ && ftruncate(descriptor_, size_) == 0) write(kClosingBrackets);
  ::close(descriptor_);
  descriptor_ = -1;
}

void TraceFile::close() {
  if (descriptor_ < 0) return;
  if (!is_regular_) write(kClosingBrackets);
  ::close(descriptor_);
  descriptor_ = -1;
}

}  // namespace hostrpc
