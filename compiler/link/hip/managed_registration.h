// HIP allocates a __managed__ variable, fills it from the host, and sets a pointer to it on either
// side.
#pragma once

#include "compiler/link/image/managed_variables.h"

namespace hostrpc::link {

class ManagedRegistration {
 public:
  // The device's code keeps only the pointers.
  llvm::Error take_from(llvm::MutableArrayRef<DeviceProgram> programs);
  // `host` has the code that registers the image.
  llvm::Error add_to(llvm::Module &host);

 private:
  std::vector<ManagedVariable> variables_;
  std::unique_ptr<llvm::Module> values_;  // What the variables start with.
};

}  // namespace hostrpc::link
