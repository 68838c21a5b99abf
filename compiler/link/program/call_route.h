// Decides how a call of the host is made. Where a contract names all the bytes that it needs, it is
// an ordinary host call, whose copies leave the program's pages on the device. Any other is made in
// place, on the program's own memory.
#pragma once

#include "compiler/link/program/host_side.h"
#include "compiler/pass/plan/callee.h"
#include "compiler/pass/plan/plan.h"

namespace hostrpc::program {

class CallRoute {
 public:
  CallRoute(llvm::CallInst &call, pass::Callees &callees, bool handles_signals);

  const pass::Callee &callee() const { return callee_; }
  std::string name() const;
  // The program is not to blame for what the runtime calls.
  bool is_exempt() const { return is_ours_ || !call_.getDebugLoc(); }
  bool stays_on_device() const { return callee_.runs_on_device; }
  bool is_of_other_library() const { return !is_ours_ && !is_c_library_; }

  bool can_be_copied() const;
  bool copies_argument(unsigned i) const;

  // The next four concern a call in place.
  bool shares_heap() const { return is_ours_ || !is_known() || needs_programs_heap(); }
  // A refusal says nothing of what the function does, as fts_read shows.
  bool may_call_back() const {
    return !is_known() || takes_code() || callee_.use.refusal || runs_handlers_;
  }
  bool uses_results() const;
  // `is_followed` says whether the program is seen to follow some result of the function.
  std::optional<ResultCopy> result_copy(bool is_followed) const;

  // The streams that the call may use.
  struct Streams {
    bool are_all = false;
    const char *variable = nullptr;  // The name of one that holds a standard stream.
    llvm::SmallVector<llvm::Value *> arguments = {};
  };
  Streams streams() const;

 private:
  void add_records();
  // A refusal for kernels says nothing of what the function does, and a contract nothing of where
  // inner pointers lead.
  bool is_known() const {
    return is_ours_ ||
           (callee_.has_library_contract && !callee_.use.refusal && !callee_.use.follows_pointers);
  }
  bool has_contract() const { return callee_.has_library_contract || callee_.has_users_contract; }
  bool needs_programs_heap() const;
  bool has_host_result() const;
  bool uses_environment() const;
  bool takes_code() const;
  bool is_handle(unsigned i) const;
  bool may_be_stream(unsigned i) const;
  bool uses_unnamed_streams(llvm::StringRef name) const;

  llvm::CallInst &call_;
  llvm::Function *function_;  // Null for a call through a pointer.
  llvm::StringRef symbol_;
  bool is_ours_ = false;
  bool is_c_library_ = false;
  bool runs_handlers_ = false;  // Of signals.
  contracts::Type declared_result_;
  pass::Callee callee_;
  std::optional<pass::PointerUsages> usages_;  // If the types allow an ordinary call.
};

}  // namespace hostrpc::program
