// What kernels call before they use the copy of a host-owned result in a way that is not proven.
#include <hostrpc/library_helpers.h>

#include "host-rt/library/helper.h"

using namespace hostrpc;

namespace {

// A loop that calls the host between its reads would otherwise compare all of a large table.
Range refresh_around(HostResults &results, uint64_t root, Range used) {
  constexpr uint64_t kWindow = 4096;
  const Range wanted{used.begin & -kWindow, (used.end + kWindow) & -kWindow};
  if (!results.refresh_shared(root, wanted)) fatal(*current_call(), HostResults::kOutgrown);
  return wanted;
}

library::ResultWindow window_of(Range copy, Range wanted) {
  const uint64_t begin = std::clamp(wanted.begin, copy.begin, copy.end);
  return {copy.begin, copy.size(), begin, std::clamp(wanted.end, begin, copy.end) - begin};
}

std::string bytes_at(Range copy, uint64_t address, uint64_t size) {
  return (size != 0 ? std::to_string(size) + " bytes at offset " : "offset ") +
         std::to_string(static_cast<int64_t>(address - copy.begin));
}

[[noreturn]] void refuse_lost_copy() {
  fatal(*current_call(),
        "the kernel uses a pointer that is outside the copy of its result, or whose copy has "
        "given way to later ones. Give the contract the full size, or raise HOSTRPC_RESULT_MIB");
}

[[noreturn]] void refuse_stub(const ResultMember &member) {
  fatal(*current_call(),
        "the kernel follows " + member.describe() + ", which points to host memory " +
            (member.extent == Extent::kNone ? "of no known size. Give the member a contract, such "
                                              "as HOSTRPC(in(count)), or read it in a host function"
                                            : "that is too large to copy, or whose count did not "
                                              "reach the host. Raise HOSTRPC_RESULT_MIB, "
                                              "or give the parameter the contract HOSTRPC(host)"));
}

[[noreturn]] void refuse_outside(const HostResults::Found &found, uint64_t address, uint64_t size) {
  const std::string used = "the kernel uses " + bytes_at(found.copy, address, size) + " of ";
  const std::string copied = std::to_string(found.copy.size());
  if (found.member == nullptr) {
    fatal(*current_call(), used + "its result, and the contract names only " + copied +
                               ". Give the contract the full size, as in HOSTRPC(host(count))");
  }
  const Extent extent = found.member->extent;
  const std::string lead =
      used + "the host memory behind " + found.member->describe() + ", and has a copy of only ";
  if (extent == Extent::kBytes)
    fatal(*current_call(), lead + "the " + copied + " bytes that its count names");
  fatal(*current_call(), lead +
                             (extent == Extent::kObject ? "one element"
                              : extent == Extent::kList ? "the list"
                                                        : "the string") +
                             ". Give the member a contract with the full size, such as "
                             "HOSTRPC(in(count)), or make it a span");
}

bool is_inside(Range copy, uint64_t address, uint64_t size) {
  return copy.reaches(address) && size <= copy.end - address;
}

}  // namespace

void __hostrpc_host_check_result(uint64_t root, uint64_t address, size_t size, bool is_late,
                                 library::CheckedResult *found) {
  const KeptErrno kept;
  HostResults &results = *Invoker::current_binding().results();
  *found = {{}, results.memory().begin, results.memory().end};
  if (root - results.memory().begin >= results.memory().size()) return;

  const Range wanted =
      is_late ? refresh_around(results, root, {address, address + size}) : Range{0, UINT64_MAX};
  const std::optional<HostResults::Found> held = results.find(root);
  if (!held) refuse_lost_copy();
  if (size != 0 && !is_inside(held->copy, address, size)) refuse_outside(*held, address, size);
  found->window = window_of(held->copy, wanted);
}

void __hostrpc_host_check_member(uint64_t root, uint64_t address, size_t size, uint32_t use,
                                 library::CheckedMember *found) {
  const KeptErrno kept;
  HostResults &results = *Invoker::current_binding().results();
  *found = {{}, results.memory().begin, results.memory().end};
  if (root - results.memory().begin >= results.memory().size()) return;

  const Range wanted = (use & library::kIsLate) != 0
                           ? refresh_around(results, root, {address, address + size})
                           : Range{0, UINT64_MAX};
  const bool follows = (use & (library::kReads | library::kWrites)) != 0;
  const std::optional<HostResults::Found> held = results.find(root);
  if (!held && follows) refuse_lost_copy();
  if (!held) return;
  const ResultMember *member = held->member;
  // A loop may step past the end of what has a count. Any other copy may be only a part.
  const bool may_lose_place = (use & library::kPassesOn) != 0 && member != nullptr &&
                              (held->is_stub || member->extent != Extent::kBytes);
  if (held->is_stub && (follows || (may_lose_place && address != root))) refuse_stub(*member);
  if ((follows || may_lose_place) && !is_inside(held->copy, address, size))
    refuse_outside(*held, address, size);
  if ((use & library::kWrites) != 0 && !held->may_be_written) {
    fatal(*current_call(), "the kernel writes to a copy of the host memory behind " +
                               (member != nullptr ? member->describe() : "its result") +
                               ", which the host would never see. Write in a host function, or use "
                               "pinned or managed memory");
  }
  found->window = {window_of(held->copy, wanted), held->original - held->copy.begin};
}

void __hostrpc_host_keep_result(uint64_t address) {
  const KeptErrno kept;
  Invoker::current_binding().results()->keep(address, about(*current_call()));
}
