// Registers __managed__ variables as nvcc's code does. CUDA sets the host's pointers to them when
// it loads their module, which the first use asks for, so that a program can still fork before it.
#include "host-rt/hooks/cuda/managed_variables.h"

#include <hostrpc/image.h>
#include <stdio.h>
#include <stdlib.h>

#include "host-rt/hooks/cuda/last_error.h"

extern "C" {
void __cudaRegisterManagedVar(void **handle, void **pointer, const char *device_address,
                              const char *name, int is_extern, size_t size, int is_constant,
                              int is_global);
char __cudaInitModule(void **handle);

[[gnu::visibility("hidden")]] bool __hostrpc_managed_is_ready = false;
}

namespace hostrpc::hooks {

// A row of the table that the link generates.
struct ManagedVariable {
  void **pointer;
  const char *name;
  size_t size;
};

namespace {

struct {
  const ManagedVariable *begin() const { return rows; }
  const ManagedVariable *end() const { return rows + count; }

  void **handle;
  const ManagedVariable *rows;
  size_t count;
  int device;  // Where the module was first loaded.
} variables;

bool is_ready() { return __atomic_load_n(&__hostrpc_managed_is_ready, __ATOMIC_ACQUIRE); }

bool load_module() {
  if (!cuda_succeeds([] { return __cudaInitModule(variables.handle) != 0 ? kSuccess : 1; }))
    return false;
  if (__atomic_exchange_n(&__hostrpc_managed_is_ready, true, __ATOMIC_ACQ_REL)) return true;
  const Place place = RuntimeApi::current_place();
  __atomic_store_n(&variables.device, place.device, __ATOMIC_RELAXED);
  for (const ManagedVariable &variable : variables)
    RuntimeApi::record(Allocated::kManaged, *variable.pointer, variable.size, place);
  return true;
}

bool has_every_pointer() {
  bool has_all = true;
  for (const ManagedVariable &variable : variables) has_all &= *variable.pointer != nullptr;
  return has_all;
}

// A host function may name a variable, and its thread must not call CUDA.
void *load_before_kernels_run(const void * /*stub*/) {
  load_module();
  return nullptr;
}

}  // namespace

void forget_managed_variables_of(int device) {
  if (device == __atomic_load_n(&variables.device, __ATOMIC_RELAXED))
    __atomic_store_n(&__hostrpc_managed_is_ready, false, __ATOMIC_RELEASE);
}

void withdraw_managed_variables(void **handle) {
  if (handle != variables.handle) return;
  __hostrpc_remove_kernels(&variables);
  if (!is_ready()) return;
  for (const ManagedVariable &variable : variables)
    __hostrpc_freed(*variable.pointer, __hostrpc_allocation_serial(*variable.pointer));
}

extern "C" [[gnu::visibility("hidden")]] void __hostrpc_register_managed(
    void **handle, const ManagedVariable *rows, size_t count) {
  variables = {handle, rows, count, 0};
  for (const auto &[pointer, name, size] : variables)
    __cudaRegisterManagedVar(handle, pointer, name, name, 0, size, 0, 0);
  __hostrpc_add_kernels(&variables, {nullptr, load_before_kernels_run});
}

extern "C" [[gnu::visibility("hidden")]] void __hostrpc_make_managed_ready() {
  __hostrpc_before_wait("CUDA to load a __managed__ variable");
  // After a fault CUDA refuses, though a launch may have set the pointers.
  if (load_module() || has_every_pointer()) return;
  fprintf(stderr,
          "hostrpc: the program uses a __managed__ variable, and CUDA cannot load it; check that "
          "cudaFree(0) succeeds, that the program is built for this GPU, and that its "
          "variables fit\n");
  abort();
}

}  // namespace hostrpc::hooks
