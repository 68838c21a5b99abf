// What the pass has to know of the kind of device that a program is for.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace hostrpc::pass {

struct DeviceTarget {
  const char *name;  // As in device-rt-NAME.bc.
  unsigned global_space;
  std::optional<unsigned> shared_space;
  std::optional<unsigned> constant_space;
  bool has_hosts_va_list = false;
  uint32_t needs;  // What any image for it asks of the host, as Image::Need bits.

  // Whether a function that looks undefined comes from the driver or the vendor's libraries.
  bool (*provides)(llvm::StringRef function);
  // Brings a whole program, whose symbols still have their linkage, into the form that the pass
  // reads. A second run changes nothing.
  void (*prepare)(llvm::Module &program);
  // The size of a shared array that the launch gives its size.
  llvm::Value *(*dynamic_shared_bytes)(llvm::IRBuilder<> &builder, llvm::GlobalVariable &array);
};

extern const DeviceTarget kAmdGpuTarget;

// IR that names no triple counts as NVPTX.
const DeviceTarget &target_of(const llvm::Module &program);

}  // namespace hostrpc::pass
