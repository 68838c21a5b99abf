// What a call does whose code is not at hand, from a contract or from the language's standard.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "common/contracts/contract_set.h"

namespace hostrpc::summary {

// What the callee does with an argument.
enum class Role : uint8_t {
  kAnything,
  kValue,  // It is not followed.
  kStream,
  kRead,
  kWritten,  // And perhaps read.
  // The same two, by a callee that neither follows nor copies the pointers among the bytes.
  kBytesRead,
  kBytesWritten,
  kEnd,   // It receives a pointer into the first argument.
  kNode,  // Of a standard container, whose links it follows and changes.
  kKept,
  kFreed,
  kFormatted,  // As the format says.
  kList,       // A va_list of those.
};

struct KnownCall {
  // What the result may point to.
  enum class Yields : uint8_t {
    kAnything,
    kFirstArgument,
    kAnyArgument,
    kArgumentOrAnything,
    kNewBlock,
    kLibraryState
  };

  std::vector<Role> roles;                  // For each operand.
  const contracts::Entry *entry = nullptr;  // The contract that gave the roles, if any.
  Yields yields = Yields::kAnything;
  Format format = Format::kNone;
  unsigned format_operand = 0;
  bool copies = false;  // From the second argument to the first, or to a new block from the first.
  // Beyond its arguments, the callee may do anything. Otherwise it uses only the C library's state.
  bool is_unseen = true;
  bool only_reads = false;  // Its nodes.
  bool reads_errno = false;
  bool writes_errno = true;
  uint32_t alignment = 1;  // That its pointers may need.
};

KnownCall describe_call(const llvm::CallBase &call, const contracts::ContractSet &side_files);

// Whether describe_call is to be preferred to the function's code.
bool is_known_without_code(llvm::StringRef symbol);

// Whether the variable is the C library's own.
bool is_library_state(llvm::StringRef symbol);

}  // namespace hostrpc::summary
