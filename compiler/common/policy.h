// Which functions may be forwarded. The front end and the pass give the same answers.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include <optional>
#include <string>

namespace hostrpc {

// Unrestricted until the first add().
class ForwardList {
 public:
  void add(llvm::StringRef comma_separated) {
    if (!names_) names_.emplace();
    for (const llvm::StringRef name : llvm::split(comma_separated, ','))
      names_->insert(name.trim());
  }

  bool is_restricted() const { return names_.has_value(); }
  bool names(llvm::StringRef function) const { return names_ && names_->contains(function); }
  bool allows(llvm::StringRef function) const { return !names_ || names(function); }

 private:
  std::optional<llvm::StringSet<>> names_;
};

// `name` is that of a function with C linkage.
inline bool has_gpu_api_name(llvm::StringRef name) {
  for (const llvm::StringRef prefix : {"cuda", "cu", "hip"}) {
    if (name.size() > prefix.size() && name.starts_with(prefix) &&
        llvm::isUpper(name[prefix.size()])) {
      return true;
    }
  }
  return false;
}

inline std::string cannot_forward(llvm::StringRef function, llvm::StringRef reason) {
  return ("cannot call host function '" + function + "' from device code: " + reason).str();
}

inline std::string cannot_outline(llvm::StringRef statement, llvm::StringRef reason) {
  return ("cannot run '" + statement + "' on the host: " + reason).str();
}

inline std::string uses_device_variable(const std::string &name) {
  return "it uses device variable '" + name +
         "', which host code cannot; mark the function __device__, or pass the variable to it";
}

constexpr llvm::StringLiteral kGpuApiReason =
    "a CUDA or HIP call can wait for the kernel that makes it; call it from host code";
constexpr llvm::StringLiteral kDeviceCallbackReason =
    "is a device function, which the host cannot run; pass a host function, or a number that "
    "selects one";
constexpr llvm::StringLiteral kUnlistedReason =
    "it is not in --hostrpc-forward-only; list it, or mark it __device__";

}  // namespace hostrpc
