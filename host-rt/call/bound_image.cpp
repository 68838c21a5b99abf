#include "host-rt/call/bound_image.h"

#include <mutex>
#include <set>

#include "common/contracts/terms.h"
#include "host-rt/base/fatal.h"
#include "host-rt/call/formula.h"

namespace hostrpc {
namespace {

bool needs_more_than_values(const Image &image, Formula formula) {
  const std::span<const Term> terms = terms_of(image, formula);
  return std::ranges::count(terms, Term::kPointee, &Term::op) != 0 || contracts::needs_host(terms);
}

// The fast path takes inputs whose sizes follow from the arguments, and at most one output, which
// says how much is written. In place of the output it takes strings that a format describes.
bool has_plain_contract(const Image &image, const CallSite &site) {
  const CallShape &shape = site.shape;
  if (shape.result != Result::kValue || shape.num_result_holders != 0) return false;
  uint32_t pointers = 0;
  const Contract *output = nullptr;
  for (const CallArgument &argument : std::span(site.arguments, shape.num_arguments)) {
    if (argument.passing == Passing::kCode) return false;
    pointers += argument.passing != Passing::kValue ? 1 : 0;
    if (argument.passing != Passing::kLocated) continue;
    const Contract &contract = argument.contract;
    const bool is_sized = contract.extent == Extent::kBytes && contract.size.count != 0;
    if (contract.layout.count != 0 || contract.slack > kPageBytes ||
        contract.lending == Lending::kClosed || needs_more_than_values(image, contract.size) ||
        needs_more_than_values(image, contract.written))
      return false;
    if (contract.access == Access::kRead && !contract.checks_access &&
        (is_sized || may_be_narrow_text(contract)))
      continue;
    if (contract.access != Access::kWrite || !is_sized || contract.written.count == 0 ||
        output != nullptr)
      return false;
    output = &contract;
  }
  if (shape.format != Format::kNone) return shape.prints_to_buffer && output == nullptr;
  return output == nullptr || !output->holds_pointers ||
         (pointers == 1 && !output->has_pointer_type);
}

bool may_hold_unfollowed_pointer(const CallSite &site) {
  return site.shape.num_members != 0 ||
         std::ranges::any_of(std::span(site.arguments, site.shape.num_arguments),
                             [](const auto &argument) { return argument.contract.holds_pointers; });
}

const char *for_ever(std::string text) {
  static std::mutex mutex;
  static auto &texts = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return texts.insert(std::move(text)).first->c_str();
}

std::vector<const char *> describe_borrowers(const CallSite &site) {
  std::vector<const char *> borrowers;
  const uint32_t own = site.shape.num_arguments;
  for (uint32_t i = 0; i < own + site.shape.num_members; ++i) {
    const CallArgument &argument = i < own ? site.arguments[i] : site.members[i - own].pointer;
    if (argument.contract.lending == Lending::kTrusted) continue;
    borrowers.resize(own + site.shape.num_members);
    borrowers[i] = for_ever(about(site) + about(argument));
  }
  return borrowers;
}

const char *address_of_constant(const Image &image, const CallArgument &argument) {
  return image.constants[argument.constant].bytes + argument.offset;
}

// A format stands before the strings that it prints.
const char *first_constant(const Image &image, const CallSite &site) {
  const std::span all(site.arguments, site.shape.num_arguments);
  const auto first = std::ranges::find(all, Passing::kConstant, &CallArgument::passing);
  return first != all.end() ? address_of_constant(image, *first) : nullptr;
}

}  // namespace

BoundSite::BoundSite(const Image &image, const CallSite &site)
    : path(site.shape.direct                 ? Path::kValues
           : has_plain_contract(image, site) ? Path::kBuffers
                                             : Path::kGeneral),
      may_need_watch(site.shape.may_hide_bad_address && may_hold_unfollowed_pointer(site)),
      borrowers(describe_borrowers(site)),
      formats(first_constant(image, site)),
      num_pointers(site.shape.num_arguments -
                   std::ranges::count(std::span(site.arguments, site.shape.num_arguments),
                                      Passing::kValue, &CallArgument::passing)) {
  const CallShape &shape = site.shape;
  const std::span all(site.arguments, shape.num_arguments);
  const bool has_constants =
      std::ranges::count(all, Passing::kConstant, &CallArgument::passing) != 0;
  if (path == Path::kGeneral || (path == Path::kValues && !has_constants)) return;
  arguments.resize(all.size());
  for (uint32_t i = 0; i < all.size(); ++i) {
    if (all[i].passing == Passing::kConstant) {
      arguments[i] = reinterpret_cast<uint64_t>(address_of_constant(image, all[i]));
      continue;
    }
    sent.push_back({i, shape.num_omitted != 0 ? static_cast<uint32_t>(sent.size()) : i});
    const uint32_t location = all.size() + locations.size() * wire::Location::kValues;
    if (all[i].passing == Passing::kLocated) locations.push_back({i, location});
  }
  const auto output = std::ranges::find(
      locations, Access::kWrite, [&](Place place) { return all[place.argument].contract.access; });
  if (output != locations.end()) std::rotate(output, output + 1, locations.end());
}

BoundImage::BoundImage(const Image &image, std::vector<wire::GlobalObject> globals,
                       bool reads_host_memory, std::shared_ptr<HostResults> results, int device)
    : image_(image),
      device_(device),
      reads_host_memory_(reads_host_memory),
      globals_(std::move(globals)),
      results_(std::move(results)) {
  std::ranges::sort(globals_, {},
                    [](const auto &global) { return std::pair(global.base, global.size); });
  const auto is_token = [](const auto &global) {
    return global.kind == wire::GlobalObject::kToken;
  };
  std::ranges::copy_if(globals_, std::back_inserter(tokens_), is_token);
  std::erase_if(globals_, is_token);
  for (const CallSite &site : std::span(image.sites, image.num_sites)) add_site(site);
}

uint64_t BoundImage::function_for(uint64_t address) const {
  const auto token = std::ranges::lower_bound(tokens_, address, {}, &wire::GlobalObject::base);
  return token != tokens_.end() && token->base == address ? image_.functions[token->constant] : 0;
}

void BoundImage::add_site(const CallSite &site) {
  sites_.emplace_back(image_, site).observer = Reports::instance().observe(site, device_);
}

}  // namespace hostrpc
