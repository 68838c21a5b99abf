// Where the pointers inside a call's results go in the device program: through variables, structs,
// calls and other memory. It errs towards finding more, as each use is checked at run time.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "compiler/pass/plan/result_members.h"

namespace hostrpc::pass {

// A distance in bytes: `offset`, plus any multiple of `stride`.
struct Position {
  int64_t offset = 0;
  uint64_t stride = 0;

  bool operator==(const Position &) const = default;
};

// Where a pointer has come from.
struct Source {
  static constexpr uint32_t kHolder = UINT32_MAX;

  // The member that it was read from, or for what holds the first of those, {kHolder, that holder}.
  MemberId member;
  uint32_t holder;
  // It is a result or a `host` parameter. Any other parameter is likely to hold device pointers.
  bool is_declared;
  bool is_stored = false;  // It has been in memory that any code may read.

  bool is_member() const { return member.first != kHolder; }
  auto operator<=>(const Source &) const = default;
};

// What is known of a value. The first position is the distance from the source's pointer back to
// where it pointed at first. If there are more, the value only leads to that pointer: it is a
// pointer to memory, or an aggregate, that has the previous one at this position.
struct Fact {
  Source source;
  llvm::SmallVector<Position, 2> path;
};

class MemberFlow {
 public:
  MemberFlow(const Callee &callee, llvm::ArrayRef<ResultStruct> structs, Callees &callees)
      : callee_(&callee), structs_(structs), callees_(callees) {}
  // For addresses in the host's memory, whose types are not known. Any pointer there is another.
  explicit MemberFlow(Callees &callees) : callees_(callees) {}

  // `value` is the holder, or else a pointer to it.
  void add_result(llvm::Value &value, const Source &source);
  void add_memory(llvm::Value &pointer, const Source &source);
  void add_host_address(llvm::Value &pointer);
  void add_host_addresses_in_value(llvm::Value &aggregate);
  void add_host_addresses_in_memory(llvm::Value &pointer);
  void run();

  // Calls `visit` for each value that is a source's pointer, or is derived from one.
  void for_each_pointer(
      llvm::function_ref<void(llvm::Value &, const Source &, Position)> visit) const;
  bool stays_in(const llvm::Function &function) const;

 private:
  using Key = std::pair<Source, size_t>;
  using Facts = llvm::MapVector<llvm::Value *, std::map<Key, llvm::SmallVector<Position, 2>>>;

  static bool join(Facts &facts, llvm::Value &value, Fact &fact);
  void add(llvm::Value &value, Fact fact);
  void hold(llvm::Value &pointer, Fact fact);
  void spread_back(llvm::Value &pointer, const Fact &fact);
  void store_anywhere(llvm::Module &program, const Fact &fact);
  void spread(llvm::Use &use, const Fact &fact);
  void spread_in_call(llvm::CallInst &call, llvm::Use &use, const Fact &fact);
  void read(llvm::Value &into, const Fact &fact);
  void write(llvm::Value &pointer, llvm::Value &value, const Fact &fact);
  llvm::SmallVector<Fact> contents(const Fact &fact, std::optional<uint64_t> size) const;
  void add_members(uint32_t type, Position at, Source source, llvm::SmallVector<Fact> &found) const;

  const Callee *callee_ = nullptr;
  llvm::ArrayRef<ResultStruct> structs_;
  Callees &callees_;
  Facts facts_;
  Facts held_;  // These go to all that a pointer may have come from, and so to its aliases.
  llvm::SmallVector<std::pair<llvm::Value *, Fact>> pending_;
  llvm::SmallVector<std::pair<llvm::Value *, Fact>> pending_back_;
  Facts anywhere_;  // What unknown pointers lead to, under any one key.
};

}  // namespace hostrpc::pass
