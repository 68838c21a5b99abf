// The image of all the modules in one context that have no table of call sites. It gains a site
// whenever a kernel describes one.
#pragma once

#include <hostrpc/detail/host_symbols.h>
#include <hostrpc/image.h>

#include <map>
#include <memory>
#include <mutex>

#include "host-rt/call/bound_image.h"
#include "host-rt/modules/foreign_call.h"
#include "host-rt/modules/print_site.h"
#include "host-rt/modules/site_plan.h"

namespace hostrpc::modules {

class OpenImage : private Image, public BoundImage {
 public:
  // No other image gets this id.
  static constexpr uint32_t kId = wire::kMaxImages - 1;

  OpenImage(std::shared_ptr<HostResults> results, int device, uint32_t warp_lanes,
            uint32_t ring_shift);

 private:
  struct Callee {
    std::string function;
    std::string location;
    std::vector<CallArgument> arguments = {};
    std::vector<Member> members = {};
    HostWrapper wrapper = nullptr;
    std::unique_ptr<ForeignCall> foreign = nullptr;
    std::unique_ptr<PrintSite> print = nullptr;
    std::optional<uint32_t> format_without_errno = {};
  };

  static void serve(int32_t call_no, void *desc);
  uint32_t number_site(const uint64_t *fields);
  SitePlan prepare(Callee &callee, const SiteDescription &site, uint64_t wrapper_number) const;
  uint32_t add(Callee callee, SitePlan plan);

  const uint32_t warp_lanes_;
  const uint32_t ring_shift_;
  std::mutex mutex_;
  std::map<std::string, uint32_t> numbers_;  // By all that the kernel said.
  // These and `sites_` have their whole capacity from the start, so that readers need no lock.
  std::vector<CallSite> call_sites_;
  std::vector<Term> terms_;
  std::vector<uint64_t> count_functions_;
  std::vector<std::unique_ptr<const Callee>> callees_;
};

}  // namespace hostrpc::modules
