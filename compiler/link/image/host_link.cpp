#include "compiler/link/image/host_link.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/common/installation.h"
#include "compiler/common/managed_names.h"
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

// The object may stand beside another, whose wrappers and entries have the same names.
void hide_generated_names(Module &host) {
  for (GlobalObject &object : host.global_objects()) {
    const bool is_for_units = object.getName().starts_with(records::kLinkedSymbol) ||
                              object.getName().ends_with(managed::kPointerSuffix);
    if (!object.isDeclaration() && !object.hasAppendingLinkage() && !is_for_units)
      object.setLinkage(GlobalValue::InternalLinkage);
  }
}

// Among constructors of one priority the link's order decides, and this link's is not ours.
void register_ahead_of_objects(Module &host) {
  const auto earlier = [](Constant *row) -> Constant * {
    SmallVector<Constant *> fields;
    for (Value *field : row->operand_values()) fields.push_back(cast<Constant>(field));
    fields[0] = ConstantExpr::getSub(fields[0], ConstantInt::get(fields[0]->getType(), 1));
    return ConstantStruct::get(cast<StructType>(row->getType()), fields);
  };
  transformGlobalCtors(host, earlier);
  transformGlobalDtors(host, earlier);
}

std::vector<std::string>::iterator find_start_file(std::vector<std::string> &arguments,
                                                   StringRef prefix) {
  return find_input(arguments, [&](StringRef path) { return names_file(path, prefix); });
}

}  // namespace

void add_first_object(std::vector<std::string> &linker_arguments, const std::string &object) {
  const auto begin = find_start_file(linker_arguments, "crtbegin");
  linker_arguments.insert(begin != linker_arguments.end() ? begin + 1 : linker_arguments.begin(),
                          object);
}

void use_llvm_openmp(std::vector<std::string> &linker_arguments) {
  take_inputs(linker_arguments,
              [](StringRef input) { return input == "-lgomp" || names_file(input, "libgomp."); });
  const auto is_llvms = [](StringRef input) {
    return is_contained({"-lomp", "-liomp5"}, input) || names_file(input, "libomp.") ||
           names_file(input, "libiomp5.");
  };
  if (find_input(linker_arguments, is_llvms) != linker_arguments.end()) return;
  linker_arguments.insert(find_start_file(linker_arguments, "crtend"),
                          {llvm_openmp_library(), "-rpath", llvm_library_folder()});
}

void link_openmp_as_needed(std::vector<std::string> &linker_arguments) {
  const auto library =
      take_inputs(linker_arguments, [](StringRef input) { return input == "-lomp"; });
  if (!library || !sys::fs::exists(llvm_openmp_library())) return;
  linker_arguments.insert(find_start_file(linker_arguments, "crtend"),
                          {"--push-state", "--as-needed", *library, "--pop-state"});
}

Expected<std::string> generate_host_object(const Options &options, std::unique_ptr<Module> start,
                                           StringRef image, const pass::CallTable &table,
                                           const Platform &platform,
                                           ArrayRef<std::string> unit_ids) {
  Module &host = *start;
  host.setTargetTriple(Triple(options.host_triple));
  host.setDataLayout(host.getTargetTriple().computeDataLayout());
  host.setPICLevel(PICLevel::BigPIC);
  if (Error error = platform.embed_image(host, {image.data(), image.size()})) return error;
  pass::add_host_half(host, table, platform.binding());
  platform.register_entries(host, unit_ids);
  if (!platform.file_prefix().empty() || options.is_self_contained || options.has_many_images)
    hide_generated_names(host);
  if (options.is_self_contained) register_ahead_of_objects(host);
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

  const bool has_host_calls = any_of(contributions, [](const Contribution &contribution) {
    return !contribution.table.sites().empty();
  });
  SmallVector<const Platform *> platforms;
  for (const auto &[platform, table, object, launcher] : contributions) {
    if (!object.empty()) add_first_object(arguments, object);
    if (!platforms.empty() && platforms.back()->file_prefix() == platform->file_prefix()) continue;
    platforms.push_back(platform.get());
    std::vector<std::string> runtime =
        runtime_arguments(options, platform->take_libraries(arguments, table), has_host_calls);
    if (!launcher.empty()) runtime.insert(runtime.begin(), launcher);
    arguments.insert(find_start_file(arguments, "crtend"), runtime.begin(), runtime.end());
  }

  const std::string log = options.work_file("link.log");
  Error error = run_tool(options, options.linker, arguments, log);
  std::string messages = read_log(log);
  for (const Platform *platform : platforms) {
    if (Error refusal = platform->check_host_link(messages, !error)) {
      consumeError(std::exchange(error, std::move(refusal)));
    }
  }
  errs() << messages;
  if (!error) return Error::success();
  for (const Contribution &contribution : contributions)
    explain_undefined(messages, contribution.table);
  return error;
}

}  // namespace hostrpc::link
