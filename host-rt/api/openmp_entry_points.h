// What libhostrpc exports to the OpenMP hooks and to generated code.
#pragma once

#include <hostrpc/image.h>

#pragma GCC visibility push(default)
extern "C" {

extern const hostrpc::RuntimeHooks __hostrpc_openmp_hooks;

// Binds every image to `device`, and returns what `run` does with `region`. With
// `is_deferred`, the region may end only after that.
int __hostrpc_openmp_run(int device, bool is_deferred, int (*run)(void *region), void *region);

// What ompt_start_tool returns.
void *__hostrpc_openmp_tool();
}
#pragma GCC visibility pop
