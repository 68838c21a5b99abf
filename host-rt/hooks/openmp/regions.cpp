// libomptarget has no hook ahead of a region, so the link redirects the call that clang makes.
#include "host-rt/api/openmp_entry_points.h"

namespace {

// The start of libomptarget's KernelArgsTy.
struct KernelArguments {
  uint32_t version, count;
  void *arrays[6];
  uint64_t trip_count, flags;
};
constexpr uint64_t kNoWait = 1;

}  // namespace

extern "C" {

int omp_get_default_device();
int omp_get_num_devices();
int __real___tgt_target_kernel(void *place, int64_t device, int32_t teams, int32_t threads,
                               void *kernel, void *arguments);

int __wrap___tgt_target_kernel(void *place, int64_t device, int32_t teams, int32_t threads,
                               void *kernel, void *arguments) {
  constexpr int64_t kDefaultDevice = -1;
  auto run = [&] {
    return __real___tgt_target_kernel(place, device, teams, threads, kernel, arguments);
  };
  const int64_t chosen = device == kDefaultDevice ? omp_get_default_device() : device;
  // The region then runs its host version, or libomptarget reports the number.
  if (chosen < 0 || chosen >= omp_get_num_devices()) return run();
  return __hostrpc_openmp_run(
      static_cast<int>(chosen), (static_cast<KernelArguments *>(arguments)->flags & kNoWait) != 0,
      [](void *call) { return (*static_cast<decltype(run) *>(call))(); }, &run);
}
}
