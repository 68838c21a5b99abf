// What makes clang read a .cu file, and compute, as nvcc does.
#pragma once

#include <string>
#include <vector>

namespace hostrpc::driver::nvcc {

// The options of nvcc that change what a source file means, with nvcc's defaults.
struct Dialect {
  unsigned major = 0, minor = 0, build = 0;  // The toolkit's release.
  std::vector<unsigned> arch_list;           // As __CUDA_ARCH__ gives them, in rising order.
  bool is_relocatable = false;
  bool has_extended_lambda = false;
  bool has_relaxed_constexpr = false;
  bool has_device_debug = false;
  bool streams_are_per_thread = false;
  bool uses_fast_math = false;  // Only the intrinsics: the next four are set apart from it.
  bool flushes_denormals = false;
  bool divides_precisely = true;
  bool takes_roots_precisely = true;
  bool fuses_multiply_add = true;
};

// The arguments of hostrpc-c++ for a .cu file.
std::vector<std::string> dialect_arguments(const Dialect &dialect);
// The macros that nvcc defines for the host compiler's .c and .cpp files too.
std::vector<std::string> host_file_macros(const Dialect &dialect);

}  // namespace hostrpc::driver::nvcc
