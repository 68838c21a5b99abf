#include "cpu-device/runtime/context.h"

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

void Context::stop() {
  streams_->wait_for_all();
  process_.stop();
}

void Context::destroy() {
  stop();
  memory_.release();
}

void Context::synchronize() {
  streams_->wait_for_all();
  check();
}

void Context::synchronize(cudaStream_t stream) {
  streams_->wait_until_clear(stream);
  check();
}

void Context::submit(cudaStream_t stream, Streams::Work work) {
  streams_->submit(stream, [this, work = std::move(work)] {
    if (sticky_error() == cudaSuccess) work();
  });
}

void Context::launch(const Symbol &symbol, const LaunchShape &shape, void **arguments) {
  const LoadedImage &image = loaded(symbol.image);
  const auto found = image.kernels.find(symbol.name);
  require(found != image.kernels.end(), cudaErrorInvalidDeviceFunction);
  const KernelEntry &kernel = found->second.entry;

  const Grid grid{
      .id = 0,
      .entry = kernel.entry,
      .name = kernel.name,
      .blocks = checked_extent(shape.grid, kMaxGridExtent),
      .lanes = checked_extent(shape.block, kMaxBlockExtent),
      .dynamic_shared_bytes = static_cast<uint32_t>(shape.shared_bytes),
      .stack_bytes = round_up(
          kernel.frame_bytes + kStackLimitFactor * stack_limit + kServiceStackBytes, kStackGranule),
      .heap_bytes = heap_limit};
  const uint32_t lanes = grid.lanes[0] * grid.lanes[1] * grid.lanes[2];
  require(lanes <= kMaxBlockLanes, cudaErrorInvalidConfiguration);
  require(lanes <= kernel.max_threads);
  require(shape.shared_bytes <= kMaxSharedBytes - kernel.shared_bytes);
  require(grid.stack_bytes <= kMaxStackBytes, cudaErrorLaunchOutOfResources);
  submit(shape.stream, [this, grid, parameters = pack(found->second.parameters, arguments)] {
    process_.run(grid, parameters);
  });
}

// As in CUDA, pageable memory is not touched after the call returns.
void Context::copy(uint64_t to, uint64_t from, uint64_t bytes, cudaStream_t stream) {
  if (bytes == 0) return;
  const Memory::View target = memory_.view(to, bytes);
  const Memory::View source = memory_.view(from, bytes);
  if (target.kind == Memory::Kind::kPageable || streams_->is_clear(stream)) {
    synchronize(stream);
    std::memmove(target.data, source.data, bytes);
  } else if (source.kind == Memory::Kind::kPageable) {
    submit(stream, [target, staged = std::vector(source.data, source.data + bytes)] {
      std::memcpy(target.data, staged.data(), staged.size());
    });
  } else {
    submit(stream, [=] { std::memmove(target.data, source.data, bytes); });
  }
}

void Context::fill(uint64_t to, int value, uint64_t bytes, cudaStream_t stream) {
  if (bytes == 0) return;
  const Memory::View target = memory_.view(to, bytes);
  require(target.kind != Memory::Kind::kPageable);
  if (streams_->is_clear(stream)) {
    std::memset(target.data, value, bytes);
  } else {
    submit(stream, [=] { std::memset(target.data, value, bytes); });
  }
}

void Context::fill_for_host(uint64_t to, int value, uint64_t bytes) {
  fill(to, value, bytes, nullptr);
  if (bytes != 0 && memory_.view(to, bytes).kind == Memory::Kind::kPinned) synchronize(nullptr);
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

void Context::unload(const void *image) {
  std::unique_lock lock(images_mutex_);
  const auto node = images_.extract(image);
  lock.unlock();
  if (node.empty()) return;
  streams_->wait_for_all();
  unload_image(node.mapped(), memory_, process_);
}

}  // namespace hostrpc::cpu
