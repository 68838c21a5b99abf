#include "host-rt/backends/cuda/driver.h"

#include <vector>

#include "host-rt/base/fatal.h"

namespace hostrpc::cuda {

bool is_sticky(Status status) {
  switch (status) {
    case 214:  // Uncorrectable ECC error.
    case 220:  // Uncorrectable NVLink error.
    case 226:  // Contained error.
    case 700:  // Illegal address.
    case 702:  // Launch timeout.
    case 710:  // Assertion.
    case 714:  // Hardware stack error.
    case 715:  // Illegal instruction.
    case 716:  // Misaligned address.
    case 717:  // Invalid address space.
    case 718:  // Invalid program counter.
    case 719:  // Launch failure.
    case 721:  // Tensor memory leak.
    case 810:  // MPS client terminated.
    case 911:  // External device.
      return true;
    default: return false;
  }
}

std::optional<Driver> Driver::load(const char *library) {
  const auto loaded = SharedLibrary::open(library);
  if (!loaded) return std::nullopt;
  return Driver{{loaded, library, "; a driver for CUDA 12 or later is needed"}};
}

std::string Driver::name_of(Status status) const {
  const char *name = nullptr;
  get_error_name(status, &name);
  return name != nullptr ? name : std::to_string(status);
}

void Driver::check(Status status, const char *action) const {
  if (status != kSuccess) fatal(std::string("cannot ") + action + ": " + name_of(status));
}

ContextHandle *Driver::current_context() const {
  ContextHandle *handle = nullptr;
  return ctx_get_current(&handle) == kSuccess ? handle : nullptr;
}

bool Driver::has_primary_context(int device) const {
  unsigned flags = 0;
  int is_active = 0;
  return primary_ctx_get_state(device, &flags, &is_active) != kSuccess || is_active != 0;
}

// Retaining one that is not active would create it.
bool Driver::is_primary_context(const ContextHandle *context, int device) const {
  ContextHandle *primary = nullptr;
  if (!has_primary_context(device) || primary_ctx_retain(&primary, device) != kSuccess)
    return false;
  primary_ctx_release(device);
  return primary == context;
}

// A kernel that cannot be loaded now says so at its launch.
void Driver::load_kernels(void *module) const {
  unsigned count = 0;
  if (func_load == nullptr || module_get_function_count(&count, module) != kSuccess || count == 0)
    return;
  std::vector<void *> functions(count);
  if (module_enumerate_functions(functions.data(), count, module) != kSuccess) return;
  for (void *function : functions) func_load(function);
}

std::optional<unsigned long long> Driver::id_of(ContextHandle *context) const {
  unsigned long long id = 0;
  if (context == nullptr || ctx_get_id(context, &id) != kSuccess) return std::nullopt;
  return id;
}

}  // namespace hostrpc::cuda
