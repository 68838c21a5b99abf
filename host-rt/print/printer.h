// Prints for the lanes of one message, in glibc's place wherever the effect is certainly the same.
// docs/internals/printing.md has the rules.
#pragma once

#include <cstdio>
#include <optional>
#include <span>
#include <string_view>

#include "host-rt/base/glibc.h"
#include "host-rt/print/joined_lines.h"
#include "host-rt/print/parsed_format.h"

namespace hostrpc::print {

// Until finish(), the substitutes on its thread use this Printer, and it may keep a stream locked.
class Printer {
 public:
  explicit Printer(const SiteFormats &formats) : formats_(formats) { current_ = this; }
  Printer(const Printer &) = delete;
  Printer &operator=(const Printer &) = delete;

  static Printer &current() { return *current_; }

  // Lets lanes share a system call. `replies` has one for each lane, and if that call fails, their
  // results and errnos are corrected afterwards. A fault would lose the lines that are held, so all
  // of a lane's strings must be among its `num_safe_strings`.
  void allow_joining(std::span<wire::Reply> replies, bool carries_errno,
                     uint32_t num_safe_strings) {
    joined_.allow(replies, carries_errno);
    num_safe_strings_ = num_safe_strings;
  }

  // A lane calls one of the next three. If that fails, the stream has all the text of the earlier
  // lanes and none of this one's, and the lane must call glibc.

  // Returns the size of the text, or a negative number.
  [[gnu::always_inline]] int print(FILE *stream, const char *text, va_list values) {
    const bool is_as_before = stream == stream_ && text == known_text_;
    if (!is_as_before && !prepare(stream, text)) return leave_to_glibc();
    // Most lines fit this, so few are formatted in vain.
    constexpr long kLeastRoom = 256;
    const long room = glibc::room_for_bytes(stream);
    if (room < kLeastRoom || !glibc::has_unused_room(stream)) return print_by_copy(values);
    char *const begin = glibc::write_position(stream);
    char *end = format_->write(begin, {begin + room - Output::kSlackBytes, decimal_point_}, values);
    if (end == nullptr) return leave_to_glibc();
    glibc::write_position(stream) = end;
    ++num_lanes_;
    return static_cast<int>(end - begin);
  }

  bool put(FILE *stream, std::string_view text, bool adds_newline, uint32_t num_strings);

  // Never joins, as what fwrite returns for a failure depends on how glibc has buffered the bytes.
  bool write(FILE *stream, std::string_view bytes);

  void finish() {
    if (stream_ != nullptr) [[unlikely]]
      unlock();
    current_ = nullptr;
  }

 private:
  static constexpr char kNoText[1] = {};

  bool lock(FILE *stream);
  void unlock();
  bool prepare(FILE *stream, const char *text);
  int print_by_copy(va_list values);
  bool append(std::string_view text, bool adds_newline);
  int join(std::string_view text);
  int leave_to_glibc();

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Printer *current_ =
      nullptr;

  const SiteFormats &formats_;
  FILE *stream_ = nullptr;  // Locked.
  const ParsedFormat *format_ = nullptr;
  uint32_t num_lanes_ = 0;  // That have returned, or gone to glibc.
  uint32_t num_safe_strings_ = 0;
  // These three are forgotten whenever code of the program's may have run.
  const char *known_text_ = kNoText;  // A constant for which prepare() has succeeded.
  char decimal_point_ = '\0';         // Unless 0, reals are rounded to nearest too.
  std::optional<bool> has_custom_conversions_;
  JoinedLines joined_;
};

}  // namespace hostrpc::print
