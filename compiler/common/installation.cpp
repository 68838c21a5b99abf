#include "compiler/common/installation.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

namespace hostrpc {

using namespace llvm;

namespace {

std::string chosen_or(StringRef variable, StringRef configured) {
  const std::string chosen = sys::Process::GetEnv(variable).value_or("");
  return chosen.empty() ? configured.str() : chosen;
}

std::vector<std::string> listed_archs(StringRef lister, StringRef prefix) {
  SmallString<128> listing;
  if (sys::fs::createTemporaryFile("hostrpc-archs", "txt", listing)) return {};
  const FileRemover remover(listing);
  const std::string tool = llvm_tool(lister);
  constexpr unsigned kTimeLimitSeconds = 60;
  sys::ExecuteAndWait(tool, {tool}, std::nullopt, {"", listing.str(), ""}, kTimeLimitSeconds);

  std::vector<std::string> archs;
  if (const auto text = MemoryBuffer::getFile(listing)) {
    for (const StringRef line : split((*text)->getBuffer(), '\n')) {
      if (line.starts_with(prefix) && !is_contained(archs, line)) archs.push_back(line.str());
    }
  }
  return archs;
}

}  // namespace

std::string folder_above_program(const char *argv0, int levels) {
  std::string path = sys::fs::getMainExecutable(argv0, reinterpret_cast<void *>(&llvm_tool));
  for (int i = 0; i < levels; ++i) path = sys::path::parent_path(path).str();
  return path;
}

std::string llvm_tool(StringRef name) { return (HOSTRPC_LLVM_BIN_DIR "/" + name).str(); }

std::string llvm_library_folder() { return HOSTRPC_LLVM_LIBRARY_DIR; }

std::string default_toolkit() { return chosen_or("CUDA_PATH", HOSTRPC_CUDA_PATH); }

std::vector<std::string> overriding_archs() {
  const std::string list = chosen_or("HOSTRPC_ARCH", "");
  SmallVector<StringRef> archs;
  SplitString(list, archs, ", ;");
  return {archs.begin(), archs.end()};
}

std::string default_rocm() { return chosen_or("ROCM_PATH", HOSTRPC_ROCM_PATH); }

std::vector<std::string> installed_gpu_archs() { return listed_archs("nvptx-arch", "sm_"); }

std::vector<std::string> installed_amd_archs() { return listed_archs("amdgpu-arch", "gfx"); }

}  // namespace hostrpc
