#include "compiler/driver/nvcc/dialect.h"

#include <llvm/ADT/STLExtras.h>

namespace hostrpc::driver::nvcc {

std::vector<std::string> dialect_arguments(const Dialect &dialect) {
  return host_file_macros(dialect);
}

std::vector<std::string> host_file_macros(const Dialect &dialect) {
  std::vector<std::string> macros{"-D__NVCC__",
                                  "-D__CUDACC_VER_MAJOR__=" + std::to_string(dialect.major),
                                  "-D__CUDACC_VER_MINOR__=" + std::to_string(dialect.minor),
                                  "-D__CUDACC_VER_BUILD__=" + std::to_string(dialect.build)};
  if (dialect.streams_are_per_thread) macros.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
  return macros;
}

}  // namespace hostrpc::driver::nvcc
