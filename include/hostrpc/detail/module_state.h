// Puts the device runtime on a variable that the host finds and binds.
#pragma once

#define HOSTRPC_INTRINSICS "hostrpc/device/cuda_intrinsics.h"

#include <hostrpc/device/buffer_call.h>
#include <hostrpc/device/scalar_call.h>
#include <hostrpc/module_format.h>

namespace hostrpc {

// As a template it is one for each module, with or without -rdc, and has a symbol that the host
// can predict.
template <int kVersion>
__device__ wire::ModuleState module_state;

namespace detail {

HOSTRPC_INLINED inline wire::ModuleState &state() { return module_state<wire::kModuleVersion>; }

}  // namespace detail

namespace device {

HOSTRPC_INLINED inline const wire::Binding &binding() { return detail::state().binding; }

// An unbound module knows no site, so the check is left to the path that asks for one.
HOSTRPC_INLINED inline void require_binding() {}

HOSTRPC_INLINED inline Bounds find_heap_block(uint64_t /*pointer*/) { return {}; }

}  // namespace device
}  // namespace hostrpc
