// The host link, with the generated object and the runtime libraries added.
#pragma once

#include "compiler/link/image/platform.h"
#include "compiler/link/inputs/units.h"
#include "compiler/pass/plan/call_table.h"

namespace hostrpc::link {

// What one platform adds to the link. A program may have OpenMP's beside CUDA's or HIP's.
struct Contribution {
  std::unique_ptr<Platform> platform;
  pass::CallTable table = {};
  std::string object = {};    // Empty if the program calls the vendor's runtime but has no kernels.
  std::string launcher = {};  // The archive with a whole program's main.
};

// Writes the object that holds the image, registers it and serves its calls; returns its path.
// `start` is what else it is to have.
llvm::Expected<std::string> generate_host_object(
    const Options &options, std::unique_ptr<llvm::Module> start, llvm::StringRef image,
    const pass::CallTable &table, const Platform &platform, llvm::ArrayRef<std::string> unit_ids);

// Puts an object ahead of the user's libraries, so that they are searched for what it calls.
void add_first_object(std::vector<std::string> &linker_arguments, const std::string &object);

// For a link in which clang's code uses OpenMP. LLVM's runtime serves GCC's objects too, and two
// runtimes would each know only their own threads.
void use_llvm_openmp(std::vector<std::string> &linker_arguments);
// A whole program has a runtime of its own, so only its objects for the host may need LLVM's.
void link_openmp_as_needed(std::vector<std::string> &linker_arguments);

llvm::Error link_host(const Options &options, llvm::ArrayRef<std::string> unit_ids,
                      llvm::ArrayRef<Contribution> contributions);

}  // namespace hostrpc::link
