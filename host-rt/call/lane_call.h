// One lane's call with pointers: gather the bytes, run the function once, return the changes.
#pragma once

#include <optional>
#include <span>

#include "host-rt/base/recycling.h"
#include "host-rt/call/copies.h"
#include "host-rt/call/invoke.h"
#include "host-rt/call/structure.h"
#include "host-rt/call/translation.h"
#include "host-rt/copy/argument_list.h"

namespace hostrpc {

class LaneCall {
 public:
  // `values` are as sent, and `share` is the lane's part of the staging area, or empty to have all
  // bytes fetched afresh. An `origin` must outlive the call.
  LaneCall(const BoundImage &bound, uint32_t call_no, std::span<const uint64_t> values,
           std::span<const uint8_t> share, const wire::Origin *origin = nullptr,
           const Sender &sender = {});

  void set_target(uint32_t index, const Target &target) { find_pointer(index)->set_target(target); }

  // The stages, in order. measure() and fill() each return what to ask the lane for, until they
  // have it all; the answers go to receive().
  std::optional<Fetch> measure();
  // A large structure is measured only in part, and counts as endless until fill() has it.
  uint64_t bytes_to_copy() const { return is_planned_ ? copies_.size() : UINT64_MAX; }
  std::optional<Fetch> fill();
  void receive(uint64_t from, std::span<const uint8_t> bytes);
  void receive_answers(uint32_t count, std::span<const uint8_t> area);
  // Runs the function, unless the bytes prove stale. The call must then be made anew.
  void run();
  const WriteLog::Missed &missed() const { return missed_; }
  bool has_run() const { return has_run_; }
  const Outcome &outcome() const { return outcome_; }
  WriteLog::Handle await_earlier_writes() { return copies_.await_earlier_writes(); }
  bool has_patches() { return copies_.has_patches(); }
  wire::Patch take_patch();

 private:
  std::optional<Fetch> settle_usage(PointerArgument &pointer);
  std::optional<Fetch> ask(PointerArgument &pointer, std::optional<Fetch> fetch);
  PointerArgument *find_pointer(uint32_t index);
  void apply_format(std::string_view format);
  void unpack_list(PointerArgument &list);
  std::optional<Fetch> follow_and_plan(uint64_t most_bytes);
  ReadTerm reader(const RecycledVector<uint64_t> *translated);
  // After the call. `argument` is null for the result.
  uint64_t evaluate(Formula formula, const CallArgument *argument,
                    const RecycledVector<uint64_t> &translated);
  void call_function(RecycledVector<uint64_t> &translated);
  std::optional<uint64_t> bytes_written(const PointerArgument &pointer,
                                        const RecycledVector<uint64_t> &translated);

  // lane_result.cpp
  using Words = RecycledVector<std::pair<uint64_t, uint64_t>>;  // Places, with what they hold.
  Words give_back_originals();
  void copy_stored_pointers(const Words &untouched, uint64_t read_from);
  bool is_hosts_own(uint64_t address, const Translation &translation) const;
  uint64_t copy_what_is_read(const RecycledVector<uint64_t> &translated,
                             const Translation &translation);
  void translate_result(const RecycledVector<uint64_t> &translated, const Translation &translation);

  const BoundImage *bound_;
  const CallSite *site_;
  uint32_t call_no_;
  const wire::Origin *origin_;
  // The arguments as the device has them. A va_list's follow the call's own.
  RecycledVector<uint64_t> arguments_;
  RecycledVector<PointerArgument> pointers_;  // The arguments', and then the members'.
  std::unique_ptr<ArgumentList> list_;
  CallArgument list_element_;
  std::unique_ptr<Structure> structure_;
  size_t num_measured_ = 0;  // Of the arguments' pointers.
  bool is_planned_ = false;
  PointerArgument *asking_ = nullptr;
  Sender sender_;
  Copies copies_;
  WriteLog::Missed missed_;
  Outcome outcome_;
  bool has_run_ = false;
};

}  // namespace hostrpc
