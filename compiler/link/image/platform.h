// What the link does differently for each vendor's runtime.
#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include "compiler/link/inputs/options.h"
#include "compiler/pass/emit/host_module.h"

namespace hostrpc::link {

struct DeviceProgram {
  std::string arch;
  std::string features;
  std::string stem;  // Starts the names of the program's files.
  std::unique_ptr<llvm::Module> module;
};

// What the pass makes of one platform's units.
struct Forwarded {
  std::vector<DeviceProgram> programs;  // Oldest architecture first.
  std::unique_ptr<llvm::Module> host;   // What the host's object holds beside the generated calls.
};

class Platform {
 public:
  explicit Platform(const Options &options) : options_(options) {}
  virtual ~Platform() = default;

  // Keeps apart the files of two platforms in one link.
  virtual llvm::StringRef file_prefix() const { return ""; }
  // Whether the host can name the value, as it can kernels and the variables that it copies to.
  virtual bool is_entry(const llvm::GlobalValue &value) const;
  // Runs after the pass, and ahead of our device runtime's link.
  virtual llvm::Error link_vendors_runtime(DeviceProgram & /*program*/) const {
    return llvm::Error::success();
  }

  // `programs` are oldest first, and have been through the pass and linked with the device runtime.
  virtual llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> build_image(
      llvm::MutableArrayRef<DeviceProgram> programs) const = 0;
  // Adds the image to `host`, with the code that registers its kernels and variables.
  virtual llvm::Error embed_image(llvm::Module &host, llvm::ArrayRef<char> image) const = 0;
  // Runs once `host` is complete, for a platform whose images do not share one section of entries.
  virtual void register_entries(llvm::Module & /*host*/,
                                llvm::ArrayRef<std::string> /*unit_ids*/) const {}
  virtual pass::HostBinding binding() const = 0;

  struct HostLibraries {
    llvm::StringRef hooks_archive;  // In lib/hostrpc.
    std::vector<std::string> vendors;
    std::vector<std::string> hooked_calls;
  };

  // The vendor's libraries must follow the hooks, which refer to them. So this also takes them out
  // of the linker's `arguments`.
  virtual HostLibraries take_libraries(std::vector<std::string> &arguments,
                                       const pass::CallTable &table) const = 0;

  // Refuses calls that the platform lacks. Empties the linker's `log` if the error says it all.
  virtual llvm::Error check_host_link(std::string & /*log*/, bool /*has_linked*/) const {
    return llvm::Error::success();
  }

 protected:
  const Options &options() const { return options_; }

 private:
  const Options &options_;
};

}  // namespace hostrpc::link
