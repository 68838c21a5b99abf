// What libhostrpc exports to generated code, the hooks and a whole program's launcher.
#include <hostrpc/abi.h>
#include <hostrpc/after_wait.h>
#include <hostrpc/detail/own_runtime.h>
#include <hostrpc/image.h>
#include <hostrpc/leaving.h>
#include <hostrpc/whole_program.h>

#include "host-rt/api/api.h"
#include "host-rt/api/hip_entry_points.h"
#include "host-rt/api/launch_entry_points.h"
#include "host-rt/backends/hip/backend.h"
#include "host-rt/backends/openmp/backend.h"
#include "host-rt/base/kernel_output.h"
#include "host-rt/base/rest.h"
#include "host-rt/reports/observer.h"

using namespace hostrpc;

namespace {

void end_wait(Api api, Finished finished) {
  if (finished.scope == Finished::kUnknown) return runtime().end_wait();
  const bool is_stream = finished.scope == Finished::kStream;
  runtime().end_wait(api, is_stream ? std::optional(finished.stream) : std::nullopt);
}

}  // namespace

Runtime &hostrpc::runtime() {
  const auto load_backend = [](const std::string &library) {
    if (api_of(library) == Api::kHip) return hip::load_backend();
    if (api_of(library) == Api::kOpenMp) return openmp::OpenMpBackend::load(library);
    return cuda::CudaBackend::load(library);
  };
  // Never destroyed: exit handlers may launch kernels.
  static auto &instance = *new Runtime(load_backend);
  return instance;
}

int64_t __kmpc_host_rpc_get_arg(void *desc, int32_t index) {
  return static_cast<int64_t>(static_cast<Invocation *>(desc)->arguments[index]);
}

void __kmpc_host_rpc_set_ret_val(void *desc, int64_t value) {
  static_cast<Invocation *>(desc)->result = value;
}

void __hostrpc_register_image(const Image *image) { runtime().add_image(*image); }

void __hostrpc_unregister_image(const Image *image) { runtime().remove_image(*image); }

void __hostrpc_before_wait(const char *call) {
  if (const CallSite *site = current_call()) {
    fatal(*site,
          std::string("it calls ") + call + ", which can wait for the kernel that is calling it");
  }
}

void __hostrpc_before_shadow_access(const char *variable) {
  if (const CallSite *site = current_call()) {
    fatal(*site,
          std::string("it uses device variable '") + variable +
              "', which host code cannot. Pass the variable to it, or make that __managed__");
  }
}

void __hostrpc_after_wait() { flush_kernel_output(); }

bool __hostrpc_is_leaving() { return is_leaving(); }

void __hostrpc_before_teardown(void *dso_handle) {
  if (is_leaving()) stop_before_teardown(dso_handle);
}

void __hostrpc_before_exit(int status) { before_exit(status); }

void __hostrpc_before_launch() { runtime().before_launch(Api::kCuda, std::nullopt); }

void __hostrpc_before_launch_in(void *stream) { runtime().before_launch(Api::kCuda, stream); }

void __hostrpc_hip_before_launch() { runtime().before_launch(Api::kHip, std::nullopt); }

void __hostrpc_hip_before_launch_in(void *stream) { runtime().before_launch(Api::kHip, stream); }

void __hostrpc_after_launch() { runtime().after_launch(); }

void __hostrpc_begin_wait() { runtime().begin_wait(); }

void __hostrpc_end_wait(Finished finished) { end_wait(Api::kCuda, finished); }

void __hostrpc_hip_end_wait(Finished finished) { end_wait(Api::kHip, finished); }

void __hostrpc_add_kernels(const void *key, KernelSource source) {
  runtime().add_kernels(key, source);
}

void __hostrpc_remove_kernels(const void *key) { runtime().remove_kernels(key); }

void __hostrpc_after_failure(int status) {
  // These two say that CUDA must not be called now: after main, or from a stream's callback.
  if (status != cuda::kDeinitialized && status != cuda::kNotPermitted) runtime().after_failure();
}

ProgramSettings __hostrpc_begin_program() {
  Settings::suit_whole_program();
  const Settings settings = Settings::read();
  return {uint64_t{settings.stack_mebibytes} << 20, uint64_t{settings.heap_mebibytes} << 20,
          settings.prints_statistics};
}

void __hostrpc_end_program(int status) { exit_before_teardown(status); }

int64_t __hostrpc_time_rested() { return time_rested.count(); }

void __hostrpc_note_region(const char *place, uint32_t threads, uint64_t nanoseconds) {
  Reports::instance().statistics()->add_region(place, threads,
                                               std::chrono::nanoseconds(nanoseconds));
}

void __hostrpc_tell(const char *severity, const char *message) { tell(severity, message); }

void __hostrpc_fail(const char *message) { fatal(message); }
