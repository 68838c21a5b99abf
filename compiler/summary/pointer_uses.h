// The accesses through one pointer of a marked function, and the members that it leads to.
#pragma once

#include <map>

#include "compiler/summary/marked_copy.h"

namespace hostrpc::summary {

struct PointerUses {
  explicit PointerUses(llvm::Value &root);

  llvm::SmallPtrSet<llvm::Value *, 16> derived;  // The root too.
  std::vector<Marker> markers;
  std::vector<llvm::LoadInst *> loads;
  // Whether the markers show all that is done with the pointer, other than comparing it.
  bool are_complete = true;
};

// The members of a struct whose every load yields the value that the call began with.
struct SteadyMembers {
  std::vector<std::pair<uint64_t, llvm::LoadInst *>> loads;  // One for each, with its offset.
  // That is so only if these writes, through other arguments or members, miss the struct.
  std::vector<Marker> doubtful_writes;
};

// `holder` points to `size` bytes. Each steady member's loads are replaced by one, at the start.
// A pointer is steady only if the function can get it in no other way.
SteadyMembers hoist_steady_members(llvm::Argument &holder, uint64_t size);

// Whether no argument can point into the object, or no code can write it.
bool is_private(const llvm::Value &object);

}  // namespace hostrpc::summary
