// The images' __managed__ variables. All devices share them, so they last from an image's first
// load until no context has it.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "cpu-device/common/image_format.h"

namespace hostrpc::cpu {

class ManagedVariables {
 public:
  // Never destroyed: programs use the variables in their own destructors.
  static ManagedVariables &instance();

  void add(const void *image, const char *name, void **host_pointer);
  void remove_image(const void *image);

  struct FirstValue {
    uint64_t bytes;
    uint64_t alignment;
    std::span<const char> start;  // The rest is zeros.
  };

  // Counts a context that has the variable, and returns its address; or 0 if it is not managed.
  uint64_t attach(const void *image, const std::string &name, const FirstValue &value);
  void detach(const void *image);

  // The symbol calls take a managed variable by its own address.
  std::optional<VariableEntry> starting_at(const void *address);

 private:
  struct Variable {
    void **host_pointer;
    uint64_t contexts = 0;
    uint64_t allocation = 0;
    VariableEntry place = {};
  };

  std::mutex mutex_;
  std::map<const void *, std::map<std::string, Variable>> images_;
};

}  // namespace hostrpc::cpu
