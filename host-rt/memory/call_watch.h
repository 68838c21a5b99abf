// Keeps what kernels know of the host in step with what a host function changes: the output that is
// yet to be flushed, the standard streams, the locale, and the results that kernels keep.
#pragma once

#include "host-rt/base/glibc.h"
#include "host-rt/base/kernel_output.h"
#include "host-rt/base/process_state.h"
#include "host-rt/base/recycling.h"
#include "host-rt/memory/host_results.h"

namespace hostrpc {

// Lives while a site's function runs, for one lane or for several. `results` may be null.
class CallWatch {
 public:
  CallWatch(const Image &image, const CallSite &site, HostResults *results)
      : image_(image), site_(site), results_(site.shape.is_c_library ? nullptr : results) {
    if (give_held_answers != nullptr || !is_process_state_steady() ||
        (image.needs & Image::kLocale) != 0) [[unlikely]]
      begin_unusual();
    output_ = glibc::output_mark(stdout);
  }
  CallWatch(const CallWatch &) = delete;
  CallWatch &operator=(const CallWatch &) = delete;
  ~CallWatch() {
    if (const unsigned long mark = glibc::output_mark(stdout); mark != 0 && mark != output_)
      ++num_printing_calls;
    if (results_ != nullptr) results_->refresh_kept();
    if (classes_ != nullptr) [[unlikely]]
      check_locale();
  }

  // Returns what the function is to get for a lane's arguments.
  const uint64_t *arguments(const uint64_t *sent) { return is_steady_ ? sent : follow(sent); }

 private:
  void begin_unusual();
  const uint64_t *follow(const uint64_t *sent);
  void check_locale() const;

  const Image &image_;
  const CallSite &site_;
  HostResults *results_;
  unsigned long output_;
  bool is_steady_ = true;
  // The locale before the call, if kernels use it.
  const unsigned short *classes_ = nullptr;
  const int *upper_ = nullptr;
  RecycledVector<uint64_t> arguments_;
};

}  // namespace hostrpc
