// What libhostrpc exports to generated code.
#include <hostrpc/abi.h>
#include <hostrpc/image.h>
#include <hostrpc/kernel_source.h>
#include <hostrpc/leaving.h>

#include "host-rt/backends/cuda/driver.h"
#include "host-rt/base/fatal.h"
#include "host-rt/call/invoke.h"
#include "host-rt/runtime/exit.h"
#include "host-rt/runtime/runtime.h"

using hostrpc::Invocation;
using hostrpc::Runtime;

int64_t __kmpc_host_rpc_get_arg(void *desc, int32_t index) {
  return static_cast<int64_t>(static_cast<Invocation *>(desc)->arguments[index]);
}

void __kmpc_host_rpc_set_ret_val(void *desc, int64_t value) {
  static_cast<Invocation *>(desc)->result = value;
}

void __hostrpc_register_image(const hostrpc::Image *image) {
  Runtime::instance().add_image(*image);
}

void __hostrpc_unregister_image(const hostrpc::Image *image) {
  Runtime::instance().remove_image(*image);
}

void __hostrpc_before_wait(const char *call) {
  if (const hostrpc::CallSite *site = hostrpc::current_call()) {
    fatal(*site,
          std::string("it calls ") + call + ", which can wait for the kernel that is calling it");
  }
}

bool __hostrpc_is_leaving() { return hostrpc::is_leaving(); }

void __hostrpc_before_teardown(void *dso_handle) {
  if (hostrpc::is_leaving()) hostrpc::stop_before_teardown(dso_handle);
}

void __hostrpc_before_exit(int status) { hostrpc::before_exit(status); }

void __hostrpc_before_launch() { Runtime::instance().before_launch(hostrpc::Api::kCuda); }

void __hostrpc_before_launch_in(void *stream) {
  Runtime::instance().before_launch(hostrpc::Api::kCuda, stream);
}

void __hostrpc_add_kernels(const void *key, hostrpc::KernelSource source) {
  Runtime::instance().add_kernels(key, source);
}

void __hostrpc_remove_kernels(const void *key) { Runtime::instance().remove_kernels(key); }

void __hostrpc_after_failure(int status) {
  // These two say that CUDA must not be called now: after main, or from a stream's callback.
  if (status != hostrpc::cuda::kDeinitialized && status != hostrpc::cuda::kNotPermitted)
    Runtime::instance().after_failure();
}
