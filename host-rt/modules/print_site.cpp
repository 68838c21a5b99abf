#include "host-rt/modules/print_site.h"

#include "host-rt/base/fatal.h"

namespace hostrpc::modules {
namespace {

using formatting::Type;

Type printed_type(const wire::Operand &operand) {
  if (operand.given == wire::Given::kText) return Type::kString;
  if (operand.given == wire::Given::kIn) return Type::kView;
  const auto type = static_cast<Type>(operand.size);
  if (operand.kind != wire::TypeKind::kPrinted || formatting::is_string(type) ||
      operand.words != (formatting::is_128_bits(type) ? 2 : 1))
    corrupt_message("an argument that print does not take");
  return type;
}

}  // namespace

PrintSite::PrintSite(const SiteDescription &site, std::string format)
    : format_(std::move(format)),
      ends_line_(site.has(wire::kEndsLine)),
      takes_stream_(site.num_parameters != 0 && !site.arguments[0].is_located()),
      takes_format_(site.num_parameters > (takes_stream_ ? 1 : 0)) {
  for (const wire::Operand &operand : site.arguments) first_size_word_ += operand.words;
  for (const wire::Operand &operand : std::span(site.arguments).subspan(site.num_parameters))
    types_.push_back(printed_type(operand));
}

void PrintSite::operator()(const uint64_t *words, const char *location) const {
  const uint64_t *sizes = words + first_size_word_;
  FILE *stream = takes_stream_ ? reinterpret_cast<FILE *>(*words++) : stdout;
  const char *format = takes_format_ ? reinterpret_cast<const char *>(*words++) : format_.c_str();
  formatting::PrintCall call;
  for (const Type type : types_) {
    const uint64_t word = *words++;
    if (formatting::is_string(type)) {
      call.add(type, {reinterpret_cast<const char *>(word), type == Type::kView ? *sizes++ : 0});
    } else {
      call.add(type, {nullptr, word, formatting::is_128_bits(type) ? *words++ : 0});
    }
  }
  call.write(stream, format, ends_line_, location, 0);
}

}  // namespace hostrpc::modules
