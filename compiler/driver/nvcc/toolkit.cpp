#include "compiler/driver/nvcc/toolkit.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>

#include "compiler/common/installation.h"

namespace hostrpc::driver::nvcc {

using namespace llvm;

Words Toolkit::include_options() const {
  Words options{"-I" + folder + "/include"};
  if (sys::fs::is_directory(folder + "/include/cccl"))
    append_values(options, "-isystem", folder + "/include/cccl");
  return options;
}

Words Toolkit::library_options() const {
  const std::string libraries =
      folder + (sys::fs::is_directory(folder + "/lib64") ? "/lib64" : "/lib");
  return {"-L" + libraries + "/stubs", "-L" + libraries};
}

Expected<std::vector<unsigned>> Toolkit::architectures() const {
  Expected<std::string> help = output_of({tool("ptxas"), "--help"});
  if (!help) return help.takeError();
  std::vector<unsigned> numbers;
  for (StringRef name : split(*help, '\'')) {
    unsigned number = 0;
    if (name.consume_front("sm_") && !name.getAsInteger(10, number) && number >= kOldestGpu)
      numbers.push_back(number);
  }
  sort(numbers);
  numbers.erase(unique(numbers), numbers.end());
  return numbers;
}

void Toolkit::list_settings(const Steps &steps) const {
  const Words includes = include_options();
  steps.list("TOP=" + folder);
  steps.list("NVVMIR_LIBRARY_DIR=" + folder + "/nvvm/libdevice");
  steps.list("PATH=" + folder + "/bin:" + sys::Process::GetEnv("PATH").value_or(""));
  steps.list("INCLUDES=" + as_listed({includes.front()}));
  if (includes.size() > 1)
    steps.list("SYSTEM_INCLUDES=" + as_listed(ArrayRef(includes).drop_front()));
  steps.list("LIBRARIES=" + as_listed(library_options()));
}

Expected<Toolkit> find_toolkit() {
  Toolkit toolkit{StringRef(default_toolkit()).rtrim('/').str(), "", {}};
  if (!sys::fs::can_execute(toolkit.tool("ptxas")))
    return createStringError("no CUDA toolkit in '" + toolkit.folder + "'; name one in CUDA_PATH");
  Expected<std::string> text = output_of({toolkit.tool("ptxas"), "--version"});
  if (!text) return text.takeError();
  toolkit.banner = StringRef(*text).split('\n').second;
  if (toolkit.version.tryParse(StringRef(*text).split(", V").second.split('\n').first.trim()))
    return createStringError(toolkit.tool("ptxas") + " does not say which release it is");
  return toolkit;
}

}  // namespace hostrpc::driver::nvcc
