// Registers a source file's device variables and kernels for as long as it is loaded.
#pragma once

#include <cuda_runtime_api.h>
#include <hostrpc/detail/host_symbols.h>
#include <hostrpc/detail/module_state.h>
#include <hostrpc/detail/own_runtime.h>

// Each file has its own of all this, as without -rdc each is a module, and each library may have
// a CUDA runtime of its own.
namespace hostrpc::detail {
namespace {

template <typename Call>
bool cuda_succeeds(Call call) {
  return succeeds_unseen<cudaPeekAtLastError, cudaGetLastError>(call);
}

class Registration {
 public:
  explicit Registration(const void *shadow, HostWrapper wrapper = nullptr,
                        const char *description = nullptr) noexcept
      : symbol_{wire::kModuleVersion, shadow, variable_address, wrapper, description} {
    __hostrpc_add_symbol(&symbol_);
  }
  Registration(const Registration &) = delete;
  Registration &operator=(const Registration &) = delete;
  ~Registration() { __hostrpc_remove_symbol(&symbol_); }

 private:
  static uint64_t variable_address(const void *shadow) {
    void *address = nullptr;
    const bool found = cuda_succeeds([&] { return cudaGetSymbolAddress(&address, shadow); });
    return found ? reinterpret_cast<uint64_t>(address) : 0;
  }

  HostSymbol symbol_;
};

// The host cannot name the state itself, as the modules' shadows of it would be merged.
// NOLINTBEGIN(misc-definitions-in-headers)
__device__ wire::ModuleState *state_of_this_file = &module_state<wire::kModuleVersion>;

const void *shadow_of_this_file() noexcept {
  return static_cast<const void *>(&state_of_this_file);
}

const Registration this_file(shadow_of_this_file());

// CUDA names a file's module only by one of its kernels.
__global__ void kernel_of_this_file() {}

class KernelRegistration {
 public:
  KernelRegistration() noexcept {
    __hostrpc_add_kernels(this, {reinterpret_cast<const void *>(kernel_of_this_file), function_of});
  }
  KernelRegistration(const KernelRegistration &) = delete;
  KernelRegistration &operator=(const KernelRegistration &) = delete;
  ~KernelRegistration() { __hostrpc_remove_kernels(this); }

 private:
  static void *function_of(const void *stub) {
    cudaFunction_t function = nullptr;
    const bool found = cuda_succeeds([&] { return cudaGetFuncBySymbol(&function, stub); });
    return found ? function : nullptr;
  }
};

const KernelRegistration kernels_of_this_file;
// NOLINTEND(misc-definitions-in-headers)

}  // namespace
}  // namespace hostrpc::detail
