#include "compiler/link/image/host_link.h"

#include <llvm/Demangle/Demangle.h>

#include "compiler/common/records.h"
#include "compiler/link/codegen/code_generation.h"
#include "compiler/link/inputs/linker_line.h"
#include "compiler/link/inputs/tools.h"
#include "compiler/pass/emit/host_module.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

std::vector<std::string> runtime_arguments(const Options &options,
                                           const Platform::HostLibraries &libraries,
                                           bool has_host_calls) {
  std::vector<std::string> arguments{options.lib_dir + "/hostrpc/" + libraries.hooks_archive.str(),
                                     "--push-state", "--as-needed", "-Bdynamic",
                                     options.lib_dir + "/libhostrpc.so.0"};
  append_range(arguments, libraries.vendors);
  append_values(arguments, "-ldl", "-lrt", "-lpthread", "-lc", "--pop-state", "-rpath",
                options.lib_dir);
  // A library's hooks lead to its own CUDA runtime, so nothing else may bind to them. A program's
  // cannot be hidden: GNU ld also redirects what its libraries refer to, and would refuse.
  if (is_contained(options.linker_arguments, "-shared")) {
    append_values(arguments, "--exclude-libs", libraries.hooks_archive.str());
  }
  if (has_host_calls) arguments.emplace_back("--wrap=exit");
  for (const std::string &call : libraries.hooked_calls) arguments.push_back("--wrap=" + call);
  return arguments;
}

// The linker blames the generated object, which tells the user nothing.
void explain_undefined(StringRef log, const pass::CallTable &table) {
  StringSet<> explained;
  for (const pass::Site &site : table.sites()) {
    const StringRef symbol = table.prototypes()[site.prototype].symbol;
    const std::string name = demangle(symbol.split(records::kLocalInfix).first);
    const bool is_undefined = any_of(split(log, '\n'), [&](StringRef line) {
      // Linkers demangle some symbols and not others, and write a suffix in ways of their own.
      const StringRef last = line.rtrim('\'').split(" [clone ").first.split(" (.").first;
      return line.contains("undefined") && (last.ends_with(symbol) || last.ends_with(name));
    });
    if (!is_undefined || !explained.insert(symbol).second) continue;
    errs() << site.location << ": error: '" << site.function
           << "' is called from device code, and neither the device nor the host defines it"
           << (StringRef(name).contains('<')
                   ? "; a template must also be instantiated outside #ifdef __CUDA_ARCH__"
                   : "")
           << "\n";
  }
}

}  // namespace

Expected<std::string> generate_host_object(const Options &options, std::unique_ptr<Module> start,
                                           StringRef image, const pass::CallTable &table,
                                           const Platform &platform) {
  Module &host = *start;
  host.setTargetTriple(Triple(options.host_triple));
  host.setDataLayout(host.getTargetTriple().computeDataLayout());
  host.setPICLevel(PICLevel::BigPIC);
  if (Error error = platform.embed_image(host, {image.data(), image.size()})) return error;
  pass::add_host_half(host, table, platform.binding());
  // OpenMP's object may stand beside another, whose wrappers and entries have the same names.
  if (!platform.file_prefix().empty()) {
    for (GlobalObject &object : host.global_objects()) {
      if (!object.isDeclaration() && !object.hasAppendingLinkage())
        object.setLinkage(GlobalValue::InternalLinkage);
    }
  }
  if (options.keeps_files) {
    if (Error error = write_ir(host, options.work_file(platform.file_prefix() + "host.ll")))
      return error;
  }
  auto machine = optimise(host, "", "");
  if (!machine) return machine.takeError();
  const std::string path = options.work_file(platform.file_prefix() + "host-calls.o");
  if (Error error = write_code(host, **machine, CodeGenFileType::ObjectFile, path)) return error;
  return path;
}

Error link_host(const Options &options, ArrayRef<std::string> unit_ids,
                ArrayRef<Contribution> contributions) {
  std::vector<std::string> arguments;
  // An archive member that only the device needs still registers its kernels and variables.
  for (const std::string &id : unit_ids)
    append_values(arguments, "-u", records::kUnitSymbol.str() + id);
  append_range(arguments, options.linker_arguments);

  const auto find_start_file = [&](StringRef prefix) {
    return find_input(arguments, [&](StringRef path) { return names_file(path, prefix); });
  };
  for (const auto &[platform, table, object, launcher] : contributions) {
    std::vector<std::string> runtime = runtime_arguments(
        options, platform->take_libraries(arguments, table), !table.sites().empty());
    if (!launcher.empty()) runtime.insert(runtime.begin(), launcher);
    arguments.insert(find_start_file("crtend"), runtime.begin(), runtime.end());
    if (object.empty()) continue;
    // Ahead of the user's libraries, so that they are searched for the functions that it calls.
    const auto begin = find_start_file("crtbegin");
    arguments.insert(begin != arguments.end() ? begin + 1 : arguments.begin(), object);
  }

  const std::string log = options.work_file("link.log");
  Error error = run_tool(options, options.linker, arguments, log);
  const std::string messages = read_log(log);
  errs() << messages;
  if (!error) return Error::success();
  for (const Contribution &contribution : contributions)
    explain_undefined(messages, contribution.table);
  return error;
}

}  // namespace hostrpc::link
