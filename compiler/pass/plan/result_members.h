// The pointers inside what a host function returns or fills, and which of them a kernel follows.
#pragma once

#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

// A pointer, or a struct with pointers in another. Host memory has no known bounds, so a pointer
// that no contract or view describes stands for a string if it is to characters, and else for one
// element.
struct ResultField {
  contracts::Field field;
  Extent extent = Extent::kNone;  // As in the runtime's ResultMember.
  contracts::Terms size = {};

  bool is_struct() const { return field.kind == contracts::Kind::kAggregate; }
};

struct ResultStruct {
  std::vector<ResultField> fields;
  std::optional<contracts::Mistake> mistake;  // The fields then have no contracts.
};

// One for each of the signature's structs.
std::vector<ResultStruct> describe_structs(const contracts::Signature &signature,
                                           const contracts::ContractSet &side_files);

using MemberId = std::pair<uint32_t, uint32_t>;  // A struct, and one of its ResultFields.

// What becomes of a member that points to host memory. Any that is not named stays the host's.
enum class Following : uint8_t {
  kCopied,
  kCopiedIfRoom,  // The kernel stores it where any code may find it.
  kRefused,
};

// What prepare/member_checks.cpp has found for one call, and has added the checks for.
struct FollowedMembers {
  static constexpr uint32_t kResult = UINT32_MAX;

  std::set<uint32_t> holders;  // Parameters, or kResult.
  std::map<MemberId, Following> members;

  static FollowedMembers of(const llvm::CallInst &call);
  void record(llvm::CallInst &call) const;
};

// plan_result.cpp

// Sets how the result comes back, and returns the memory for one that comes in pieces.
// `add_memory` adds an output to the call.
using AddResultMemory = llvm::function_ref<Contract &(llvm::Value *memory, uint64_t size)>;
llvm::Value *plan_result(const FoundCall &found, const HostValue &layout, Site &site,
                         CallTable &table, Diagnostics &diagnostics, AddResultMemory add_memory,
                         llvm::function_ref<contracts::Terms(contracts::Terms)> on_wire);

// Follows all else that goes into the site. `first_words` has each argument's place on the wire.
void add_result_members(const FoundCall &found, const contracts::ContractSet &side_files,
                        llvm::ArrayRef<uint32_t> first_words, Site &site, CallTable &table,
                        Diagnostics &diagnostics);

}  // namespace hostrpc::pass
