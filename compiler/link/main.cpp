// The link step, which clang runs in place of its own clang-linker-wrapper.
//
// The stock one links each architecture in a separate process, embeds no PTX, and takes device code
// from every archive member. Here all architectures share one numbering of the host calls.
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/TargetSelect.h>

#include "compiler/common/installation.h"
#include "compiler/common/openmp_names.h"
#include "compiler/link/cuda/platform.h"
#include "compiler/link/cuda/self_contained.h"
#include "compiler/link/hip/platform.h"
#include "compiler/link/image/host_link.h"
#include "compiler/link/images.h"
#include "compiler/link/inputs/tools.h"
#include "compiler/link/openmp/platform.h"
#include "compiler/pass/ir/diagnostics.h"

namespace hostrpc::link {
namespace {

using namespace llvm;

// LLVM's default would exit at the first error and leave the temporary files behind.
void print_diagnostic(const DiagnosticInfo *diagnostic, void * /*context*/) {
  // clang has already said which loops it could not unroll.
  if (diagnostic->getSeverity() == DS_Remark || isa<DiagnosticInfoOptimizationBase>(diagnostic))
    return;
  DiagnosticPrinterRawOStream printer(errs());
  errs() << "hostrpc: " << LLVMContext::getDiagnosticMessagePrefix(diagnostic->getSeverity())
         << ": ";
  diagnostic->print(printer);
  errs() << "\n";
}

bool falls_back_to_cpu(const Options &options) {
  if (!options.fallback_arch.empty()) return options.fallback_arch == kCpuArch;
  return installed_gpu_archs().empty();
}

// Null if the program needs neither CUDA nor HIP.
Expected<std::unique_ptr<Platform>> platform_without_kernels(const Options &options,
                                                             const Inputs &inputs,
                                                             bool is_for_openmp) {
  // An architecture that is meant for OpenMP asks for no other runtime.
  const bool names_platform =
      !options.archs.empty() && (inputs.call_cuda || inputs.call_hip || !is_for_openmp);
  if (names_platform && (HOSTRPC_WITH_CUDA != 0 || is_amd_arch(options.archs.front())))
    return platform_for(options, options.archs.front());
  if (inputs.call_cuda && HOSTRPC_WITH_CUDA != 0)
    return cuda_platform(options, falls_back_to_cpu(options));
  return inputs.call_hip ? hip_platform(options) : nullptr;
}

// Files get OpenMP's device code from their flags alone, as when a Makefile gives all the same
// ones. That is no reason to ask for a GPU's runtime.
bool needs_openmp_image(const Unit &unit) {
  return any_of(unit.by_arch, [](const auto &code) {
    return code.first == kCpuArch || any_of(*code.second.module, openmp::is_target_region);
  });
}

bool is_cuda(const Unit &unit) {
  return !unit.is_openmp && !unit.is_whole_program &&
         none_of(make_first_range(unit.by_arch), is_amd_arch);
}

// Links `kernels` into the self-contained object `output`, which gets `objects` too.
Error link_to_object(Options &options, const Inputs &inputs, std::vector<Unit> kernels,
                     std::vector<std::string> objects, const std::string &output,
                     LLVMContext &context) {
  if (const auto other = find_if_not(kernels, is_cuda); other != kernels.end()) {
    return createStringError(other->file +
                             " is not CUDA, and cannot be linked with hostrpc-nvcc's objects");
  }
  std::string arch;
  if (!kernels.empty())
    arch = options.archs.empty() ? kernels.front().by_arch.begin()->first : options.archs.front();
  Expected<std::optional<bool>> of_objects = device_of_objects(inputs, arch);
  if (!of_objects) return of_objects.takeError();
  const bool for_cpu_device =
      of_objects->value_or(arch.empty() ? options.fallback_arch == kCpuArch : arch == kCpuArch);

  options.is_self_contained = true;
  std::vector<Contribution> made;
  if (Error error = link_images(options, std::move(kernels), {}, made)) return error;
  options.is_self_contained = false;
  for (const Contribution &image : made) objects.insert(objects.begin(), image.object);
  return write_self_contained(options, inputs, objects, for_cpu_device, output, context);
}

Error link_object(Options &options, Inputs &inputs, LLVMContext &context) {
  const std::vector<std::string> &arguments = options.linker_arguments;
  const std::string output = *std::next(find(arguments, "-o"));
  std::vector<Unit> units = std::move(inputs.units);
  take_all_members(units);
  if (options.product == Product::kDeviceLink)
    return link_to_object(options, inputs, std::move(units), {}, output, context);
  const std::vector<std::string> objects = input_files(arguments, kArchivesOnly);
  return handleErrors(link_to_object(options, inputs, std::move(units), objects, output, context),
                      [](const pass::SourceError &error) {
                        std::string text = error.getMessage();
                        if (StringRef(text).contains("is not defined"))
                          text += "\nnote: device code needs -rdc=true to use another file's";
                        return make_error<pass::SourceError>(text, inconvertibleErrorCode());
                      });
}

Error link_kernels(Options &options, Inputs &inputs, ArrayRef<std::string> ids,
                   LLVMContext &context) {
  std::vector<Unit> kernels;
  std::vector<Unit> openmp;
  for (Unit &unit : inputs.units) (unit.is_openmp ? openmp : kernels).push_back(std::move(unit));
  if ((options.counts_bus || options.is_hostile) && kernels.empty() && !openmp.empty())
    return createStringError(
        "--hostrpc-count-bus and --hostrpc-hostile do not apply to OpenMP's devices");

  std::vector<Contribution> contributions;
  if (!inputs.import_groups.empty()) {
    // The inputs have brought their own way to the runtime and the hooks, which all must share.
    const std::string object = options.work_file("device-link.o");
    if (Error error =
            link_to_object(options, inputs, std::exchange(kernels, {}), {}, object, context))
      return error;
    add_first_object(options.linker_arguments, object);
  } else if (kernels.empty()) {
    auto platform = platform_without_kernels(options, inputs, !openmp.empty());
    if (!platform) return platform.takeError();
    if (*platform) contributions.push_back({std::move(*platform)});
  }
  if (!openmp.empty() && none_of(openmp, needs_openmp_image)) {
    contributions.push_back({openmp_platform(options)});
    openmp.clear();
  }
  if (Error error = link_images(options, std::move(kernels), std::move(openmp), contributions))
    return error;
  return link_host(options, ids, contributions);
}

Error link_program(Options &options) {
  // A relocatable object keeps its device code for the final link.
  if (options.product == Product::kProgram && is_contained(options.linker_arguments, "-r")) {
    return run_tool(options, options.linker, options.linker_arguments);
  }
  LLVMContext context;
  context.setDiagnosticHandlerCallBack(print_diagnostic);
  context.enableDebugTypeODRUniquing();
  Expected<Inputs> inputs = read_inputs(options, context);
  if (!inputs) return inputs.takeError();
  if (options.product != Product::kProgram) return link_object(options, *inputs, context);
  if (inputs->call_llvm_openmp || is_contained(options.linker_arguments, "-lomp"))
    use_llvm_openmp(options.linker_arguments);
  if (Error error = drop_unneeded_units(options, inputs->units)) return error;

  const auto ids = map_to_vector(inputs->units, std::mem_fn(&Unit::id));
  if (options.wants_whole_program || any_of(inputs->units, std::mem_fn(&Unit::is_whole_program))) {
    link_openmp_as_needed(options.linker_arguments);
    Expected<Contribution> made = link_device_code(options, inputs->units, true);
    return made ? link_host(options, ids, *made) : made.takeError();
  }
  return link_kernels(options, *inputs, ids, context);
}

Error run(int argc, char **argv) {
  Expected<Options> options = parse_options(argc, argv);
  if (!options) return options.takeError();
  SmallString<128> work_dir(options->work_dir);
  const std::error_code failure = options->keeps_files
                                      ? sys::fs::create_directories(work_dir)
                                      : sys::fs::createUniqueDirectory("hostrpc-link", work_dir);
  if (failure) return createFileError(work_dir, failure);
  options->work_dir = work_dir.str();
  const scope_exit clean_up([&] {
    if (!options->keeps_files) std::ignore = sys::fs::remove_directories(work_dir);
  });
  return link_program(*options);
}

}  // namespace
}  // namespace hostrpc::link

int main(int argc, char **argv) {
  const llvm::InitLLVM crash_reports(argc, argv);
  llvm::setBugReportMsg(
      "The device link of libhostrpc crashed; please report this to its project.\n");
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::InitializeAllAsmParsers();
  llvm::Error error = hostrpc::link::run(argc, argv);
  if (!error) return 0;
  if (!error.isA<hostrpc::pass::SourceError>()) llvm::errs() << "hostrpc: error: ";
  llvm::errs() << llvm::toString(std::move(error)) << "\n";
  return 1;
}
