// What OpenMP's own symbols look like.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/Module.h>

namespace hostrpc::openmp {

// Starts a parallel region on a GPU.
constexpr llvm::StringLiteral kGpuFork = "__kmpc_parallel_60";

inline bool is_device_program(const llvm::Module &module) {
  return module.getModuleFlag("openmp-device") != nullptr;
}

// The function that libomptarget launches. On x86-64 it has no calling convention of its own.
inline bool is_target_region(const llvm::Function &function) {
  return function.getName().starts_with("__omp_offloading_") && !function.hasLocalLinkage();
}

// libomptarget looks up variables by name, among them each region's environment.
inline bool is_named_by_host(const llvm::GlobalValue &value) {
  if (const auto *function = llvm::dyn_cast<llvm::Function>(&value))
    return is_target_region(*function);
  return !value.hasHiddenVisibility();
}

// clang defines the runtime's settings from -fopenmp-assume-* and -fopenmp-target-debug, for the
// runtime to read.
inline bool is_runtime_setting(const llvm::GlobalValue &value) {
  return value.getName().starts_with("__omp_rtl_");
}

// A function of OpenMP's runtime answers for the thread that calls it, so the host's answer would
// be wrong.
inline bool has_runtime_name(llvm::StringRef function) {
  constexpr llvm::StringLiteral kPrefixes[] = {"omp_",    "ompx_",  "llvm_omp_",  "kmp_",
                                               "__kmpc_", "__tgt_", "__llvm_omp_"};
  return llvm::any_of(kPrefixes,
                      [&](llvm::StringRef start) { return function.starts_with(start); });
}

}  // namespace hostrpc::openmp
