// A file of JSON that is complete after every write, so that a killed process leaves one that
// opens. It does not use stdio, whose buffers a forked child would write a second time.
#pragma once

#include <sys/types.h>

#include <string>

namespace hostrpc {

// Quotes and escapes text. A file's name is any bytes, so what is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

class TraceFile {
 public:
  // %p in the name is the process's id. Ends the process if the file cannot be written.
  explicit TraceFile(const std::string &name);
  TraceFile(const TraceFile &) = delete;
  TraceFile &operator=(const TraceFile &) = delete;
  ~TraceFile() { close(); }

  // The text must end between two events. A failure is reported, and ends the trace.
  void append(const std::string &text);
  void close();

 private:
  void open();
  bool write(const std::string &text) const;

  std::string name_;
  int descriptor_ = -1;
  bool is_regular_ = false;
  off_t size_ = 0;  // Without the closing brackets.
};

}  // namespace hostrpc
