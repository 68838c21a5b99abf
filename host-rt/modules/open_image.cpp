#include "host-rt/modules/open_image.h"

#include <hostrpc/abi.h>

#include <cstring>
#include <utility>

#include "common/format/format.h"
#include "host-rt/base/fatal.h"
#include "host-rt/call/invoke.h"
#include "host-rt/call/received_call.h"
#include "host-rt/modules/host_symbols.h"

namespace hostrpc::modules {
namespace {

constexpr size_t kMostSites = size_t{1} << 16;
constexpr size_t kMostTerms = 16 * kMostSites;

// The call that describes a site has to be described here.
SiteDescription describing_site() {
  constexpr wire::Operand kBytes{wire::TypeKind::kVoid, 0, true, true, wire::Given::kIn, 1};
  constexpr wire::Operand kWord{wire::TypeKind::kUnsigned, 8, false, false, wire::Given::kValue, 1};
  return {
      kWord, {kBytes, kBytes, kBytes, kWord, kWord, kWord}, wire::kSiteFields, wire::kIsStandard};
}

std::string_view bytes_of_field(const uint64_t *fields, wire::SiteField field) {
  return {reinterpret_cast<const char *>(fields[field]), fields[wire::kSiteFields + field]};
}

std::string text_of_field(const uint64_t *fields, wire::SiteField field) {
  const std::string_view bytes = bytes_of_field(fields, field);
  return std::string(bytes.substr(0, bytes.find('\0')));
}

SiteDescription description_in(const uint64_t *fields) {
  const std::span operands(reinterpret_cast<const uint64_t *>(fields[wire::kSiteOperands]),
                           bytes_of_field(fields, wire::kSiteOperands).size() / sizeof(uint64_t));
  return SiteDescription::unpack(operands, static_cast<uint32_t>(fields[wire::kSiteFlags]));
}

}  // namespace

OpenImage::OpenImage(std::shared_ptr<HostResults> results, int device, uint32_t warp_lanes,
                     uint32_t ring_shift)
    : Image{},
      BoundImage(*this, {}, false, std::move(results), device),
      warp_lanes_(warp_lanes),
      ring_shift_(ring_shift) {
  call_sites_.reserve(kMostSites);
  terms_.reserve(kMostTerms);
  count_functions_.reserve(kMostSites);
  callees_.reserve(kMostSites);
  sites_.reserve(kMostSites);
  version = kImageVersion;
  sites = call_sites_.data();
  terms = terms_.data();
  functions = count_functions_.data();  // No kernel needs them, so num_functions stays 0.
  invoke = serve;
  needs = kOpen | kStreams;
  add({"a function that is not known yet", "libhostrpc"}, plan_site(describing_site(), nullptr, 0));
}

void OpenImage::serve(int32_t call_no, void *desc) {
  // The image is const only to those that read its tables.
  auto &image = const_cast<OpenImage &>(static_cast<const OpenImage &>(Invoker::current_binding()));
  auto &[arguments, result] = *static_cast<Invocation *>(desc);
  const Callee &callee = *image.callees_.data()[call_no];
  if (callee.format_without_errno) {
    const auto *format = reinterpret_cast<const char *>(arguments[*callee.format_without_errno]);
    // A format that the site has kept has no %m, and need not be parsed again.
    if (format != nullptr && std::strchr(format, 'm') != nullptr &&
        image.site(call_no).formats.find(format) == nullptr && prints_errno(format)) {
      fatal(image.sites[call_no],
            "its format has %m, and the call has no errno. Print strerror of the errno that an "
            "earlier call gave, or call it by name with hostrpc::with_errno");
    }
  }
  if (callee.wrapper != nullptr) {
    result = callee.wrapper(arguments);
  } else if (callee.foreign) {
    result = (*callee.foreign)(arguments);
  } else if (callee.print) {
    (*callee.print)(arguments, callee.location.c_str());
  } else {
    result = image.number_site(arguments);
  }
}

uint32_t OpenImage::number_site(const uint64_t *fields) {
  Callee callee{
      text_of_field(fields, wire::kSiteName),
      text_of_field(fields, wire::kSiteFile) + ":" + std::to_string(fields[wire::kSiteLine])};
  std::string key = callee.function + '\0' + callee.location + '\0';
  key.append(reinterpret_cast<const char *>(fields + wire::kSiteWrapper), 2 * sizeof *fields);
  key += bytes_of_field(fields, wire::kSiteOperands);

  const std::lock_guard lock(mutex_);
  if (const auto known = numbers_.find(key); known != numbers_.end()) return known->second;
  try {
    SitePlan plan = prepare(callee, description_in(fields), fields[wire::kSiteWrapper]);
    return numbers_[key] = add(std::move(callee), std::move(plan));
  } catch (const Error &problem) {
    fatal({callee.function.c_str(), callee.location.c_str(), nullptr, {}}, problem.what());
  }
}

SitePlan OpenImage::prepare(Callee &callee, const SiteDescription &site,
                            uint64_t wrapper_number) const {
  std::optional<NamedFunction> function;
  if (site.has(wire::kHasWrapper)) {
    const std::optional<NamedWrapper> wrapper = HostSymbols::instance().wrapper(wrapper_number);
    callee.function = wrapper ? wrapper->name : "hostrpc::call";
    if (!wrapper) {
      throw Error(
          "it has no host wrapper. Its file must be linked into the program, hostrpc::init() must "
          "follow the start of main, and its template arguments must not be local to device code");
    }
    callee.wrapper = wrapper->call;
  } else if (site.has(wire::kIsPrint)) {
    callee.print = std::make_unique<PrintSite>(
        site, std::exchange(callee.function, formatting::kFunctionName));
  } else if (!site.has(wire::kIsStandard)) {
    function = NamedFunctions::instance().use(callee.function);
  } else if (const NamedFunction *standard = NamedFunctions::instance().standard(callee.function)) {
    function = *standard;
  }
  if (!function && callee.wrapper == nullptr && !callee.print) {
    throw Error(
        "no function has this name. Give it to hostrpc_register_function, or its library to "
        "hostrpc_register_library, before the launch");
  }

  SitePlan plan = plan_site(site, function ? &*function : nullptr, terms_.size());
  if (call_sites_.size() == kMostSites || terms_.size() + plan.terms.size() > kMostTerms ||
      count_functions_.size() + plan.count_functions.size() > kMostSites)
    throw Error("this context has too many call sites");
  const uint32_t lane_words = wire::words_for(ReceivedCall::values_per_lane(plan.shape));
  if (wire::Layout{warp_lanes_, lane_words + wire::Origin::kWords}.length() > 1U << ring_shift_)
    throw Error("HOSTRPC_RING_SLOTS leaves no room for its arguments");
  if (function) {
    callee.foreign = std::make_unique<ForeignCall>(
        reinterpret_cast<hostrpc_function>(
            __hostrpc_substitute_for(reinterpret_cast<void *>(function->address))),
        site.result, site.arguments,
        site.has(wire::kIsVariadic) ? std::optional(site.num_parameters) : std::nullopt);
  }
  return plan;
}

uint32_t OpenImage::add(Callee callee, SitePlan plan) {
  const uint32_t call_no = call_sites_.size();
  callee.arguments = std::move(plan.arguments);
  callee.members = std::move(plan.members);
  callee.format_without_errno = plan.format_without_errno;
  const Callee &kept = *callees_.emplace_back(std::make_unique<Callee>(std::move(callee)));
  for (auto called = plan.count_functions.begin(); Term &term : plan.terms) {
    if (term.op != Term::kCall) continue;
    term.operand = count_functions_.size();
    count_functions_.push_back(*called++);
  }
  terms_.insert(terms_.end(), plan.terms.begin(), plan.terms.end());
  call_sites_.push_back({kept.function.c_str(), kept.location.c_str(), kept.arguments.data(),
                         plan.shape, kept.members.data()});
  add_site(call_sites_.back());
  if (call_no == wire::kDescribeSite) sites_.back().observer.reset();  // Not the program's call.
  __atomic_store_n(&num_sites, call_no + 1, __ATOMIC_RELEASE);
  return call_no;
}

}  // namespace hostrpc::modules
