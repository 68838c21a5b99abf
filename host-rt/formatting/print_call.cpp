#include "host-rt/formatting/print_call.h"

#include <climits>
#include <cstring>

#include "host-rt/base/fatal.h"
#include "host-rt/call/invoke.h"
#include "host-rt/formatting/fields.h"

namespace hostrpc::formatting {
namespace {

// While this is set, any other print on the thread is from a stream's callback or a locale's facet.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_in_kernels_print = false;

bool is_serving_print() {
  const CallSite *site = current_call();
  return site != nullptr && std::strcmp(site->function, kFunctionName) == 0;
}

const char *message_for(Mistake mistake) {
#define HOSTRPC_MESSAGE(name, message) message,
  constexpr const char *kMessages[] = {"", HOSTRPC_FORMAT_MISTAKES(HOSTRPC_MESSAGE)};
#undef HOSTRPC_MESSAGE
  return kMessages[static_cast<size_t>(mistake)];
}

std::string about_argument(int index) { return "argument {" + std::to_string(index) + "} "; }

}  // namespace

PrintCall::PrintCall() : is_kernels_(!is_in_kernels_print && is_serving_print()) {
  is_in_kernels_print |= is_kernels_;
}

PrintCall::~PrintCall() {
  if (is_kernels_) is_in_kernels_print = false;
}

void PrintCall::resolve(Count &count, const char *what) const {
  if (!count.is_nested) return;
  const uint64_t word = values_[count.number].word;
  if (word > INT_MAX) {
    const std::string number = types_[count.number] == Type::kSigned
                                   ? std::to_string(static_cast<int64_t>(word))
                                   : std::to_string(word);
    throw Error(about_argument(count.number) + "is " + number + ", which cannot be a " + what);
  }
  count = {static_cast<int>(word)};
}

void PrintCall::append(Field field) {
  resolve(field.width, "width");
  resolve(field.precision, "precision");
  try {
    append_field(text_, field, types_[field.index], values_[field.index]);
  } catch (const std::runtime_error &problem) {
    throw Error(about_argument(field.index) + problem.what());
  }
}

void PrintCall::make_text(const char *format) {
  if (format == nullptr) throw Error("the format is null");
  for (Parser parser(format, types_.data(), types_.size()); !parser.is_done();) {
    const Piece piece = parser.next();
    if (parser.has_failed())
      throw Error(std::string(message_for(parser.mistake())) + ": \"" + format + '"');
    text_.append(piece.begin, piece.end - piece.begin);
    if (piece.field.index >= 0) append(piece.field);
  }
}

void PrintCall::write(FILE *stream, const char *format, bool ends_line, const char *place,
                      uint32_t line) {
  try {
    if (stream == nullptr) throw Error("the stream is null");
    make_text(format);
  } catch (const Error &problem) {
    if (is_kernels_) print::Printer::current().finish();  // It may hold earlier lanes' lines.
    fatal(place + (line != 0 ? ":" + std::to_string(line) : "") + ": " + kFunctionName + ": " +
          problem.what());
  }
  if (ends_line) text_ += '\n';
  if (text_.empty()) return;
  if (!is_kernels_ || !print::Printer::current().put(stream, text_, false, 0))
    std::fwrite(text_.data(), 1, text_.size(), stream);
}

}  // namespace hostrpc::formatting
