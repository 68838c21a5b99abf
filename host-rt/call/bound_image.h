// An image as one context has loaded it, with all that can be settled once for each call site.
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/wire.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "host-rt/memory/host_results.h"
#include "host-rt/print/parsed_format.h"
#include "host-rt/reports/observer.h"

namespace hostrpc {

inline bool is_narrow_text(const Contract &contract) {
  return contract.extent == Extent::kText || contract.extent == Extent::kNumber;
}

// The fast path takes what a format describes only if the format says that it is a string.
inline bool may_be_narrow_text(const Contract &contract) {
  return is_narrow_text(contract) || contract.extent == Extent::kFormatted;
}

// Whether an output is checked for bytes that the function has not written.
inline bool may_leave_gaps(const Contract &contract) {
  return contract.lending != Lending::kTrusted && contract.slack == 0;
}

struct BoundSite {
  enum class Path : uint8_t {
    kValues,   // Always fast: no pointer needs a copy.
    kBuffers,  // Fast for a message that has brought all its bytes.
    kGeneral,  // Always a Conversation.
  };
  // An argument's index, and that of a word among a lane's values.
  struct Place {
    uint32_t argument;
    uint32_t value;
  };

  BoundSite(const Image &image, const CallSite &site);

  Path path;
  bool may_need_watch;  // A SystemCallWatch.
  std::optional<SiteObserver> observer;
  // Empty, or for each argument and then each member that the function may keep: the start of a
  // message about that. The text outlives the image, as the pointer may.
  std::vector<const char *> borrowers;
  print::SiteFormats formats;
  uint32_t num_pointers;  // Among its arguments, not counting those that are passed as they are.
  // The rest is for the fast path. The first two are empty if a lane's values are its arguments.
  std::vector<uint64_t> arguments;  // With the constants in place.
  std::vector<Place> sent;          // The other arguments.
  std::vector<Place> locations;     // Each pointer's wire::Location, the output's last.
};

class BoundImage {
 public:
  BoundImage(const Image &image, std::vector<wire::GlobalObject> globals, bool reads_host_memory,
             std::shared_ptr<HostResults> results = nullptr, int device = 0);

  const Image &image() const { return image_; }
  // Not operator[], which may check the size while another thread adds a site.
  const BoundSite &site(uint32_t call_no) const { return *(sites_.data() + call_no); }
  int device() const { return device_; }
  bool device_reads_host_memory() const { return reads_host_memory_; }
  // Returns null unless this image or an earlier one of the context has host-owned results.
  HostResults *results() const { return results_.get(); }

  void count_bytes(uint32_t call_no, uint64_t to_host, uint64_t to_device) const {
    if (const auto &observer = site(call_no).observer) [[unlikely]]
      observer->count_bytes(to_host, to_device);
  }
  // The words that name a lane's block and thread, after its others in a message.
  uint32_t origin_words() const { return origin_words_; }

  // Returns the variable or literal that `address` is in, or just past.
  const wire::GlobalObject *find_global(uint64_t address) const {
    auto after = std::partition_point(globals_.begin(), globals_.end(),
                                      [&](const auto &global) { return global.base <= address; });
    if (after == globals_.begin()) return nullptr;
    --after;
    return address - after->base <= after->size ? &*after : nullptr;
  }

  // Returns 0 unless the address is a token.
  uint64_t function_for(uint64_t address) const;

  // An exception fails the context for good, so one message is enough.
  std::once_flag &exception_reported() const { return *exception_reported_; }

 protected:
  void add_site(const CallSite &site);

  std::vector<BoundSite> sites_;

 private:
  const Image &image_;
  uint32_t origin_words_ = Reports::instance().origin_words();
  int device_;
  bool reads_host_memory_;
  std::vector<wire::GlobalObject> globals_;
  std::vector<wire::GlobalObject> tokens_;
  std::shared_ptr<HostResults> results_;
  std::unique_ptr<std::once_flag> exception_reported_ = std::make_unique<std::once_flag>();
};

}  // namespace hostrpc
