// The memory that one call of a host function can reach, as a few abstract objects, and what each
// may hold. The order of instructions does not count, nor do offsets but those of an argument's own
// members, so every answer is "on some path".
#pragma once

#include <llvm/ADT/SparseBitVector.h>

#include <map>

#include "compiler/summary/summary.h"

namespace hostrpc::summary {

// The objects that a pointer, or an integer made of one, may point into.
using Objects = llvm::SparseBitVector<>;

class MemoryModel {
 public:
  enum class Kind : uint8_t {
    kAnything,  // What a pointer from before the call may point to.
    kLibrary,   // The C library's own.
    kParameter,
    kInner,     // What the pointers inside an argument point to.
    kOwn,       // A local variable, or a block that the call allocates.
    kVariable,  // A global variable to which nothing has a pointer.
    kConstant,
    kShadow,
  };

  struct Object {
    Kind kind;
    // The runtime translates an argument's address that is stored here.
    bool is_translated = false;
    std::string text = {};  // A constant's, or a shadow's symbol.
    Objects contents = {};
    Objects at_start = {};  // The kInner to which its pointers led when the call began.
    contracts::PointerEffects effects = {};
  };

  using Flag = bool contracts::PointerEffects::*;

  // The parameters are the objects from 0. That of a struct by value is the function's own copy.
  explicit MemoryModel(const contracts::Signature &signature);

  Objects add(Object object);
  const Object &object(unsigned number) const { return objects_[number]; }
  const Objects &anything() const { return anything_; }
  // Like anything(), for an address that the function may have put together from numbers.
  const Objects &assembled() const { return assembled_; }
  const Objects &library() const { return library_; }
  const Objects &parameters() const { return parameters_; }  // Those that are pointers.
  const Objects &inner() const { return inner_; }
  const Objects &lent() const { return lent_; }  // Both.
  bool has_members(const Objects &address) const;
  // The pointer that a parameter holds at `offset`, or anywhere. An integer there is assembled().
  Objects member(unsigned parameter, std::optional<int64_t> offset);

  // The function's actions.
  void access(const Objects &address, Flag how, uint64_t alignment);
  void align(const Objects &address, uint64_t alignment);
  void store(const Objects &address, const Objects &value);
  void store_number(const Objects &address);
  void flag(const Objects &pointer, Flag flag);
  void meet(const Objects &left, const Objects &right);
  void keep(const Objects &pointer);
  void give_to_unseen_code(const Objects &pointer);
  void run_unseen_code();
  void hand_back(const Objects &pointer);

  // What a load of an address's size may yield. `offset` is from the start of a parameter.
  Objects load(const Objects &address, std::optional<int64_t> offset = std::nullopt);
  // The same, without the pointers that the arguments came with.
  Objects load_number(const Objects &address) const;
  // What the function's own objects and its variables hold.
  Objects load_private(const Objects &address) const;
  Objects reachable_from(Objects pointer) const;

  // Applies what has escaped so far. Returns whether anything has grown since the last time.
  bool settle();
  // Adds to a set that is not the model's, and counts that as growth.
  void merge(Objects &set, const Objects &more) { has_grown_ |= set |= more; }

  Summary &summary() { return summary_; }
  // Completes the summary with the parameters' effects and footprints.
  Summary conclude();

 private:
  // One of a parameter's pointers, and all that are reached through that one.
  struct Member {
    unsigned pointer;
    unsigned beyond;
  };

  struct Members {
    Member any;  // Taken from a place that is not known.
    std::map<uint64_t, Member> fixed = {};
    Objects in_memory = {};  // Those that may be loaded from the host's memory.
  };

  Member add_member(Members &members, bool is_in_memory);

  const contracts::Signature &signature_;
  std::vector<Members> members_;  // For each parameter.
  std::vector<Object> objects_;
  Objects parameters_;
  Objects inner_;
  Objects lent_;
  Objects several_;  // The inner objects that stand for more than one pointer.
  Objects anything_;
  Objects assembled_;
  Objects library_;
  Objects shadows_;
  // What the call stores in memory that was there before. Any two pointers to that may be equal.
  Objects outside_;
  Objects lasting_;  // The objects whose addresses are there after the call.
  Objects given_away_;
  bool runs_unseen_code_ = false;
  bool has_grown_ = false;
  Summary summary_;
};

}  // namespace hostrpc::summary
