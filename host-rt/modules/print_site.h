// A call site of hostrpc::print in a module without the pass.
#pragma once

#include "host-rt/formatting/print_call.h"
#include "host-rt/modules/site_description.h"

namespace hostrpc::modules {

class PrintSite {
 public:
  // `format` is unused if each call brings its own.
  PrintSite(const SiteDescription &site, std::string format);

  void operator()(const uint64_t *words, const char *location) const;

 private:
  std::string format_;
  bool ends_line_;
  bool takes_stream_;
  bool takes_format_;
  std::vector<formatting::Type> types_;
  size_t first_size_word_ = 0;
};

}  // namespace hostrpc::modules
