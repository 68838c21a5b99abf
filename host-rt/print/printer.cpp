#include "host-rt/print/printer.h"

#include <langinfo.h>

#include <cfenv>
#include <utility>

#include "host-rt/print/glibc_stdio.h"

namespace hostrpc::print {
namespace {

// Returns 0 if reals are left to glibc, whose versions count a longer point's width differently.
char usable_decimal_point() {
  const char *point = nl_langinfo(RADIXCHAR);
  const bool is_one_ascii = point[0] > 0 && point[1] == '\0';
  return is_one_ascii && std::fegetround() == FE_TONEAREST ? point[0] : '\0';
}

}  // namespace

bool Printer::lock(FILE *stream) {
  if (stream == stream_) return stream != nullptr;
  if (stream_ != nullptr) unlock();
  if (stream == nullptr || glibc::is_locked_by_caller(stream)) return false;
  flockfile(stream);
  stream_ = stream;
  return true;
}

void Printer::unlock() {
  joined_.write(stream_);
  joined_.forget_stream();
  known_text_ = kNoText;
  funlockfile(std::exchange(stream_, nullptr));
}

bool Printer::prepare(FILE *stream, const char *text) {
  known_text_ = kNoText;
  if (!lock(stream)) return false;
  const bool must_join = glibc::room_for_bytes(stream) <= 0;
  if (must_join && !joined_.may_join(stream)) return false;
  format_ = formats_.find(text);
  if (format_ == nullptr || (must_join && 1 + format_->num_strings() > num_safe_strings_))
    return false;
  if (format_->has_reals() && decimal_point_ == '\0') {
    decimal_point_ = usable_decimal_point();
    if (decimal_point_ == '\0') return false;
  }
  if (!has_custom_conversions_)
    has_custom_conversions_ = glibc::has_custom_conversions(glibc_stdio.vsnprintf);
  if (*has_custom_conversions_) return false;
  if (formats_.is_constant(text)) known_text_ = text;
  return true;
}

int Printer::print_by_copy(va_list values) {
  char *const begin = joined_.end();
  const char *end = format_->write(begin, {joined_.limit(), decimal_point_}, values);
  if (end == nullptr) return leave_to_glibc();
  return append({begin, end}, false) ? static_cast<int>(end - begin) : join({begin, end});
}

bool Printer::append(std::string_view text, bool adds_newline) {
  if (std::cmp_greater_equal(text.size() + (adds_newline ? 1 : 0), glibc::room_for_bytes(stream_)))
    return false;
  char *&position = glibc::write_position(stream_);
  position += text.copy(position, text.size());
  if (adds_newline) *position++ = '\n';
  ++num_lanes_;
  return true;
}

int Printer::join(std::string_view text) {
  if (!joined_.join(stream_, text, num_lanes_)) return leave_to_glibc();
  ++num_lanes_;
  return static_cast<int>(text.size());
}

// glibc may run code of the program's: a stream's callback, or a conversion's handler. A handler's
// registration is never undone.
int Printer::leave_to_glibc() {
  joined_.write(stream_);
  ++num_lanes_;
  known_text_ = kNoText;
  decimal_point_ = '\0';
  if (has_custom_conversions_ == false) has_custom_conversions_.reset();
  return -1;
}

bool Printer::put(FILE *stream, std::string_view text, bool adds_newline, uint32_t num_strings) {
  const auto size = static_cast<long>(text.size()) + (adds_newline ? 1 : 0);
  if (!lock(stream)) return leave_to_glibc() >= 0;
  if (append(text, adds_newline)) return true;
  char *const begin = joined_.end();
  if (num_strings > num_safe_strings_ || size >= joined_.limit() - begin ||
      !joined_.may_join(stream))
    return leave_to_glibc() >= 0;
  begin[text.copy(begin, text.size())] = '\n';
  return join({begin, begin + size}) >= 0;
}

bool Printer::write(FILE *stream, std::string_view bytes) {
  return (lock(stream) && append(bytes, false)) || leave_to_glibc() >= 0;
}

}  // namespace hostrpc::print
