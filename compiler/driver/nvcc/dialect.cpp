#include "compiler/driver/nvcc/dialect.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace hostrpc::driver::nvcc {
namespace {

using Arguments = std::vector<std::string>;

// clang's groups for what nvcc or GCC warn of unasked.
constexpr const char *kSharedWarnings[] = {"#warnings",
                                           "deprecated-declarations",
                                           "division-by-zero",
                                           "macro-redefined",
                                           "return-stack-address",
                                           "return-type",
                                           "shift-count-negative",
                                           "shift-count-overflow"};

// The functions that --use_fast_math replaces by intrinsics.
constexpr const char *kFastFunctions[] = {"cosf", "exp10f", "expf",    "log10f", "log2f",
                                          "logf", "powf",   "sincosf", "sinf",   "tanf"};

// See compiler/frontend/nvcc/action.cpp.
std::string for_plugin(const std::string &option) { return "-fplugin-arg-hostrpc_nvcc-" + option; }

void add_macros(const Dialect &dialect, Arguments &arguments) {
  // include/hostrpc/prelude/nvcc.h frees the two names again.
  llvm::append_values(arguments, "-DHOSTRPC_NVCC=1", "-Dpowi=__clang_powi",
                      "-Dpowif=__clang_powif");
  if (dialect.is_relocatable) arguments.emplace_back("-D__CUDACC_RDC__");
  if (dialect.has_device_debug) arguments.emplace_back("-D__CUDACC_DEBUG__");
  if (dialect.has_relaxed_constexpr) arguments.emplace_back("-D__CUDACC_RELAXED_CONSTEXPR__");
  // The prelude turns this into nvcc's macro.
  if (dialect.has_extended_lambda) arguments.emplace_back("-DHOSTRPC_EXTENDED_LAMBDA");
  llvm::append_values(arguments, "-Xarch_device", "-DCUDA_DOUBLE_MATH_FUNCTIONS");
}

void add_warnings(Arguments &arguments) {
  // This also allows what clang refuses by default and GCC does not, such as narrowing. An object
  // that is passed to `...` stays an error, since clang would make the call a trap.
  llvm::append_values(arguments, "-Wno-everything", "-Werror=non-pod-varargs",
                      "-W#pragma-messages");
  for (const std::string group : kSharedWarnings)
    llvm::append_values(arguments, "-W" + group, for_plugin("warning=" + group));
}

void add_numerics(const Dialect &dialect, Arguments &arguments) {
  if (dialect.uses_fast_math) {
    arguments.push_back(for_plugin("fast-math"));
    for (const std::string name : kFastFunctions) arguments.push_back(for_plugin("fast=" + name));
    if (std::pair(dialect.major, dialect.minor) >= std::pair(12U, 8U))
      arguments.push_back(for_plugin("fast=tanhf"));
  }
  if (dialect.flushes_denormals)
    llvm::append_values(arguments, "-fgpu-flush-denormals-to-zero", for_plugin("ftz"));
  if (!dialect.divides_precisely) arguments.push_back(for_plugin("approximate-division"));
  if (!dialect.takes_roots_precisely) arguments.push_back(for_plugin("approximate-roots"));
  if (!dialect.fuses_multiply_add) arguments.push_back(for_plugin("no-fusion"));
  llvm::append_values(arguments, "-Xarch_device",
                      dialect.fuses_multiply_add ? "-ffp-contract=fast" : "-ffp-contract=off");
}

}  // namespace

std::vector<std::string> dialect_arguments(const Dialect &dialect) {
  Arguments arguments{"-U__CUDA_ARCH_LIST__"};  // clang's has only the one being compiled.
  llvm::append_range(arguments, host_file_macros(dialect));
  arguments.emplace_back(dialect.is_relocatable ? "-fgpu-rdc" : "-fno-gpu-rdc");
  // Where a function lacks its `return`, clang would trap or drop the code before it.
  arguments.emplace_back("-fno-strict-return");
  add_macros(dialect, arguments);
  add_warnings(arguments);
  add_numerics(dialect, arguments);
  return arguments;
}

std::vector<std::string> host_file_macros(const Dialect &dialect) {
  const std::string major = std::to_string(dialect.major);
  const std::string minor = std::to_string(dialect.minor);
  Arguments macros{"-D__NVCC__",
                   "-D__NVCC_DIAG_PRAGMA_SUPPORT__=1",
                   "-D__CUDACC_VER_MAJOR__=" + major,
                   "-D__CUDACC_VER_MINOR__=" + minor,
                   "-D__CUDACC_VER_BUILD__=" + std::to_string(dialect.build),
                   "-D__CUDA_API_VER_MAJOR__=" + major,
                   "-D__CUDA_API_VER_MINOR__=" + minor};
  Arguments archs;
  for (const unsigned arch : dialect.arch_list) archs.push_back(std::to_string(arch));
  if (!archs.empty()) macros.push_back("-D__CUDA_ARCH_LIST__=" + llvm::join(archs, ","));
  if (dialect.streams_are_per_thread) macros.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
  return macros;
}

}  // namespace hostrpc::driver::nvcc
