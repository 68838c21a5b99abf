#include "host-rt/memory/call_watch.h"

#include <algorithm>

#include "host-rt/base/fatal.h"

namespace hostrpc {
namespace {

// Any other function might wait for a kernel whose answers are held, or never return.
bool only_prints(const CallSite &site) {
  constexpr std::string_view kOutput[] = {"printf", "fprintf", "vprintf",  "vfprintf",
                                          "puts",   "fputs",   "putchar",  "fputc",
                                          "putc",   "fwrite",  "snprintf", "hostrpc::print"};
  return site.shape.is_c_library && std::ranges::count(kOutput, site.function) != 0;
}

}  // namespace

void CallWatch::begin_unusual() {
  if (give_held_answers != nullptr && !only_prints(site_)) give_held_answers();
  is_steady_ = is_process_state_steady();
  if (!is_steady_) follow_process_state(image_, site_, {});
  if ((image_.needs & Image::kLocale) == 0) return;
  classes_ = glibc::class_table();
  upper_ = glibc::upper_table();
}

const uint64_t *CallWatch::follow(const uint64_t *sent) {
  arguments_.assign(sent, sent + site_.shape.num_arguments);
  follow_process_state(image_, site_, arguments_);
  return arguments_.data();
}

// glibc never unloads the tables that setlocale has used.
void CallWatch::check_locale() const {
  constexpr int kCount = wire::Locale::kCharacters;
  if (classes_ == glibc::class_table() ||
      (std::equal(classes_, classes_ + kCount, glibc::class_table()) &&
       std::equal(upper_, upper_ + kCount, glibc::upper_table())))
    return;
  fatal(site_,
        "it changed the locale's classes of characters, of which running kernels have a copy for "
        "isalpha, toupper, strcasecmp and their like. Call setlocale before the launch");
}

}  // namespace hostrpc
