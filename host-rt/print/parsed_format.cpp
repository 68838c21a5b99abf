#include "host-rt/print/parsed_format.h"

#include <cstring>
#include <memory>

#include "host-rt/base/address_space.h"

namespace hostrpc::print {

ParsedFormat::ParsedFormat(std::string_view text) : text_(text) {
  for (const PrintfPiece &piece : split_printf_format(text)) {
    const std::optional<Conversion> conversion = Conversion::of(piece);
    if (!conversion) {
      steps_.clear();
      return;
    }
    std::string_view rest = piece.text;
    do {
      Step &step = steps_.emplace_back();
      step.size = rest.copy(step.text.data(), step.text.size());
      rest.remove_prefix(step.size);
    } while (!rest.empty());
    steps_.back().conversion = *conversion;
    has_reals_ |= conversion->kind == Conversion::kReal;
    if (conversion->kind == Conversion::kNothing || conversion->kind == Conversion::kPercent)
      continue;
    for (const int amount : {piece.width, piece.precision}) {
      if (amount == PrintfPiece::kFromArgument) is_string_.push_back(false);
    }
    is_string_.push_back(conversion->letter == 's');
    num_strings_ += is_string_.back() ? 1 : 0;
  }
}

char *ParsedFormat::write(char *out, Output output, va_list values) const {
  for (const auto &[text, size, conversion] : steps_) {
    std::memcpy(out, text.data(), text.size());
    out += size;
    if (out > output.end) return nullptr;
    out = conversion.write(out, output, values);
    if (out == nullptr) return nullptr;
  }
  return out;  // The last step converts nothing, so its check has covered all the text.
}

SiteFormats::SiteFormats(SiteFormats &&other) noexcept : constant_(other.constant_) {
  for (size_t i = 0; i < formats_.size(); ++i) formats_[i] = other.formats_[i].exchange(nullptr);
}

SiteFormats::~SiteFormats() {
  for (const auto &format : formats_) delete format;
}

const ParsedFormat *SiteFormats::find(const char *text) const {
  if (text == nullptr) return nullptr;
  for (auto &slot : std::span(formats_).subspan(is_constant(text) ? 0 : 1)) {
    const ParsedFormat *format = slot.load(std::memory_order_acquire);
    if (format == nullptr) {
      const KeptErrno kept;
      auto parsed = std::make_unique<ParsedFormat>(text);
      if (slot.compare_exchange_strong(format, parsed.get())) format = parsed.release();
    }
    if (is_constant(text) || std::strcmp(format->text(), text) == 0)
      return format->is_supported() ? format : nullptr;
  }
  return nullptr;
}

}  // namespace hostrpc::print
