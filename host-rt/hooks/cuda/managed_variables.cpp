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

// An image's variables. The link generates this, with all but `rows` and `count` zero.
struct ManagedModule {
  const ManagedVariable *begin() const { return rows; }
  const ManagedVariable *end() const { return rows + count; }

  const ManagedVariable *rows;
  size_t count;
  void **handle;
  ManagedModule *next;
  int device;  // Where the module was first loaded.
  int is_loaded;
};

namespace {

ManagedModule *modules = nullptr;

void set_ready(bool is_ready) {
  __atomic_store_n(&__hostrpc_managed_is_ready, is_ready, __ATOMIC_RELEASE);
}

bool load(ManagedModule &module) {
  if (!cuda_succeeds([&] { return __cudaInitModule(module.handle) != 0 ? kSuccess : 1; }))
    return false;
  if (__atomic_exchange_n(&module.is_loaded, 1, __ATOMIC_ACQ_REL) != 0) return true;
  const Place place = RuntimeApi::current_place();
  __atomic_store_n(&module.device, place.device, __ATOMIC_RELAXED);
  for (const ManagedVariable &variable : module)
    RuntimeApi::record(Allocated::kManaged, *variable.pointer, variable.size, place);
  return true;
}

bool load_modules() {
  bool loaded_all = true;
  for (ManagedModule *module = modules; module != nullptr; module = module->next)
    loaded_all &= load(*module);
  if (loaded_all) set_ready(true);
  return loaded_all;
}

bool has_every_pointer() {
  bool has_all = true;
  for (const ManagedModule *module = modules; module != nullptr; module = module->next) {
    for (const ManagedVariable &variable : *module) has_all &= *variable.pointer != nullptr;
  }
  return has_all;
}

// A host function may name a variable, and its thread must not call CUDA.
void *load_before_kernels_run(const void * /*stub*/) {
  load_modules();
  return nullptr;
}

}  // namespace

void forget_managed_variables_of(int device) {
  for (ManagedModule *module = modules; module != nullptr; module = module->next) {
    if (device != __atomic_load_n(&module->device, __ATOMIC_RELAXED)) continue;
    __atomic_store_n(&module->is_loaded, 0, __ATOMIC_RELEASE);
    set_ready(false);
  }
}

void withdraw_managed_variables(void **handle) {
  ManagedModule **link = &modules;
  while (*link != nullptr && (*link)->handle != handle) link = &(*link)->next;
  const ManagedModule *module = *link;
  if (module == nullptr) return;
  *link = module->next;
  __hostrpc_remove_kernels(module);
  if (__atomic_load_n(&module->is_loaded, __ATOMIC_ACQUIRE) == 0) return;
  for (const ManagedVariable &variable : *module)
    __hostrpc_freed(*variable.pointer, __hostrpc_allocation_serial(*variable.pointer));
}

extern "C" [[gnu::visibility("hidden")]] void __hostrpc_register_managed(void **handle,
                                                                         ManagedModule *module) {
  module->handle = handle;
  module->next = modules;
  modules = module;
  set_ready(false);
  for (const auto &[pointer, name, size] : *module)
    __cudaRegisterManagedVar(handle, pointer, name, name, 0, size, 0, 0);
  __hostrpc_add_kernels(module, {nullptr, load_before_kernels_run});
}

extern "C" [[gnu::visibility("hidden")]] void __hostrpc_make_managed_ready() {
  __hostrpc_before_wait("CUDA to load a __managed__ variable");
  // After a fault CUDA refuses, though a launch may have set the pointers.
  if (load_modules() || has_every_pointer()) return;
  fprintf(stderr,
          "hostrpc: the program uses a __managed__ variable, and CUDA cannot load it; check that "
          "cudaFree(0) succeeds, that the program is built for this GPU, and that its "
          "variables fit\n");
  abort();
}

}  // namespace hostrpc::hooks
