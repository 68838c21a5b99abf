#include "host-rt/copy/unfollowed_pointers.h"

#include <utility>

#include "host-rt/memory/allocation_table.h"

namespace hostrpc {
namespace {

// Each probe costs system calls, so there are few.
class DeviceAddressSearch {
 public:
  bool is_found() const { return is_found_; }

  // Returns true if a probe has shown the word to be a mere number.
  bool consider(uint64_t word) {
    const bool may_be_address = word >> 32 != 0 && word >> 47 == 0;
    if (!may_be_address || is_over() || ClosedPages::holds(word) ||
        std::exchange(probed_page_, word / kPageBytes) == word / kPageBytes)
      return false;
    --probes_left_;
    if (!is_reserved(word)) return true;
    is_found_ = !host_can_read(word);
    return false;
  }

  // A whole object whose type shows no pointer is taken for an array of numbers once it has a few.
  void search(Range bytes, const Contract &contract) {
    constexpr unsigned kFewNumbers = 4;
    const bool may_be_numbers = contract.extent == Extent::kObject && !contract.has_pointer_type;
    unsigned numbers = 0;
    for_each_word({bytes.begin, std::min(bytes.end, bytes.begin + kPageBytes)},
                  [&](uint64_t place) {
                    if (may_be_numbers && numbers == kFewNumbers) return;
                    if (consider(*reinterpret_cast<const uint64_t *>(place))) ++numbers;
                  });
  }

 private:
  bool is_over() const { return is_found_ || probes_left_ == 0; }

  unsigned probes_left_ = 32;
  uint64_t probed_page_ = 0;
  bool is_found_ = false;
};

}  // namespace

bool has_unfollowed_pointer(const Serving &call) {
  DeviceAddressSearch search;
  for (const LeftPointer &left : call.left) search.consider(left.object.begin);
  for (uint32_t i = 0; i < call.site.shape.num_arguments; ++i) {
    const CallArgument &argument = call.site.arguments[i];
    const uint64_t word = call.invocation.arguments[i];
    if (argument.passing == Passing::kValue && argument.contract.holds_pointers)
      search.consider(word);
    if (!argument.contract.has_pointer_type) continue;
    const std::optional<Range> in_place = AllocationTable::instance().find(word);
    if (in_place && is_host_memory(word)) search.search({word, in_place->end}, argument.contract);
  }
  for (const CopiedArgument &copy : call.copied) {
    if (!copy.is_output && copy.argument->contract.holds_pointers)
      search.search(copy.view.host, copy.argument->contract);
  }
  return search.is_found();
}

}  // namespace hostrpc
