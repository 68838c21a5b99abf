#include "host-rt/base/process_state.h"

#include <clocale>
#include <mutex>

#include "host-rt/base/fatal.h"
#include "host-rt/base/glibc.h"

namespace hostrpc {
namespace {

std::mutex state_mutex;
const unsigned short *first_classes = nullptr;
// What linked images have, and what attached modules have.
std::array<StandardStreams, 2> published_streams{};

// glibc's setlocale changes the tables of no thread but its caller.
void renew_thread_locale() { uselocale(uselocale(nullptr)); }

}  // namespace

StandardStreams publish_process_state(bool is_for_modules) {
  const std::lock_guard lock(state_mutex);
  const StandardStreams streams = published_streams[is_for_modules ? 1 : 0] = current_streams();
  renew_thread_locale();
  const bool is_first = first_classes == nullptr;
  if (is_first) first_classes = glibc::class_table();
  const bool is_steady =
      is_first || (is_process_state_steady() && glibc::class_table() == first_classes);
  for (size_t i = 0; i < streams.size(); ++i)
    steady_streams[i].store(is_steady ? streams[i] : 0, std::memory_order_relaxed);
  return streams;
}

void follow_process_state(const Image &image, const CallSite &site, std::span<uint64_t> arguments) {
  renew_thread_locale();
  if ((image.needs & Image::kStreams) == 0) return;
  const bool is_module = (image.needs & Image::kOpen) != 0;
  std::unique_lock lock(state_mutex);
  const StandardStreams given = published_streams[is_module ? 1 : 0];
  lock.unlock();
  const StandardStreams now = current_streams();
  for (size_t index = 0; index < arguments.size(); ++index) {
    const CallArgument &argument = site.arguments[index];
    if (argument.stream != 0) {
      arguments[index] = now[argument.stream - 1];
      continue;
    }
    for (size_t i = 0; i < now.size(); ++i) {
      if (given[i] == 0 || given[i] == now[i] || arguments[index] != given[i]) continue;
      const std::string name = std::array{"stdin", "stdout", "stderr"}[i];
      fatal(site, argument,
            "is what " + name +
                " was before the host assigned to it, and may be meant as the new " +
                "stream. Use freopen, or " +
                (is_module ? "call hostrpc::init() or attach the module again after the assignment"
                           : "write " + name + " itself as the argument"));
    }
  }
}

wire::Locale current_locale() {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  wire::Locale locale{};
  for (int c = 0; c < wire::Locale::kCharacters; ++c) {
    locale.classes[c] = glibc::class_table()[c];
    locale.lower[c] = glibc::lower_table()[c];
    locale.upper[c] = glibc::upper_table()[c];
    if (locale.classes[c] != glibc::class_table(plain)[c] ||
        locale.lower[c] != tolower_l(c, plain) || locale.upper[c] != toupper_l(c, plain))
      locale.differs = 1;
  }
  return locale;
}

}  // namespace hostrpc
