// A printf format that has been read once, so that a call only has its values to convert.
#pragma once

#include <array>
#include <atomic>
#include <cstdarg>
#include <string>
#include <vector>

#include "host-rt/print/conversions.h"

namespace hostrpc::print {

class ParsedFormat {
 public:
  explicit ParsedFormat(std::string_view text);
  ParsedFormat(const ParsedFormat &) = delete;
  ParsedFormat &operator=(const ParsedFormat &) = delete;

  const char *text() const { return text_.c_str(); }
  // False if any conversion is left to glibc. The other methods need this to be true.
  bool is_supported() const { return !steps_.empty(); }
  bool has_reals() const { return has_reals_; }
  uint32_t num_strings() const { return num_strings_; }
  // Whether %s takes the argument with this index among those after the format.
  bool takes_string(size_t index) const { return index < is_string_.size() && is_string_[index]; }

  // Returns the end of the text, or null if it does not fit or a value is left to glibc.
  char *write(char *out, Output output, va_list values) const;

 private:
  // Text to copy, and the conversion after it. All of `text` is copied, which needs no call.
  struct Step {
    std::array<char, 16> text;
    uint32_t size;
    Conversion conversion;
  };

  std::string text_;
  std::vector<Step> steps_;
  std::vector<bool> is_string_;
  uint32_t num_strings_ = 0;
  bool has_reals_ = false;
};

// The first few formats that one call site has used. Any thread may search them, with no lock.
class SiteFormats {
 public:
  // `constant` is null, or text that never changes and is probably the site's format.
  explicit SiteFormats(const char *constant = nullptr) : constant_(constant) {}
  SiteFormats(SiteFormats &&other) noexcept;
  ~SiteFormats();

  // Returns null if the format is left to glibc.
  const ParsedFormat *find(const char *text) const;

  bool is_constant(const char *text) const { return text == constant_; }

 private:
  const char *constant_;
  mutable std::array<std::atomic<const ParsedFormat *>, 5> formats_{};  // The constant's is first.
};

}  // namespace hostrpc::print
