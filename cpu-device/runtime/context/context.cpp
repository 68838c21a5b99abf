#include "cpu-device/runtime/context/context.h"

#include <algorithm>
#include <bit>

#include "cpu-device/runtime/base/settings.h"
#include "cpu-device/runtime/context/captures.h"
#include "cpu-device/runtime/process/managed_variables.h"

namespace hostrpc::cpu {
namespace {

// Beyond the kernel's own frames: x86 frames are larger than those that the limit was chosen for,
// and the services and libm run on the lane's stack too.
constexpr uint64_t kStackLimitFactor = 4;
constexpr uint64_t kServiceStackBytes = 16 * kKiB;
// Kernels of about the same size then share stacks with no change of mapping.
constexpr uint64_t kStackGranule = 64 * kKiB;

Extent checked_extent(const uint3 &size, const Extent &most) {
  const Extent extent{size.x, size.y, size.z};
  for (size_t axis = 0; axis < extent.size(); ++axis) {
    require(extent[axis] != 0 && extent[axis] <= most[axis], cudaErrorInvalidConfiguration);
  }
  return extent;
}

std::vector<char> pack(const std::vector<ParameterEntry> &parameters, void **arguments) {
  std::vector<char> packed;
  require(parameters.empty() || arguments != nullptr);
  for (const ParameterEntry &parameter : parameters) {
    packed.resize(parameter.offset + parameter.bytes);
    std::copy_n(static_cast<const char *>(*arguments++), parameter.bytes,
                packed.data() + parameter.offset);
  }
  return packed;
}

}  // namespace

uint32_t occupancy(const LoadedKernel &kernel, uint32_t lanes, uint64_t dynamic_shared_bytes) {
  if (lanes > kernel.entry.max_threads || dynamic_shared_bytes > kernel.max_dynamic_shared_bytes) {
    return 0;
  }
  const uint64_t shared = std::max<uint64_t>(kernel.entry.shared_bytes + dynamic_shared_bytes, 1);
  return std::min<uint64_t>({kResidentBlocks, kResidentLanes / round_up(lanes, kWarpLanes),
                             kMaxOptInSharedBytes / shared});
}

void Context::check_flags(unsigned flags) {
  require(flags <= (cudaDeviceScheduleMask | cudaDeviceMapHost | cudaDeviceLmemResizeToMax),
          flags <= cudaDeviceMask ? cudaErrorNotSupported : cudaErrorInvalidValue);
  require(std::popcount(flags & cudaDeviceScheduleMask) <= 1);
}

void Context::stop() {
  streams_->wait_for_all();
  process_.stop();
}

void Context::destroy() {
  Captures::instance().forget_device(device_);
  stop();
  memory_.release();
  const std::lock_guard lock(images_mutex_);
  for (const auto &[image, loaded] : images_) ManagedVariables::instance().detach(image);
}

void Context::destroy_stream(cudaStream_t stream) {
  streams_->destroy(stream);
  Captures::instance().forget_stream(stream);
}

void Context::synchronize() {
  Captures::instance().check_not_captured(device_);
  Captures::instance().check_unsafe_call();
  streams_->wait_for_all();
  check();
}

void Context::synchronize(cudaStream_t stream) {
  check_not_captured(stream);
  Captures::instance().check_unsafe_call();
  wait_until_clear(stream);
}

void Context::wait_until_clear(cudaStream_t stream) {
  streams_->wait_until_clear(stream);
  check();
}

void Context::check_not_captured(cudaStream_t stream) {
  Captures::instance().check_not_captured(streams_->name_of(stream));
}

bool Context::is_captured(cudaStream_t stream, cudaGraphNodeType type, const Streams::Work &work) {
  return Captures::instance().take_work(streams_->name_of(stream), *this, type, work);
}

void Context::enqueue(cudaStream_t stream, Streams::Work work) {
  streams_->submit(stream, [this, work = std::move(work)] {
    if (sticky_error() == cudaSuccess) work();
  });
}

void Context::submit(cudaStream_t stream, cudaGraphNodeType type, Streams::Work work) {
  if (!is_captured(stream, type, work)) enqueue(stream, std::move(work));
}

void Context::launch(const Symbol &symbol, const LaunchShape &shape, void **arguments) {
  Streams::Work work = kernel_work(symbol, shape, arguments);
  if (is_captured(shape.stream, cudaGraphNodeTypeKernel, work)) return;
  enqueue(shape.stream, std::move(work));
  finish_launch(shape.stream);
}

void Context::finish_launch(cudaStream_t stream) {
  if (launches_block()) wait_until_clear(stream);
}

Streams::Work Context::kernel_work(const Symbol &symbol, const LaunchShape &shape,
                                   void **arguments) {
  const LoadedKernel &found = kernel(symbol);
  const KernelEntry &kernel = found.entry;

  const Grid grid{
      .id = 0,
      .entry = kernel.entry,
      .name = kernel.name,
      .blocks = checked_extent(shape.grid, kMaxGridExtent),
      .lanes = checked_extent(shape.block, kMaxBlockExtent),
      .dynamic_shared_bytes = static_cast<uint32_t>(shape.shared_bytes),
      .stack_bytes = round_up(
          kernel.frame_bytes + kStackLimitFactor * stack_limit + kServiceStackBytes, kStackGranule),
      .heap_bytes = heap_limit,
      .is_cooperative = shape.is_cooperative};
  const uint32_t lanes = grid.lanes[0] * grid.lanes[1] * grid.lanes[2];
  require(lanes <= kMaxBlockLanes, cudaErrorInvalidConfiguration);
  require(lanes <= kernel.max_threads);
  require(shape.shared_bytes <= found.max_dynamic_shared_bytes);
  require(grid.stack_bytes <= kMaxStackBytes, cudaErrorLaunchOutOfResources);
  if (grid.is_cooperative) {
    require(uint64_t{grid.blocks[0]} * grid.blocks[1] * grid.blocks[2] <=
                uint64_t{occupancy(found, lanes, shape.shared_bytes)} * multiprocessor_count(),
            cudaErrorCooperativeLaunchTooLarge);
  }
  return [this, grid, parameters = pack(found.parameters, arguments)] {
    std::unique_lock lock(cooperative_mutex_, std::defer_lock);
    if (grid.is_cooperative) lock.lock();
    process_.run(grid, parameters);
  };
}

// As in CUDA, pageable memory is not touched after the call returns, except by a graph.
void Context::copy(const Copy &copy, cudaStream_t stream) {
  if (is_empty(copy.extent) || is_captured(stream, cudaGraphNodeTypeMemcpy, copy)) return;
  if (copy.to.is_pageable() || streams_->is_clear(stream)) {
    wait_until_clear(stream);
    copy();
  } else if (copy.from.is_pageable()) {
    const auto [width, height, depth] = copy.extent;
    const auto staged = std::make_shared<std::vector<char>>(width * height * depth);
    const Rows rows{{staged->data(), Memory::Kind::kPinned}, width, width * height};
    Copy{rows, copy.from, copy.extent}();
    enqueue(stream, [staged, rest = Copy{copy.to, rows, copy.extent}] { rest(); });
  } else {
    enqueue(stream, copy);
  }
}

void Context::fill(const Fill &fill, cudaStream_t stream) {
  if (is_empty(fill.extent) || is_captured(stream, cudaGraphNodeTypeMemset, fill)) return;
  if (streams_->is_clear(stream)) {
    fill();
  } else {
    enqueue(stream, fill);
  }
}

void Context::fill_for_host(const Fill &fill) {
  this->fill(fill, nullptr);
  if (fill.to.view.kind == Memory::Kind::kPinned) wait_until_clear(nullptr);
}

const LoadedKernel &Context::kernel(const Symbol &symbol) {
  const LoadedImage &image = loaded(symbol.image);
  const auto found = image.kernels.find(symbol.name);
  require(found != image.kernels.end(), cudaErrorInvalidDeviceFunction);
  return found->second;
}

VariableEntry Context::variable(const Symbol &symbol) {
  const LoadedImage &image = loaded(symbol.image);
  const auto found = image.variables.find(symbol.name);
  require(found != image.variables.end(), cudaErrorInvalidSymbol);
  return found->second;
}

const LoadedImage &Context::loaded(const void *image) {
  const std::lock_guard lock(images_mutex_);
  const auto found = images_.find(image);
  if (found != images_.end()) return found->second;
  return images_[image] = load_image(image, memory_, process_);
}

bool Context::has_loaded(const void *image) {
  const std::lock_guard lock(images_mutex_);
  return images_.contains(image);
}

void Context::unload(const void *image) {
  std::unique_lock lock(images_mutex_);
  const auto node = images_.extract(image);
  lock.unlock();
  if (node.empty()) return;
  ManagedVariables::instance().detach(image);
  unload_image(node.mapped(), memory_, process_);
}

}  // namespace hostrpc::cpu
