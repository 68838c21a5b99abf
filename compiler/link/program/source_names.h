// Reports name a host call as the source does, though the optimiser may have chosen another
// function, or the device's C library may make the call on the program's behalf.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Instructions.h>

#include <set>

namespace hostrpc::program {

class SourceNames {
 public:
  // Before any step has changed a call.
  explicit SourceNames(llvm::Module &program);

  // Once each host call has its route.
  void label_host_calls(llvm::Module &program) const;

 private:
  using Strings = llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>;

  struct Origins {
    Strings names;
    Strings places;
  };

  void add_origin(const llvm::CallBase &call, llvm::StringRef name, Origins &origins) const;
  Origins origins_of(llvm::Function &function) const;

  llvm::StringMap<Strings> by_place_;  // A macro has all its calls at one place.
};

}  // namespace hostrpc::program
