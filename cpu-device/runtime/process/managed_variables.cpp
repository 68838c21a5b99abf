#include "cpu-device/runtime/process/managed_variables.h"

#include <algorithm>

#include "cpu-device/runtime/process/memory.h"

namespace hostrpc::cpu {

ManagedVariables &ManagedVariables::instance() {
  static auto *const variables = new ManagedVariables;
  return *variables;
}

void ManagedVariables::add(const void *image, const char *name, void **host_pointer) {
  const std::lock_guard lock(mutex_);
  images_[image].emplace(name, Variable{host_pointer});
}

void ManagedVariables::remove_image(const void *image) {
  const std::lock_guard lock(mutex_);
  images_.erase(image);
}

uint64_t ManagedVariables::attach(const void *image, const std::string &name,
                                  const FirstValue &value) {
  const std::lock_guard lock(mutex_);
  const auto found = images_[image].find(name);
  if (found == images_[image].end()) return 0;
  Variable &variable = found->second;
  if (variable.contexts == 0) {
    variable.allocation = VariableMemory::instance().allocate(value.bytes + value.alignment);
    variable.place = {0, round_up(variable.allocation, value.alignment), value.bytes};
    auto *data = reinterpret_cast<char *>(variable.place.address);
    std::ranges::copy(value.start, data);
    *variable.host_pointer = data;
  }
  ++variable.contexts;
  return variable.place.address;
}

void ManagedVariables::detach(const void *image) {
  const std::lock_guard lock(mutex_);
  for (auto &[name, variable] : images_[image]) {
    if (variable.contexts == 0) continue;
    if (--variable.contexts == 0) VariableMemory::instance().free(variable.allocation);
  }
}

std::optional<VariableEntry> ManagedVariables::starting_at(const void *address) {
  const std::lock_guard lock(mutex_);
  for (const auto &[image, variables] : images_) {
    for (const auto &[name, variable] : variables) {
      if (variable.contexts != 0 && variable.place.address == reinterpret_cast<uint64_t>(address))
        return variable.place;
    }
  }
  return std::nullopt;
}

}  // namespace hostrpc::cpu
