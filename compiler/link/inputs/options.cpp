#include "compiler/link/inputs/options.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>

#include "compiler/common/installation.h"
#include "compiler/link/inputs/linker_line.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

bool take_switch(StringRef name, Options &options) {
  const std::pair<StringRef, bool *> switches[] = {{"remarks", &options.for_pass.prints_remarks},
                                                   {"always-wait", &options.for_pass.always_waits},
                                                   {"main-on-device", &options.wants_whole_program},
                                                   {"count-bus", &options.counts_bus},
                                                   {"hostile", &options.is_hostile},
                                                   {"test-parking", &options.parks_on_cpu},
                                                   {"for-library", &options.is_for_library}};
  const auto *found = find_if(switches, [&](const auto &row) { return row.first == name; });
  if (found == std::end(switches)) return false;
  *found->second = true;
  return true;
}

bool take_driver_option(StringRef option, Options &options) {
  if (!option.consume_front("--hostrpc-")) return false;
  const auto [name, value] = option.split('=');
  if (name == "toolkit") {
    options.toolkit = value;
  } else if (name == "hip-runtime") {
    options.hip_runtime = value;
  } else if (name == "rocm-option") {
    options.rocm_options.push_back(value.str());
  } else if (name == "arch") {
    if (!is_contained(options.archs, value)) options.archs.push_back(value.str());
  } else if (name == "fallback-arch") {
    options.fallback_arch = value;
  } else if (name == "forward-only") {
    options.for_pass.forward_only.add(value);
  } else if (name == "contracts") {
    options.contract_files.push_back(value.str());
  } else if (name == "no-notes") {
    options.prints_notes = false;
  } else if (name == "device-link" || name == "whole-object") {
    options.product = name == "device-link" ? Product::kDeviceLink : Product::kWholeObject;
  } else if (name == "keep") {
    options.work_dir = value;
    options.keeps_files = true;
  } else if (name == "ptx" || name == "no-ptx") {
    options.ptx_choices.emplace_back(value, name == "ptx");
  } else if (name == "machine-code") {
    SmallVector<StringRef> gpus;
    SplitString(value.split(':').second, gpus, ",");
    options.machine_code[value.split(':').first.str()].assign(gpus.begin(), gpus.end());
  } else if (name == "ptxas") {
    options.ptxas_arguments.push_back(value.str());
  } else {
    return take_switch(name, options);
  }
  return true;
}

// For OpenMP on a GPU, clang names the runtime's libraries behind the triple.
bool take_device_library(StringRef option, Options &options) {
  if (!option.starts_with("-")) option = option.split('=').second;
  if (option.consume_front("-L")) {
    options.device_library_folders.push_back(option.str());
    return !option.empty();
  }
  return is_contained({"-lompdevice", "-lc", "-lm", "-lclang_rt.builtins"}, option);
}

// What clang tells its own wrapper, and we have no use for.
bool is_ignored(StringRef argument) {
  return is_contained({"--should-extract", "--device-compiler", "--cuda-path", "--save-temps",
                       "--wrapper-jobs", "--compress", "--compression-level", "--"},
                      argument.split('=').first);
}

void add_vendors_folders(Options &options) {
  std::vector<std::string> &arguments = options.linker_arguments;
  if (!options.toolkit.empty()) {
    for (const char *folder : {"/lib64", "/lib"})
      add_vendors_folder(arguments, options.toolkit + folder);
    // The stubs come last, and let -lcuda link on a machine that has no driver.
    for (const char *folder : {"/lib64/stubs", "/lib/stubs"})
      arguments.push_back("-L" + options.toolkit + folder);
  }
  // ROCm's folder may hold much else, so only a link that turns out to need HIP prefers it.
  if (!options.hip_runtime.empty())
    arguments.push_back("-L" + sys::path::parent_path(options.hip_runtime).str());
}

}  // namespace

Expected<Options> parse_options(int argc, char **argv) {
  BumpPtrAllocator storage;
  SmallVector<const char *> arguments(argv + 1, argv + argc);
  cl::ExpansionContext expansion(storage, cl::TokenizeGNUCommandLine);
  if (Error error = expansion.expandResponseFiles(arguments)) return error;

  Options options;
  options.lib_dir = folder_above_program(argv[0], 2);
  options.for_pass.parts_folder = options.lib_dir + "/hostrpc";
  for (StringRef argument : arguments) {
    if (argument.consume_front("--linker-path=")) {
      options.linker = argument;
    } else if (argument.consume_front("--host-triple=")) {
      options.host_triple = argument;
    } else if (argument == "--wrapper-verbose") {
      options.verbose = true;
    } else if (argument.consume_front("--device-linker=")) {
      if (take_driver_option(argument, options) || take_device_library(argument, options)) continue;
      return createStringError("the device link does not take '" + argument + "'");
    } else if (!is_ignored(argument)) {
      options.linker_arguments.push_back(argument.str());
    }
  }
  if (options.linker.empty()) return createStringError("this program is run by hostrpc-c++");
  for (const std::string &path : options.contract_files) {
    if (Error error = options.for_pass.add_contracts(path)) return error;
  }
  add_vendors_folders(options);
  return options;
}

}  // namespace hostrpc::link
