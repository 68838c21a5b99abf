#include "cpu-device/device/services.h"

#include <dlfcn.h>

#include <chrono>
#include <cstdio>

#include "cpu-device/device/host_link.h"
#include "cpu-device/device/worker.h"

namespace hostrpc::cpu {
namespace {

Registers *registers() { return &current_lane->registers; }

void yield() { current_worker->yield(*current_lane); }

// Kernels have nothing to unwind.
void exit_lane() { std::longjmp(*current_lane->exit_point, 1); }

// A hash of the return addresses from `frame` up to the kernel. The last one alone would not do:
// without inlining, every __activemask() in a program is the same instruction.
uint64_t call_path(const void *frame, const Lane &lane) {
  struct Frame {
    const Frame *caller;
    uint64_t return_address;
  };
  uint64_t hash = 0;
  for (const auto *link = static_cast<const Frame *>(frame); link != lane.entry_frame;
       link = link->caller) {
    hash = (std::rotl(hash, 23) ^ link->return_address) * 0x9E3779B97F4A7C15;
  }
  return hash;
}

// Inlined, so that the frame is the service's own.
[[gnu::always_inline]] inline uint32_t converge(Lane &lane) {
  if ((lane.warp->ready | lane.warp->converging) == 0) return lane.bit();
  return lane.block->active_mask(lane, call_path(__builtin_frame_address(0), lane));
}

uint64_t active_mask() { return converge(*current_lane); }

uint64_t warp(WarpOp operation, uint32_t mask, uint64_t value, uint32_t shuffle_lane,
              uint32_t shuffle_clamp) {
  Lane &lane = *current_lane;
  lane.request = {operation, mask, value, shuffle_lane, shuffle_clamp, 0};
  if ((mask & lane.bit()) == 0) {
    fail_lane(Outcome::kIllegalInstruction, "the mask of a warp operation leaves out its caller");
  }
  if (is_shuffle(operation) && (lane.warp->alive & ~mask) != 0 && !adversary) {
    lane.warp->read_outside_mask(lane, converge(lane));
  }
  if ((mask & lane.warp->alive) == lane.bit()) {
    return result_when_alone(lane.request, lane.registers.laneid);
  }
  return lane.block->meet(lane);
}

uint64_t barrier(BarrierOp operation, uint32_t id, uint64_t predicate) {
  return current_lane->block->barrier(*current_lane, operation, id, predicate != 0);
}

// Waiting for a time is spinning too.
uint64_t clock() {
  if (--current_lane->registers.polls_left < 0) yield();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

uint64_t address_space(uint64_t address) {
  AddressSpace space = AddressSpace::kOther;
  if (kStackWindow.holds(range_base, address)) space = AddressSpace::kLocal;
  if (kSharedWindow.holds(range_base, address)) space = AddressSpace::kShared;
  return static_cast<uint64_t>(space);
}

void *device_malloc(uint64_t bytes) {
  return heap_allocate(bytes, current_lane->block->grid().heap_bytes);
}

void device_free(void *address) {
  if (address && !heap_free(address)) {
    fail_lane(Outcome::kIllegalAddress, "free of memory that is not from the device's malloc");
  }
}

void assert_fail(const char *message, const char *file, uint32_t line, const char *function) {
  const Registers &lane = current_lane->registers;
  decltype(Report::text) text;
  std::snprintf(text.data(), text.size(),
                "%.500s:%u: %.500s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%.800s` "
                "failed.\n",
                file, line, function, lane.ctaid[0], lane.ctaid[1], lane.ctaid[2], lane.tid[0],
                lane.tid[1], lane.tid[2], message);
  fail(Outcome::kAssert, text.data());
}

void misaligned() { fail_lane(Outcome::kMisalignedAddress, "misaligned address"); }

}  // namespace

std::array<uint64_t, kImports.size()> import_addresses() {
  std::array<uint64_t, kImports.size()> addresses{};
  const auto provide = [&](Service service, auto *function) {
    addresses[static_cast<size_t>(service)] = reinterpret_cast<uint64_t>(function);
  };
  provide(Service::kRegisters, registers);
  provide(Service::kYield, yield);
  provide(Service::kExit, exit_lane);
  provide(Service::kActiveMask, active_mask);
  provide(Service::kWarp, warp);
  provide(Service::kBarrier, barrier);
  provide(Service::kClock, clock);
  provide(Service::kAddressSpace, address_space);
  provide(Service::kRounded, compute_rounded);
  provide(Service::kMalloc, device_malloc);
  provide(Service::kFree, device_free);
  provide(Service::kAssertFail, assert_fail);
  provide(Service::kMisaligned, misaligned);
  provide(Service::kCountBus, count_bus_event);
  provide(Service::kFetchTexel, fetch_texel);
  provide(Service::kFindInSurface, find_in_surface);
  provide(Service::kHostileLoad, hostile_load);
  provide(Service::kHostileStore, hostile_store);
  provide(Service::kHostileCopy, hostile_copy);
  provide(Service::kHostileFill, hostile_fill);
  provide(Service::kHostileSettle, hostile_settle);
  provide(Service::kHostileRelease, hostile_release);
  provide(Service::kHostileAcquire, hostile_acquire);
  provide(Service::kHostileStep, hostile_step);
  for (auto index = static_cast<size_t>(Service::kCount); index < kImports.size(); ++index) {
    addresses[index] =
        reinterpret_cast<uint64_t>(dlsym(RTLD_DEFAULT, std::string(kImports[index]).c_str()));
  }
  return addresses;
}

}  // namespace hostrpc::cpu
