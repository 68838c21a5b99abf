// The side files of a command: those that come with libhostrpc by their names, and any by its path.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include "common/contracts/contract_set.h"
#include "compiler/driver/driver.h"

namespace hostrpc::driver {

using namespace llvm;

namespace {

constexpr StringLiteral kExtension = ".contracts";

std::vector<std::string> shipped_names(const std::string &folder) {
  std::vector<std::string> names;
  std::error_code failure;
  for (sys::fs::directory_iterator file(folder, failure), end; !failure && file != end;
       file.increment(failure)) {
    if (StringRef name = sys::path::filename(file->path()); name.consume_back(kExtension))
      names.push_back(name.str());
  }
  llvm::sort(names);
  return names;
}

// A build may well have a program or a folder named hdf5, which must not hide the shipped file.
bool is_side_file(const std::string &path) {
  if (!sys::fs::is_regular_file(path)) return false;
  const auto contents = MemoryBuffer::getFile(path);
  return contents && contracts::has_header((*contents)->getBuffer());
}

}  // namespace

Error find_side_files(CommandLine &line, const std::string &prefix) {
  const std::string folder = prefix + "/share/hostrpc/contracts/";
  for (std::string &file : line.contract_files) {
    if (file.find_first_of("./") != std::string::npos || is_side_file(file)) continue;
    const std::vector<std::string> names = shipped_names(folder);
    if (is_contained(names, file)) {
      file.insert(0, folder).append(kExtension);
    } else if (!sys::fs::exists(file)) {
      return createStringError("--hostrpc-contracts takes a file or one of " + join(names, ", ") +
                               ", and there is no '" + file + "'");
    }
  }
  return Error::success();
}

bool side_files_are_sound(const CommandLine &line) {
  contracts::ContractSet set;
  bool are_sound = true;
  for (const std::string &path : line.contract_files) {
    for (const contracts::Mistake &mistake : set.add_file(path)) {
      errs() << mistake.text() + "\n";
      are_sound = false;
    }
  }
  return are_sound;
}

}  // namespace hostrpc::driver
