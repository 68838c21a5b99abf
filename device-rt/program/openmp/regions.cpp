// The start and end of a parallel region. Neither involves the host.
#include "device-rt/program/openmp/team.h"

namespace hostrpc::program {

constinit thread_local Member member;
constinit thread_local Controls own_controls{};
constinit thread_local Loop loop{};

// What the thread that starts a region returns to.
struct Region {
  Member member;
  Controls controls;
  Loop loop;
  const char *place;  // Null unless the region is to be reported.
  uint64_t start_time;
  uint32_t threads;
};
static_assert(sizeof(Region) <= kRegionBytes);

namespace {

constinit thread_local int threads_asked;

uint32_t choose_threads(int asked, const Controls &given) {
  const Threads &device = __hostrpc_layout.threads;
  if (team().threads != 0 || !given.allows_teams) return 1;
  auto threads = static_cast<uint32_t>(asked > 0 ? asked : given.threads);
  if (threads > device.limit) threads = device.limit;
  if (threads <= device.capacity) return threads;
  static bool has_told;
  if (!given.is_dynamic && !has_told) __hostrpc_host_too_many_threads(threads);
  has_told |= !given.is_dynamic;
  return device.capacity;
}

void give_order(uint32_t threads) {
  constexpr uint64_t kSerial = uint64_t{1} << 32;
  publish(team().order, (load(team().order) & -kSerial) + kSerial + threads);
}

uint64_t stack_bytes_for(uint32_t threads) {
  constexpr uint64_t kAlignment = 16;
  const Threads &device = __hostrpc_layout.threads;
  const uint64_t share = device.stacks_bytes / (threads - 1) & -kAlignment;
  return share < device.most_stack_bytes ? share : device.most_stack_bytes;
}

}  // namespace
}  // namespace hostrpc::program

using namespace hostrpc::program;

extern "C" {

Team __hostrpc_team;

void __hostrpc_run_program();

// The kernel's body.
void __hostrpc_run_threads() {
  if ((__hostrpc_gpu_lane() & ((1U << __hostrpc_gpu_lane_bits()) - 1)) != 0) return;
  if (__hostrpc_gpu_block() != 0) return __hostrpc_work();
  if (__hostrpc_gpu_lane() != 0) return;
  __hostrpc_start_thread_locals();
  __hostrpc_stack_top = __hostrpc_layout.stack_top;
  __hostrpc_stack_limit = __hostrpc_layout.stack_limit;
  __hostrpc_run_program();
  give_order(kStop);
}

// The link puts these around each region. If the first returns false, the thread runs it alone.
[[gnu::noinline]] bool __hostrpc_region_begin(Region *region, const char *place, bool may_fork) {
  const bool is_reported = __hostrpc_layout.threads.reports_regions && team().threads == 0;
  region->member = member;
  region->controls = controls();
  region->loop = loop;
  region->threads = may_fork ? choose_threads(threads_asked, region->controls) : 1;
  region->place = is_reported ? place : nullptr;
  if (is_reported) region->start_time = __hostrpc_host_wall_time();
  threads_asked = 0;
  ++controls_to_change().level;
  member = {.controls = ControlsAt::kThread};
  return region->threads != 1;
}

[[gnu::noinline]] void __hostrpc_collective_fork(const Region *region, uint32_t number,
                                                 void *arguments) {
  Team &all = team();
  all.threads = region->threads;
  all.region = number;
  all.arguments = arguments;
  all.stack_bytes = stack_bytes_for(region->threads);
  all.controls = own_controls;
  store(all.finished_blocks, 0U);
  give_order(region->threads);
  await([&, blocks = blocks_for(region->threads)] { return load(all.finished_blocks) == blocks; });
  all.loops_begun = member.loops_begun;
  all.threads = 0;
}

[[gnu::noinline]] void __hostrpc_region_end(const Region *region) {
  member = region->member;
  member.controls = ControlsAt::kThread;
  own_controls = region->controls;
  loop = region->loop;
  if (region->place != nullptr)
    __hostrpc_host_region_ended(region->place, region->threads, region->start_time);
}

GlobalId __kmpc_global_thread_num(Source * /*unused*/) { return 0; }

void __kmpc_push_num_threads(Source * /*unused*/, GlobalId /*unused*/, int threads) {
  threads_asked = threads;
}

void __kmpc_push_proc_bind(Source * /*unused*/, GlobalId /*unused*/, int /*policy*/) {}

bool __hostrpc_team_is_running() { return team().threads != 0; }

uint64_t __hostrpc_team_stack_bytes() {
  return __hostrpc_thread_index() != 0 ? team().stack_bytes : 0;
}
}
