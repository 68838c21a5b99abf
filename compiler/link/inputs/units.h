// The device code in the host link's inputs.
#pragma once

#include <llvm/IR/Module.h>

#include <map>

#include "compiler/link/inputs/options.h"
#include "compiler/summary/host_symbols.h"

namespace hostrpc::link {

// One source file's device code.
struct Unit {
  struct Code {
    std::unique_ptr<llvm::Module> module;
    std::string features;
  };

  std::string id;
  std::string file;
  bool is_optional;  // An archive member, which the link takes only if something needs it.
  std::map<std::string, Code> by_arch;
  bool is_openmp = false;
  // A whole program's file has one code for any device, and lists those that its command named.
  bool is_whole_program = false;
  std::vector<std::string> program_archs = {};
};

struct Inputs {
  std::vector<Unit> units;
  bool call_cuda = false;  // Some object file refers to the CUDA runtime.
  bool call_hip = false;
};

enum Search : bool { kArchivesOnly = false, kWithSharedLibraries = true };

// The files that a linker's arguments name, or ask for with -l.
std::vector<std::string> input_files(llvm::ArrayRef<std::string> arguments, Search search);

// What decides which definition of a host function the program gets.
summary::HostLink describe_host_link(llvm::ArrayRef<std::string> arguments);

llvm::Expected<Inputs> read_inputs(const Options &options, llvm::LLVMContext &context);

// Drops the archive members that neither the host's code nor the device's needs.
llvm::Error drop_unneeded_units(const Options &options, std::vector<Unit> &units);

}  // namespace hostrpc::link
