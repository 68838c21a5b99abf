// A function's source types as an object file stores them: the value of records::kSignature.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>

#include "common/contracts/signature.h"

namespace llvm {
class CallBase;
}

namespace hostrpc::records {

std::string encode(const contracts::Signature &signature);
std::optional<contracts::Signature> decode(llvm::StringRef record);

// Whether clang would emit `call` for a function with this signature.
bool describes(const contracts::Signature &signature, const llvm::CallBase &call);

}  // namespace hostrpc::records
