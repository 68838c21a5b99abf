// The device code in the host link's inputs.
#pragma once

#include <llvm/IR/Module.h>

#include <map>
#include <set>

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
  bool stands_alone = false;  // Its device code meets no other unit's.
  // A whole program's file has one code for any device, and lists those that its command named.
  bool is_whole_program = false;
  std::vector<std::string> program_archs = {};
};

struct Inputs {
  std::vector<Unit> units;
  bool call_cuda = false;  // Some object file refers to the CUDA runtime.
  bool call_hip = false;
  bool call_llvm_openmp = false;  // Some object file or archive member does.
  // The groups of the self-contained objects, each with a file that has it.
  std::map<std::string, std::string> import_groups;
  std::set<std::string> undefined;  // What some object file refers to, and does not define.
};

enum Search : bool { kArchivesOnly = false, kWithSharedLibraries = true };

// The files that a linker's arguments name, or ask for with -l.
std::vector<std::string> input_files(llvm::ArrayRef<std::string> arguments, Search search);

// What decides which definition of a host function the program gets.
summary::HostLink describe_host_link(const Options &options);

// Leaves out the units whose device link is among the object files.
llvm::Expected<Inputs> read_inputs(const Options &options, llvm::LLVMContext &context);

// For a device link that does not see the host link: takes each archive member, unless it defines
// what another unit does.
void take_all_members(std::vector<Unit> &units);

// Drops the archive members that neither the host's code nor the device's needs.
llvm::Error drop_unneeded_units(const Options &options, std::vector<Unit> &units);

}  // namespace hostrpc::link
