// Looks for what builds a program: the drivers with their clang, the CUDA toolkit and ROCm.
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "common/rocm/rocm_files.h"
#include "host-rt/info/survey.h"

namespace hostrpc::info {
namespace {

using Paths = std::vector<Path>;

bool is_there(const Path &path) {
  std::error_code unreadable;
  return exists(path, unreadable);
}

bool has_any(const Path &folder, const Paths &names) {
  for (const Path &name : names) {
    if (is_there(folder / name)) return true;
  }
  return false;
}

Path from_environment(const char *name, const Path &otherwise = {}) {
  const char *value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// Returns 0 if the header does not define the macro.
int defined_number(const Path &header, const std::string &macro) {
  const std::string start = "#define " + macro + " ";
  std::ifstream file(header);
  int number = 0;
  for (std::string line; number == 0 && std::getline(file, line);) {
    if (line.starts_with(start)) std::istringstream(line.substr(start.size())) >> number;
  }
  return number;
}

Path toolkit_of_nvcc_on_path() {
  std::istringstream folders(from_environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const Path nvcc = Path(folder) / "nvcc";
    if (is_there(nvcc)) return canonical(nvcc).parent_path().parent_path();
  }
  return {};
}

Path first_with(const Path &part, const Paths &folders) {
  for (const Path &folder : folders) {
    if (!folder.empty() && is_there(folder / part)) return folder;
  }
  return {};
}

// Whether the drivers will use `found`. They look only in `theirs`.
bool drivers_use(const Path &found, const Path &theirs, const std::string &variable) {
  if (found == theirs) return true;
  Report::missing("", "The drivers look in " + theirs.string() + " instead.",
                  "set " + variable + "=" + found.string());
  return false;
}

// Each list holds the places where one part may be.
bool is_complete(const Path &folder, const std::vector<Paths> &parts, const std::string &mend) {
  for (const Paths &places : parts) {
    if (has_any(folder, places)) continue;
    Report::missing("", "It has no " + places[0].string() + ", which the drivers need.", mend);
    return false;
  }
  return true;
}

}  // namespace

void check_compiler(Survey &survey) {
  const Path driver = survey.prefix / "bin/hostrpc-c++";
  if (!is_there(driver)) {
    Report::missing("Compiler", "not installed; nvcc, NVRTC and the Driver API do not need it",
                    "install hostrpc-compiler, or build libhostrpc with LLVM 22 and "
                    "-DHOSTRPC_WITH_COMPILER=ON");
    return;
  }
  const Outcome asked = run_command({driver, "--version"}, survey.limit);
  const std::vector<std::string> lines = asked.lines();
  if (!asked.succeeded()) {
    survey.report.failed("Compiler", "hostrpc-c++ --version", asked,
                         "install LLVM 22 (on Debian: clang-22, clang-tools-22 and lld-22)");
    return;
  }
  survey.has_compiler = true;
  Report::found("Compiler", driver.string() + (lines.size() > 1 ? ", with " + lines[1] : ""));
}

void check_cuda_toolkit(Survey &survey) {
  const std::string install = "install the CUDA toolkit, 12 or later, and set CUDA_PATH to it";
  const Path usual = from_environment("CUDA_PATH", HOSTRPC_CUDA_PATH);
  const Path toolkit = first_with(
      "include/cuda.h", {usual, from_environment("CUDA_HOME"), toolkit_of_nvcc_on_path()});
  if (toolkit.empty()) {
    return Report::missing("CUDA toolkit", "not found in " + usual.string(), install);
  }

  const int version = defined_number(toolkit / "include/cuda.h", "CUDA_VERSION");
  const std::string finding = cuda_version_text(version) + " in " + toolkit.string();
  if (version < kOldestCuda) return Report::missing("CUDA toolkit", finding + ": too old", install);
  if (is_there(toolkit / "bin/nvcc")) survey.nvcc = toolkit / "bin/nvcc";
  const bool has_nvrtc = has_any(toolkit, {"lib64/libnvrtc.so", "lib/libnvrtc.so"});
  Report::found("CUDA toolkit", finding + (survey.nvcc.empty() ? ", without" : ", with") + " nvcc" +
                                    (has_nvrtc ? ", with" : ", without") + " NVRTC");

  survey.compiles_cuda = survey.has_compiler && drivers_use(toolkit, usual, "CUDA_PATH") &&
                         is_complete(toolkit,
                                     {{"bin/ptxas"},
                                      {"bin/fatbinary"},
                                      {"nvvm/libdevice/libdevice.10.bc"},
                                      {"include/cuda_runtime.h"},
                                      {"include/curand_mtgp32_kernel.h"},
                                      {"lib64/libcudart_static.a", "lib/libcudart_static.a"}},
                                     "install the whole toolkit, with cuRAND's headers");
}

void check_rocm(Survey &survey) {
  const std::string install = "for AMD GPUs, install ROCm and set ROCM_PATH to it";
  const Path usual = from_environment("ROCM_PATH", HOSTRPC_ROCM_PATH);
  const Path rocm = first_with("include/hip/hip_runtime.h", {usual});
  if (rocm.empty()) return Report::missing("ROCm", "not found in " + usual.string(), install);

  const auto version = [&](const std::string &part) {
    return std::to_string(
        defined_number(rocm / "include/hip/hip_version.h", "HIP_VERSION_" + part));
  };
  Report::found("ROCm",
                "HIP " + version("MAJOR") + "." + version("MINOR") + " in " + rocm.string());
  if (survey.has_compiler && !HOSTRPC_WITH_HIP) {
    return Report::missing("", "The compiler was built without HIP.",
                           "build libhostrpc with -DHOSTRPC_WITH_HIP=ON");
  }
  survey.compiles_hip = survey.has_compiler && !find_rocm_abi_libraries(rocm.string()).empty();
  if (survey.has_compiler && !survey.compiles_hip) {
    Report::missing("", "It has no device libraries with oclc_abi_version_600.bc.",
                    "install rocm-device-libs of ROCm 6.3 or later");
  }
}

}  // namespace hostrpc::info
