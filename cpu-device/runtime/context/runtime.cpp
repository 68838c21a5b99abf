#include "cpu-device/runtime/context/runtime.h"

#include <pthread.h>

#include <algorithm>

#include "cpu-device/runtime/process/bus_counter.h"

namespace hostrpc::cpu {
namespace {

// A library's destructor runs after the destructors and exit handlers of everything that links the
// library.
[[gnu::destructor]] void shut_down_at_exit() {
  result_of([] { Runtime::instance().shut_down(); });
}

}  // namespace

Runtime &Runtime::instance() {
  static auto *const runtime = new Runtime;
  return *runtime;
}

Runtime::Runtime() {
  pthread_atfork(nullptr, nullptr, [] { instance().forget_context_ids(); });
}

void Runtime::forget_context_ids() {
  for (Device &device : devices_) device.primary_id = 0;
}

void Runtime::add_symbol(const void *host_address, Symbol symbol) {
  const std::lock_guard lock(symbols_mutex_);
  symbols_.emplace(host_address, std::move(symbol));
}

Symbol Runtime::symbol(const void *host_address, cudaError_t if_unknown) {
  const std::lock_guard lock(symbols_mutex_);
  const auto found = symbols_.find(host_address);
  require(found != symbols_.end(), if_unknown);
  return found->second;
}

bool Runtime::has_image(const void *image) {
  const std::lock_guard lock(symbols_mutex_);
  return std::ranges::any_of(symbols_,
                             [&](const auto &entry) { return entry.second.image == image; });
}

// A graph may run one device's kernel in another's stream, so all are waited for.
void Runtime::remove_image(const void *image) {
  if (is_forked_child()) return;
  for (const std::shared_ptr<Context> &context : live_contexts()) {
    if (!context->has_loaded(image)) continue;
    wait_for_all_devices();
    context->unload(image);
  }
  const std::lock_guard lock(symbols_mutex_);
  std::erase_if(symbols_, [&](const auto &entry) { return entry.second.image == image; });
}

std::unique_lock<std::mutex> Runtime::start(CUcontext handle) {
  const int device = device_of(handle).value_or(0);
  require(!is_forked_child(), cudaErrorInitializationError);
  require(!is_stream_thread, cudaErrorNotPermitted);
  std::unique_lock lock(devices_[device].mutex);
  require(!has_shut_down_, cudaErrorCudartUnloading);
  check_past_fault(device);
  owner_ = getpid();
  std::shared_ptr<Context> &context = devices_[device].context;
  if (!context) {
    context = std::make_shared<Context>(device, handle, ++last_context_id_);
    if (handle == primary_context(device)) devices_[device].primary_id = context->id();
  }
  if (context->handle() != handle) lacks("a second context on one device");
  return lock;
}

std::shared_ptr<Context> Runtime::context() {
  if (current_context != nullptr && current_context != primary_context(current_device)) {
    std::shared_ptr<Context> created = live_context(current_device);
    require(created && created->handle() == current_context, cudaErrorContextIsDestroyed);
    return created;
  }
  const std::unique_lock lock = start(primary_context(current_device));
  devices_[current_device].is_used_by_runtime = true;
  current_context = primary_context(current_device);
  return devices_[current_device].context;
}

CUcontext Runtime::create(int device, unsigned flags) {
  Context::check_flags(flags);
  const auto handle = new_handle<CUcontext>(device);
  const std::unique_lock lock = start(handle);
  devices_[device].context->set_flags(flags);
  return handle;
}

void Runtime::retain(int device) {
  const std::unique_lock lock = start(primary_context(device));
  ++devices_[device].driver_references;
}

void Runtime::release(int device) {
  Device &state = devices_[device];
  std::unique_lock lock(state.mutex);
  require(state.driver_references != 0, cudaErrorDeviceUninitialized);
  if (--state.driver_references != 0 || state.is_used_by_runtime) return;
  lock.unlock();
  end(primary_context(device));
}

std::shared_ptr<Context> Runtime::live_context(int device) {
  if (is_forked_child() || is_stream_thread || has_shut_down_) return nullptr;
  const std::lock_guard lock(devices_[device].mutex);
  return devices_[device].context;
}

std::vector<std::shared_ptr<Context>> Runtime::live_contexts() {
  std::vector<std::shared_ptr<Context>> contexts;
  for (int device = 0; device < kMaxDevices; ++device) {
    if (auto context = live_context(device)) contexts.push_back(std::move(context));
  }
  return contexts;
}

void Runtime::wait_for_all_devices() {
  for (const std::shared_ptr<Context> &context : live_contexts()) context->streams().wait_for_all();
}

bool Runtime::end(CUcontext handle) {
  const int device = device_of(handle).value_or(0);
  const std::shared_ptr<Context> context = live_context(device);
  if (!context || context->handle() != handle) return false;
  // Without the lock, as a kernel may be waiting for another thread's call.
  context->streams().wait_for_all();
  Device &state = devices_[device];
  const std::lock_guard lock(state.mutex);
  if (state.context != context) return false;
  state.is_used_by_runtime = false;
  state.primary_id = 0;
  state.past_fault = context->sticky_error();
  std::exchange(state.context, nullptr)->destroy();
  return true;
}

void Runtime::check_past_fault(int device) const {
  const cudaError_t fault = devices_[device].past_fault;
  require(fault == cudaSuccess, fault);
}

// The memory stays mapped for threads that are still running.
void Runtime::shut_down() {
  if (is_forked_child()) return;
  wait_for_all_devices();
  for (const std::shared_ptr<Context> &context : live_contexts()) context->stop();
  BusCounter::instance().report();
  has_shut_down_ = true;
  forget_context_ids();
}

}  // namespace hostrpc::cpu
