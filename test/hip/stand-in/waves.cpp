// An AMD GPU's intrinsics, for waves that run in lockstep. See retarget.py.
#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <list>

#include "test/hip/stand-in/launch.h"
#include "test/lockstep/wave.h"

extern "C" char __start_hip_lds[], __stop_hip_lds[], stand_in_dynamic_lds[];

namespace hostrpc::hip_stand_in {
namespace {

using lockstep::LaneMask;
using lockstep::Wave;

constexpr const char *kTrap = "trap";

// The start of hsa_kernel_dispatch_packet_t.
struct DispatchPacket {
  uint16_t header, setup;
  std::array<uint16_t, 4> block;
  Extents threads;
  uint32_t private_bytes, group_bytes;
} packet;

// The start of the hidden arguments of code object version 5.
struct HiddenArguments {
  Extents grid;
  std::array<uint16_t, 3> block, remainder;
  std::array<uint64_t, 29> rest;
} hidden;

struct ResidentWave {
  ResidentWave(const Launch &launch, uint32_t first, uint32_t lanes)
      : first_thread(first),
        wave(launch.wave_width, ~LaneMask{0} >> (Wave::kMostLanes - lanes), [&](uint32_t lane) {
          stack_tops[lane] = __builtin_frame_address(0);
          launch.kernel(launch.arguments);
        }) {}

  uint32_t first_thread;
  bool is_at_barrier = false;
  std::array<const void *, Wave::kMostLanes> stack_tops{};
  Wave wave;
};

ResidentWave *current;
Extents block_index;

uint32_t thread_index(int dimension) {
  uint32_t rank = current->first_thread + current->wave.lane();
  for (int lower = 0; lower < dimension; ++lower) rank /= packet.block[lower];
  return rank % packet.block[dimension];
}

uint32_t lanes_below(uint32_t mask, uint32_t first) {
  const uint32_t count = std::clamp(current->wave.lane(), first, first + 32) - first;
  return std::popcount(mask & ((uint64_t{1} << count) - 1));
}

struct Block {
  Block(const Launch &launch, uint32_t number) {
    const auto [x, y, z] = launch.grid;
    index = {number % x, number / x % y, number / x / y};
    const uint32_t threads = launch.block[0] * launch.block[1] * launch.block[2];
    for (uint32_t first = 0; first < threads; first += launch.wave_width)
      waves.emplace_back(launch, first, std::min(launch.wave_width, threads - first));
  }

  Extents index;
  std::list<ResidentWave> waves;
};

// Gives each wave a turn. Returns false if one traps.
bool run_round(Block &block, std::minstd_rand &random) {
  block_index = block.index;
  for (ResidentWave &resident : block.waves) {
    current = &resident;
    Wave &wave = resident.wave;
    for (uint32_t steps = random() % 64; steps != 0; --steps) {
      if (resident.is_at_barrier || wave.has_ended()) break;
      wave.step(random);
      if (wave.fault().empty()) continue;
      if (wave.fault() != kTrap) std::fprintf(stderr, "stand-in: %s\n", wave.fault().c_str());
      return false;
    }
  }
  block.waves.remove_if([](const ResidentWave &resident) { return resident.wave.has_ended(); });
  if (std::ranges::all_of(block.waves, &ResidentWave::is_at_barrier)) {
    for (ResidentWave &resident : block.waves) resident.is_at_barrier = false;
  }
  return true;
}

}  // namespace

extern "C" {

bool stand_in_run(const Launch &launch) {
  for (size_t i = 0; i < launch.grid.size(); ++i) {
    packet.block[i] = hidden.block[i] = launch.block[i];
    packet.threads[i] = launch.grid[i] * launch.block[i];
  }
  hidden.grid = launch.grid;
  // An address in the group segment is 32 bits.
  packet.group_bytes =
      reinterpret_cast<uintptr_t>(stand_in_dynamic_lds) + launch.dynamic_shared_bytes;
  std::minstd_rand random(launch.wave_width);
  const auto [x, y, z] = launch.grid;
  std::list<Block> resident;
  for (uint32_t started = 0; started < x * y * z || !resident.empty();) {
    while (started < x * y * z && (resident.empty() || launch.is_cooperative))
      resident.emplace_back(launch, started++);
    if (!std::ranges::all_of(resident, [&](Block &block) { return run_round(block, random); })) {
      // Destroying a lane would unwind through device code.
      static auto &abandoned = *new std::list<Block>;
      abandoned.splice(abandoned.end(), resident);
      return false;
    }
    resident.remove_if([](const Block &block) { return block.waves.empty(); });
  }
  return true;
}

// If this call is all that a block has, it returns to the next block.
void __sanitizer_cov_trace_pc() {
  current->wave.stop_at(reinterpret_cast<uintptr_t>(__builtin_return_address(0)) - 1);
}
void __sanitizer_cov_cfs_init() {}

const void *amdgcn_dispatch_ptr() { return &packet; }
const void *amdgcn_implicitarg_ptr() { return &hidden; }
uint32_t amdgcn_workitem_id_x() { return thread_index(0); }
uint32_t amdgcn_workitem_id_y() { return thread_index(1); }
uint32_t amdgcn_workitem_id_z() { return thread_index(2); }
uint32_t amdgcn_workgroup_id_x() { return block_index[0]; }
uint32_t amdgcn_workgroup_id_y() { return block_index[1]; }
uint32_t amdgcn_workgroup_id_z() { return block_index[2]; }
uint32_t amdgcn_wavefrontsize() { return current->wave.width(); }
uint32_t amdgcn_mbcnt_lo(uint32_t mask, uint32_t sum) { return sum + lanes_below(mask, 0); }
uint32_t amdgcn_mbcnt_hi(uint32_t mask, uint32_t sum) { return sum + lanes_below(mask, 32); }

LaneMask amdgcn_ballot_i64(uint8_t vote) {
  const Wave::Offers &votes = current->wave.exchange(vote & 1);
  LaneMask found = 0;
  lockstep::for_each_lane(current->wave.active(),
                          [&](uint32_t lane) { found |= LaneMask{votes[lane]} << lane; });
  return found;
}
uint32_t amdgcn_ballot_i32(uint8_t vote) { return amdgcn_ballot_i64(vote); }

uint32_t amdgcn_readlane_i32(uint32_t value, uint32_t source) {
  Wave &wave = current->wave;
  if (wave.exchange(source)[std::countr_zero(wave.active())] != source)
    wave.fail("the lanes of a readlane name different sources");
  if ((wave.active() >> source & 1) == 0) wave.fail("a readlane's source is inactive");
  return wave.exchange(value)[source];
}

void amdgcn_wave_barrier() { current->wave.exchange(0); }
void amdgcn_s_barrier() {
  current->is_at_barrier = true;
  current->wave.exchange(0);
}
void amdgcn_s_sleep() {
  if (current->wave.lane() == static_cast<uint32_t>(std::countr_zero(current->wave.active())))
    sched_yield();
}
void amdgcn_trap() { current->wave.fail(kTrap); }

bool amdgcn_is_shared(const char *address) {
  return std::less_equal<>()(__start_hip_lds, address) && std::less<>()(address, __stop_hip_lds);
}
bool amdgcn_is_private(const void *address) {
  return std::less<>()(__builtin_frame_address(0), address) &&
         std::less<>()(address, current->stack_tops[current->wave.lane()]);
}
}

}  // namespace hostrpc::hip_stand_in
