#include "test/lockstep/machine.h"

#include <algorithm>

#include "host-rt/service/channel.h"
#include "test/lockstep/host_functions.h"
#include "test/lockstep/wave.h"

extern "C" {
hostrpc::wire::Binding __hostrpc_binding;
}

namespace hostrpc::lockstep {
namespace {

constexpr uint32_t kMostStepsInTurn = 64;
// Without a message or a wave's end. One lane that copies a whole bulk mailbox must not reach it.
constexpr uint32_t kMostIdleRounds = 12'000;

using Waves = std::vector<std::unique_ptr<Wave>>;

std::unique_ptr<Channel> open_channel(uint32_t ring_shift, uint32_t wrap_after) {
  Settings settings;
  settings.wrap_after = wrap_after;
  return std::make_unique<Channel>(ring_shift, settings);
}

Waves start_waves(const Launch &launch, const Kernel &kernel) {
  const LaneMask lanes = launch.lanes & ~LaneMask{0} >> (Wave::kMostLanes - launch.width);
  Waves waves;
  for (uint32_t wave = 0; wave < launch.waves; ++wave) {
    waves.push_back(std::make_unique<Wave>(launch.width, lanes, [&kernel, wave](uint32_t lane) {
      kernel(wave * Wave::kMostLanes + lane);
    }));
  }
  return waves;
}

void take_turn(Wave &wave, std::minstd_rand &random) {
  for (uint32_t steps = 1 + random() % kMostStepsInTurn;
       steps != 0 && !wave.has_ended() && wave.fault().empty(); --steps)
    wave.step(random);
}

}  // namespace

Machine::Machine(uint32_t ring_shift, uint32_t wrap_after)
    : channel_(open_channel(ring_shift, wrap_after)),
      state_(channel_->ring().first_device_state()) {
  channel_->add_image(0, {host_image(), {}, false});
  __hostrpc_binding = {};
  __hostrpc_binding.pinned = reinterpret_cast<uint64_t>(&channel_->ring().pinned());
  __hostrpc_binding.state = reinterpret_cast<uint64_t>(state_.get());
  __hostrpc_binding.ring_shift = ring_shift;
  served().clear();
}

Machine::~Machine() = default;

std::string Machine::run(const Launch &launch, const Kernel &kernel) {
  std::minstd_rand random(launch.seed);
  Waves waves = start_waves(launch, kernel);
  for (uint64_t round = 0, last_progress = launch.host_delay; !waves.empty(); ++round) {
    if (round > last_progress + kMostIdleRounds) return kDeadlock;
    std::ranges::shuffle(waves, random);
    for (const std::unique_ptr<Wave> &wave : waves) {
      take_turn(*wave, random);
      if (!wave->fault().empty()) return wave->fault();
      // The host is often late, so that lanes poll in vain and the ring fills.
      if (round < launch.host_delay || random() % 4 != 0 || !channel_->poll()) continue;
      ++messages_;
      last_progress = round;
    }
    if (std::erase_if(waves, [](const auto &wave) { return wave->has_ended(); }) != 0)
      last_progress = std::max(last_progress, round);
  }
  return {};
}

}  // namespace hostrpc::lockstep
