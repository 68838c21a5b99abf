// The functions of omp.h that ask about the environment, or change it.
#include "device-rt/program/openmp/team.h"

using namespace hostrpc::program;

namespace {

constexpr double kNanosecond = 1e-9;

// What is known of the region at that level: `in_team` if it is the team's, and else `alone`.
int at_level(int level, uint32_t in_team, int alone) {
  if (level < 0 || level > controls().level) return -1;
  return team().threads != 0 && level == team().controls.level ? static_cast<int>(in_team) : alone;
}

}  // namespace

extern "C" {

int omp_get_thread_num() { return static_cast<int>(member.number); }
int omp_get_num_threads() { return static_cast<int>(member.threads); }
int omp_get_max_threads() { return controls().threads; }
void omp_set_num_threads(int threads) { controls_to_change().threads = threads > 0 ? threads : 1; }
int omp_get_num_procs() { return static_cast<int>(__hostrpc_layout.threads.capacity); }
int omp_get_thread_limit() { return static_cast<int>(__hostrpc_layout.threads.limit); }
int omp_get_dynamic() { return controls().is_dynamic ? 1 : 0; }
void omp_set_dynamic(int is_dynamic) { controls_to_change().is_dynamic = is_dynamic != 0; }

int omp_in_parallel() { return team().threads != 0 ? 1 : 0; }
int omp_get_level() { return controls().level; }
int omp_get_active_level() { return omp_in_parallel(); }
int omp_get_ancestor_thread_num(int level) { return at_level(level, __hostrpc_thread_index(), 0); }
int omp_get_team_size(int level) { return at_level(level, team().threads, 1); }

int omp_get_supported_active_levels() { return 1; }
int omp_get_max_active_levels() { return controls().allows_teams ? 1 : 0; }
int omp_get_nested() { return 0; }

void omp_set_max_active_levels(int levels) {
  if (levels >= 0) controls_to_change().allows_teams = levels != 0;
}

void omp_set_nested(int is_allowed) {
  if (is_allowed != 0) omp_set_max_active_levels(1);
}

void omp_set_schedule(uint32_t schedule, int chunk) {
  const auto kind = static_cast<Schedule>(schedule & ~kMonotonic);
  if (kind < Schedule::kStatic || kind > Schedule::kAuto) return;
  Controls &changed = controls_to_change();
  changed.schedule = schedule;
  changed.chunk = chunk > 0 && kind != Schedule::kAuto ? chunk : 0;
}

void omp_get_schedule(uint32_t *schedule, int *chunk) {
  const Controls now = controls();
  const bool is_static = static_cast<Schedule>(now.schedule & ~kMonotonic) == Schedule::kStatic;
  *schedule = now.schedule;
  *chunk = now.chunk != 0 || is_static ? now.chunk : 1;
}

double omp_get_wtime() { return static_cast<double>(__hostrpc_host_wall_time()) * kNanosecond; }
double omp_get_wtick() { return kNanosecond; }

// The program sees one device, its own, whose threads are bound to no places.
int omp_get_cancellation() { return 0; }
int omp_get_max_task_priority() { return 0; }
int omp_get_proc_bind() { return 0; }
int omp_get_num_places() { return 0; }
int omp_get_place_num() { return -1; }
int omp_get_place_num_procs(int /*place*/) { return 0; }
void omp_get_place_proc_ids(int /*place*/, int * /*ids*/) {}
int omp_get_partition_num_places() { return 0; }
void omp_get_partition_place_nums(int * /*places*/) {}
int omp_get_num_devices() { return 0; }
int omp_get_default_device() { return 0; }
int omp_get_device_num() { return 0; }
int omp_get_initial_device() { return 0; }
int omp_is_initial_device() { return 1; }
int omp_get_num_teams() { return 1; }
int omp_get_team_num() { return 0; }
int omp_get_max_teams() { return 0; }
int omp_get_teams_thread_limit() { return 0; }
}
