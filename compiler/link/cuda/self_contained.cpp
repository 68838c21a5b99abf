#include "compiler/link/cuda/self_contained.h"

#include "compiler/common/cuda_calls.h"
#include "compiler/common/installation.h"
#include "compiler/common/self_contained.h"
#include "compiler/link/cuda/imports.h"
#include "compiler/link/cuda/platform.h"
#include "compiler/link/inputs/tools.h"

namespace hostrpc::link {

using namespace llvm;

Expected<std::optional<bool>> device_of_objects(const Inputs &inputs, StringRef arch) {
  if (inputs.import_groups.empty()) return std::nullopt;
  const std::string cpu = self_contained::group_name(kCpuArch);
  const auto describe = [&](const auto &entry) {
    const auto &[group, file] = entry;
    if (!StringRef(group).ends_with(self_contained::release_suffix()))
      return file + " is from another release of libhostrpc";
    const StringRef runtime = StringRef(group).substr(self_contained::kGroupPrefix.size());
    return file + " is for " + (group == cpu ? "the CPU device" : "a GPU, with ") +
           (group == cpu ? "" : runtime.split("_of_").first.str());
  };
  const auto &first = *inputs.import_groups.begin();
  std::string conflict;
  if (inputs.import_groups.size() > 1) {
    conflict = ", and " + describe(*inputs.import_groups.rbegin());
  } else if (!arch.empty() && (arch == kCpuArch) != (first.first == cpu)) {
    conflict = ", and other device code for " + arch.str();
  } else if (StringRef(first.first).ends_with(self_contained::release_suffix())) {
    return first.first == cpu;
  }
  return createStringError(describe(first) + conflict + "; rebuild every object");
}

Error write_self_contained(const Options &options, const Inputs &inputs,
                           ArrayRef<std::string> objects, bool for_cpu_device,
                           const std::string &output, LLVMContext &context) {
  if (for_cpu_device) {
    if (Error error = refuse_lacking_calls(options, inputs.undefined)) return error;
  }
  // The device code is in the image now. The table of significant addresses would be stale.
  const std::string script = options.work_file("discard.ld");
  if (Error error =
          write_file(script, "SECTIONS { /DISCARD/ : { *(.llvm.offloading .llvm_addrsig) } }\n"))
    return error;
  Expected<std::string> imports = write_imports(options, inputs, for_cpu_device, context);
  if (!imports) return imports.takeError();
  std::vector<std::string> whole{"-r", "-T", script, "-o", output, *imports};

  // Apart from the imports, whose references to __real_ names are for the final link.
  if (!objects.empty()) {
    whole.push_back(options.work_file("wrapped.o"));
    std::vector<std::string> wrapped{"-r", "-T", script, "-o", whole.back(), "--wrap=exit"};
    for (const std::string &call : hooked_cuda_calls(false)) wrapped.push_back("--wrap=" + call);
    append_range(wrapped, objects);
    if (Error error = run_tool(options, options.linker, wrapped)) return error;
  }
  return run_tool(options, options.linker, whole);
}

}  // namespace hostrpc::link
