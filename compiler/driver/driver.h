// The parts of a driver that main.cpp puts together.
#pragma once

#include "compiler/driver/command_line.h"

namespace hostrpc::driver {

// hip.cpp

// Whether the command has a HIP source, or asks for an AMD GPU.
bool is_for_hip(const CommandLine &line);
// Fills in the machine's GPUs where they are meant, and writes each target ID as clang does.
llvm::Error choose_amd_architectures(CommandLine &line);
// Checks one target ID, and writes it as clang does.
llvm::Error normalise_amd_architecture(std::string &arch);
llvm::Error check_rocm(const CommandLine &line);
// Whether the command's files get ROCm's headers, and not CUDA's. Both have a thrust/, for one.
bool uses_rocm_headers(const CommandLine &line);
// The full path of ROCm's libamdhip64; empty if ROCm has none.
std::string find_hip_runtime(const CommandLine &line);
// The options with which clang finds HIP's headers and device libraries.
std::vector<std::string> rocm_options(const CommandLine &line);
// rocm_options, and the macros that hipcc would define.
std::vector<std::string> hip_arguments(const CommandLine &line);
// Where only the vendor's headers are; empty if ROCm shares its folder with the system.
std::string hip_vendor_folder(const CommandLine &line);

// openmp.cpp

// -fopenmp alone names no device, as with clang, and beside CUDA or HIP it is for the host.
bool offloads_openmp(const CommandLine &line);
// Fills in the machine's GPUs where they are meant, and checks what was asked for.
llvm::Error choose_openmp_architectures(CommandLine &line);
// The arguments that take the place of each --offload-arch.
std::vector<std::string> openmp_arguments(const CommandLine &line);

// side_files.cpp

// Replaces the name of each shipped side file by its path under `prefix`.
llvm::Error find_side_files(CommandLine &line, const std::string &prefix);
// Prints the files' mistakes, which each of clang's passes would otherwise report again.
bool side_files_are_sound(const CommandLine &line);

// whole_program.cpp

llvm::Error check_whole_program(const CommandLine &line);
// The files are compiled for the host, as natively. The front end keeps their IR for the link.
std::vector<std::string> whole_program_arguments(const CommandLine &line);

// clang_run.cpp

// `added` follow the user's options. Returns clang's exit status, if it returns at all.
llvm::Expected<int> run_clang(const std::string &clang, const CommandLine &line,
                              const std::vector<std::string> &added);

}  // namespace hostrpc::driver
