// The memory that one call of a host function can reach, as a few abstract objects, and what each
// may hold. Neither offsets nor the order of instructions count, so every answer is "on some path".
#pragma once

#include <llvm/ADT/SparseBitVector.h>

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
  };

  using Flag = bool contracts::PointerEffects::*;

  // The parameters are the objects from 0.
  explicit MemoryModel(const contracts::Signature &signature);

  Objects add(Object object);
  const Object &object(unsigned number) const { return objects_[number]; }
  const Objects &anything() const { return anything_; }
  // Like anything(), for an address that the function may have put together from numbers.
  const Objects &assembled() const { return assembled_; }
  const Objects &library() const { return library_; }
  const Objects &parameters() const { return parameters_; }

  // The function's actions.
  void access(const Objects &address, Flag how, uint64_t alignment);
  void align(const Objects &address, uint64_t alignment);
  void store(const Objects &address, const Objects &value);
  void store_number(const Objects &address);
  void flag(const Objects &pointer, Flag flag);
  void keep(const Objects &pointer);
  void give_to_unseen_code(const Objects &pointer);
  void run_unseen_code();
  void hand_back(const Objects &pointer);

  // What a load of an address's size may yield.
  Objects load(const Objects &address) const;
  // What the function's own objects and its variables hold.
  Objects load_private(const Objects &address) const;
  Objects reachable_from(Objects pointer) const;

  // Applies what has escaped so far. Returns whether anything has grown since the last time.
  bool settle();
  // Adds to a set that is not the model's, and counts that as growth.
  void merge(Objects &set, const Objects &more) { has_grown_ |= set |= more; }

  Summary &summary() { return summary_; }

 private:
  std::vector<Object> objects_;
  Objects parameters_;
  Objects anything_;
  Objects assembled_;
  Objects library_;
  Objects shadows_;
  // What the memory holds that was there before the call. Any two pointers to that may be equal.
  Objects outside_;
  Objects lasting_;  // The objects whose addresses are there after the call.
  Objects given_away_;
  bool runs_unseen_code_ = false;
  bool has_grown_ = false;
  Summary summary_;
};

}  // namespace hostrpc::summary
