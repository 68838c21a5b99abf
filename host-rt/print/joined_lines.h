// The text of consecutive lanes, for each of which glibc would make a system call, written by one.
#pragma once

#include <hostrpc/wire.h>

#include <array>
#include <climits>
#include <cstdio>
#include <optional>
#include <span>
#include <string_view>

#include "host-rt/print/conversions.h"

namespace hostrpc::print {

// Every method takes the same stream, which is locked, until forget_stream().
class JoinedLines {
 public:
  // The arrays are left as they are, as most messages do not print.
  JoinedLines() {}

  void allow(std::span<wire::Reply> replies, bool carries_errno) {
    // Learning the kind of file takes up to two system calls.
    constexpr size_t kFewestLanes = 4;
    if (replies.size() >= kFewestLanes) replies_ = replies;
    carries_errno_ = carries_errno;
  }

  // Where the next lane's text is made, whether or not it is then joined.
  char *end() { return text_.data() + size_; }
  char *limit() { return text_.data() + kMostBytes; }

  bool may_join(FILE *stream) const;
  // `text` starts at end(). Returns false if it is left to glibc.
  bool join(FILE *stream, std::string_view text, uint32_t lane);

  // Leaves errno alone.
  void write(FILE *stream) {
    if (num_lines_ != 0) write_lines(stream);
  }
  void forget_stream() { is_byte_stream_.reset(); }

 private:
  // A pipe keeps this much together, so other writers still come only between lines.
  static constexpr size_t kMostBytes = PIPE_BUF;

  struct Line {
    uint16_t end;
    uint16_t lane;
  };

  void write_lines(FILE *stream);

  std::span<wire::Reply> replies_;
  uint32_t size_ = 0;
  uint32_t num_lines_ = 0;
  bool carries_errno_ = false;
  std::optional<bool> is_byte_stream_;
  std::array<Line, wire::kMaxLanes> lines_;
  std::array<char, kMostBytes + Output::kSlackBytes> text_;
};

}  // namespace hostrpc::print
