#include "cpu-device/device/dispatcher.h"

#include <algorithm>

#include "cpu-device/device/host_link.h"

namespace hostrpc::cpu {
namespace {

// A stack with its guard is two mappings, and Linux allows a process 65530 by default.
constexpr uint32_t kMaxLanes = 28 * 1024;
// The rest is kept for first blocks, so that one kernel cannot shut the others out.
constexpr uint32_t kMaxLanesForFurtherBlocks = kMaxMultiprocessors * kResidentLanes;

uint64_t volume(const Extent &extent) { return uint64_t{extent[0]} * extent[1] * extent[2]; }

}  // namespace

void Dispatcher::add(const Grid &grid, std::span<const char> parameters) {
  const std::lock_guard lock(mutex_);
  const uint64_t slot = parameter_slots_.take();
  std::ranges::copy(parameters, reinterpret_cast<char *>(slot));
  launches_.push_back({grid, slot, static_cast<uint32_t>(volume(grid.lanes)), volume(grid.blocks),
                       std::vector<uint32_t>(workers_)});
  announce();
}

void Dispatcher::sleep_while(uint64_t version) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return version_ != version; });
}

bool Dispatcher::has_room(const Launch &launch, uint32_t worker) const {
  const uint32_t blocks = launch.resident[worker] + 1;
  const bool is_first = launch.started == launch.finished;
  const uint32_t played = workers_ == 1 ? kMinMultiprocessors : 1;
  return blocks <= played * kResidentBlocks &&
         blocks * launch.block_lanes <= played * kResidentLanes &&
         resident_lanes_ + launch.block_lanes <= (is_first ? kMaxLanes : kMaxLanesForFurtherBlocks);
}

std::optional<Assignment> Dispatcher::take(uint32_t worker) {
  const std::lock_guard lock(mutex_);
  const auto launch = std::ranges::find_if(launches_, [&](const Launch &candidate) {
    return candidate.started < candidate.blocks && has_room(candidate, worker);
  });
  if (launch == launches_.end()) return std::nullopt;
  launches_.splice(launches_.end(), launches_, launch);
  ++launch->resident[worker];
  resident_lanes_ += launch->block_lanes;
  return Assignment{.launch = &*launch,
                    .grid = &launch->grid,
                    .parameters = launch->parameters,
                    .index = launch->started++,
                    .shared_memory = shared_slots_.take(),
                    .stacks = stacks_.take(launch->block_lanes, launch->grid.stack_bytes),
                    .workspace = launch->grid.is_cooperative ? &launch->workspace : nullptr};
}

void Dispatcher::finish(const Assignment &assignment, uint32_t worker) {
  std::unique_lock lock(mutex_);
  Launch &launch = *assignment.launch;
  stacks_.give_back(assignment.stacks);
  shared_slots_.give_back(assignment.shared_memory);
  --launch.resident[worker];
  resident_lanes_ -= launch.block_lanes;
  if (std::ranges::any_of(launches_, [](const Launch &any) { return any.started < any.blocks; })) {
    announce();
  }
  if (++launch.finished < launch.blocks) return;

  const uint64_t id = launch.grid.id;
  parameter_slots_.give_back(launch.parameters);
  launches_.remove_if([&](const Launch &other) { return &other == &launch; });
  lock.unlock();
  report_finished(id);
}

void Dispatcher::announce() {
  ++version_;
  changed_.notify_all();
}

}  // namespace hostrpc::cpu
