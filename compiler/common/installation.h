// Where the parts that the drivers need are, and what this machine has.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace hostrpc {

constexpr llvm::StringLiteral kCpuArch = "cpu";
// The CPU device runs the IR of this one.
constexpr llvm::StringLiteral kCpuArchAsGpu = "sm_75";

// The first whose threads make progress on their own.
constexpr unsigned kOldestGpu = 70;

// The folder `levels` above the running program.
std::string folder_above_program(const char *argv0, int levels);

std::string llvm_tool(llvm::StringRef name);
std::string llvm_library_folder();
inline std::string llvm_openmp_library() { return llvm_library_folder() + "/libomp.so.5"; }

// $CUDA_PATH, or else the toolkit that libhostrpc was configured with.
std::string default_toolkit();

// The architectures in $HOSTRPC_ARCH, which take the place of those on a command line.
std::vector<std::string> overriding_archs();

// $ROCM_PATH, or else the ROCm that libhostrpc was configured with.
std::string default_rocm();

inline bool is_amd_arch(llvm::StringRef arch) { return arch.starts_with("gfx"); }

// The architectures of the machine's usable NVIDIA GPUs, and of its AMD GPUs.
std::vector<std::string> installed_gpu_archs();
std::vector<std::string> installed_amd_archs();

}  // namespace hostrpc
