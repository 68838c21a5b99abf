// A vendor's library, for use in a child process: whatever goes wrong ends that with a message.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>

namespace hostrpc::info {

class VendorLibrary {
 public:
  // Takes the first that loads.
  explicit VendorLibrary(std::initializer_list<const char *> names) {
    for (const char *name : names) {
      if (handle_ == nullptr) handle_ = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    }
  }

  bool is_loaded() const { return handle_ != nullptr; }

  // The arguments must have the types of the function's parameters.
  template <typename Result = int, typename... Arguments>
  Result call(const char *name, Arguments... arguments) const {
    void *function = dlsym(handle_, name);
    if (function == nullptr) give_up(dlerror());
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  [[noreturn]] static void give_up(const std::string &reason) {
    std::puts(reason.c_str());
    std::exit(1);
  }

 private:
  void *handle_ = nullptr;
};

}  // namespace hostrpc::info
