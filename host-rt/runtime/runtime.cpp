#include "host-rt/runtime/runtime.h"

#include <algorithm>
#include <functional>
#include <future>

#include "host-rt/base/fatal.h"
#include "host-rt/base/flush.h"
#include "host-rt/base/last_calls.h"
#include "host-rt/base/threads.h"
#include "host-rt/call/invoke.h"

namespace hostrpc {
namespace {

using namespace std::chrono_literals;

// An image's hooks make hooked calls for us, and those may fail.
[[gnu::tls_model("initial-exec")]] thread_local bool is_preparing_launch = false;

}  // namespace

// The flag covers the lock, as a signal's handler that calls exit goes by it.
Runtime::Preparing::Preparing(Runtime &runtime) : unloading_(runtime.unloading_) {
  is_preparing_launch = true;
  unloading_.lock_shared();
}

Runtime::Preparing::~Preparing() {
  unloading_.unlock_shared();
  is_preparing_launch = false;
}

// A forked child has no service thread, and may have copies of locks that were held. So has a
// signal's handler that calls exit in the midst of a launch.
bool Runtime::can_unload() const {
  return !is_forked_child() && !is_leaving() && !is_preparing_launch;
}

void Runtime::add_image(const Image &image) {
  images_.add(image);
  ready_.outdate();
}

void Runtime::remove_image(const Image &image) {
  if (!can_unload()) return;
  if (serving_process_ != 0) serve_before_unloading();
  {
    const std::lock_guard no_launch(unloading_);
    const std::optional<Images::Id> id = images_.remove(image);
    if (!id) return;
    for (const auto &context : contexts()) {
      if (context->api() == id->api) context->unbind(id->number);
    }
    ready_.outdate();
  }
  if (serving_process_ == 0) return;
  publish_channels();
  // Unloading has waited for the image's kernels, so a call still runs only if the process is
  // ending under it. One that never returns must not hold up the exit.
  service_->wait_until_between_calls();
}

void Runtime::add_kernels(const void *key, KernelSource source) {
  kernels_.add(key, source);
  ready_.outdate();
}

void Runtime::remove_kernels(const void *key) {
  if (!can_unload()) return;
  const std::lock_guard no_launch(unloading_);
  kernels_.remove(key);
}

// Kernels may still run, and CUDA may be gone, so no channel is abandoned here.
void Runtime::serve_before_unloading() {
  std::unique_lock lock(mutex_);
  // At exit the images go one after another, and a kernel that never stops must delay only one.
  if (Service::Clock::now() < hurries_until_) return;
  lock.unlock();
  if (service_->drain(service_->channels(), Service::Clock::now() + 3s)) return;
  lock.lock();
  hurries_until_ = Service::Clock::now() + 2s;
}

void Runtime::before_launch(Api api, LaunchStream stream) {
  if (is_preparing_launch) return;
  const std::optional<uint64_t> context = prepare_launch(api, stream);
  if (serving_process_ == 0) return;
  if (context && stream) service_->kernels().begin_launch(*context, *stream);
  if (context && !stream) service_->kernels().expect_unseen_launches();
  service_->expect_calls();
  note_launch();
}

std::optional<uint64_t> Runtime::prepare_launch(Api api, LaunchStream stream) {
  if (is_preparing_launch || !images_.has_any(api)) return std::nullopt;
  const Backend *vendor = backends_[static_cast<size_t>(api)];
  std::optional<uint64_t> context;
  if (vendor != nullptr) context = ready_.current_if_ready(api, *vendor);
  if (!context) context = prepare_context(api, stream);
  // A store on each launch would pass the cache line from thread to thread.
  if (context && !may_have_kernels_) may_have_kernels_ = true;
  return context;
}

[[gnu::noinline]] std::optional<uint64_t> Runtime::prepare_context(Api api, LaunchStream stream) {
  if (is_forked_child() || backend(api) == nullptr) return std::nullopt;
  std::optional<ContextName> name;
  Context::Prepared prepared;
  {
    const Preparing preparing(*this);
    const ReadyContexts::Conditions conditions = ready_.begin_preparing();
    const std::shared_ptr<const Images::ById> images = images_.by_id(api);
    if (!images->empty()) name = current_context(api, *images->begin()->second);
    if (!name) return std::nullopt;
    prepared = context_named(api, *name)->prepare_launch(*images, kernels_, stream);
    const ReadyContexts::Ready ready{api, name->id, prepared.allocations};
    ready_.end_preparing(conditions, prepared.is_ready ? std::optional(ready) : std::nullopt);
  }
  if (prepared.has_bound) {
    publish_channels();
    drop_gone_contexts();
  }
  return name->id;
}

void Runtime::end_wait(Api api, std::optional<void *> stream) {
  if (serving_process_ == 0) return;
  const Backend *vendor = backends_[static_cast<size_t>(api)];
  // A host function may query a stream, and its thread must not go on to the driver. Any other may
  // have no current context, and asking for the id of none would fail.
  const bool has_context =
      current_call() == nullptr && vendor != nullptr && vendor->current_handle() != nullptr;
  service_->kernels().end_wait(has_context ? vendor->current_id() : std::nullopt, stream);
}

// The flag follows the channels, so that no other thread launches before they are told.
void Runtime::expect_unseen_ends(Api api) {
  std::atomic<bool> &is_known = has_unseen_ends_[static_cast<size_t>(api)];
  if (is_known || is_forked_child()) return;
  const std::lock_guard lock(mutex_);
  for (const auto &context : contexts_) {
    if (context->api() == api && context->has_images()) context->channel()->flush_before_answers();
  }
  is_known = true;
}

const Backend *Runtime::backend_for_modules(const char *driver_library) {
  images_.expect_modules(driver_library);
  return backend(Api::kCuda);
}

void Runtime::attach(const ModuleVariables &variables) {
  // No hook has told of the contexts that have ended since the last time.
  after_context_ended();
  const Backend &vendor = *backend(Api::kCuda);
  const std::optional<ContextName> name = vendor.name_of(vendor.current_handle());
  if (!name) throw Error("the calling thread has no current context", HOSTRPC_ERROR_DEVICE);
  may_have_kernels_ = true;
  // The channel is served even after a failure, as some modules may be bound to it.
  std::exception_ptr failure;
  try {
    const Preparing preparing(*this);
    context_named(Api::kCuda, *name)->attach(variables, kernels_);
  } catch (const Error &) {
    failure = std::current_exception();
  }
  ready_.outdate();
  publish_channels();
  drop_gone_contexts();
  service_->kernels().expect_unseen_launches();
  service_->expect_calls();
  note_launch();
  if (failure) std::rethrow_exception(failure);
}

bool Runtime::drain() {
  if (serving_process_ == 0) return true;
  after_failure();
  const bool is_complete = service_->drain(service_->channels());
  flush_stream(stdout);
  return is_complete;
}

Runtime::Contexts Runtime::contexts() {
  const std::lock_guard lock(mutex_);
  return contexts_;
}

template <typename IsDead>
void Runtime::finish_dead_contexts(IsDead is_dead) {
  if (serving_process_ != getpid() || current_call() != nullptr) return;
  Service::Channels channels;
  for (const auto &context : contexts()) {
    if (!context->has_images() || !std::invoke(is_dead, *context)) continue;
    context->channel()->abandon();
    service_->kernels().forget(context->name().id);
    channels.push_back(context->channel());
  }
  if (channels.empty()) return;
  const bool is_complete = service_->drain(channels);
  // The program may well abort now.
  flush_stream(stdout);
  if (!is_complete) service_->report_stuck_calls();
}

// The failed call may have named a stream or memory of any context, so all are asked.
void Runtime::after_failure() {
  if (!is_preparing_launch) finish_dead_contexts(&Context::has_faulted);
}

void Runtime::after_context_ended() {
  finish_dead_contexts(&Context::has_ended);
  ready_.outdate();
}

// A context is dropped only once there is a new one, so that the service thread and its
// thread-local objects live on.
void Runtime::drop_gone_contexts() {
  std::vector<uint64_t> finished;
  finish_dead_contexts([&](const Context &context) {
    if (context.is_gone()) finished.push_back(context.name().id);
    return context.is_gone();
  });
  std::unique_lock lock(mutex_);
  const size_t dropped = std::erase_if(contexts_, [&](const auto &context) {
    return context->is_gone() &&
           (!context->has_images() || std::ranges::count(finished, context->name().id) != 0);
  });
  lock.unlock();
  if (dropped != 0) publish_channels();
}

// A back end is loaded outside our lock, as loading takes the loader's.
const Backend *Runtime::backend(Api api) {
  std::atomic<const Backend *> &backend = backends_[static_cast<size_t>(api)];
  if (backend != nullptr) return backend;
  const std::string library = images_.driver_library(api);
  const Backend *loaded = library.empty() ? nullptr : load_backend_(library).release();
  if (const Backend *none = nullptr; !backend.compare_exchange_strong(none, loaded)) delete loaded;
  return backend;
}

std::optional<ContextName> Runtime::current_context(Api api, const Image &any) {
  // A handle that a reset has left behind is not asked about, as that would fail.
  const Backend &vendor = *backend(api);
  void *handle = vendor.current_handle();
  std::unique_lock lock(mutex_);
  const bool is_known = std::ranges::any_of(contexts_, [&](const auto &context) {
    return context->api() == api && context->name().handle == handle && !context->is_gone();
  });
  lock.unlock();
  if (const auto name = is_known ? vendor.name_of(handle) : std::nullopt) return name;
  any.hooks->variable_address(any.binding);  // Makes the runtime create its context.
  return vendor.name_of(vendor.current_handle());
}

std::shared_ptr<Context> Runtime::context_named(Api api, ContextName name) {
  const auto find = [&] {
    const auto found = std::ranges::find(contexts_, name.id,
                                         [](const auto &context) { return context->name().id; });
    return found != contexts_.end() ? *found : nullptr;
  };
  std::unique_lock lock(mutex_);
  if (auto known = find()) return known;
  lock.unlock();
  std::unique_ptr<Device> device = backend(api)->device_of(name);
  lock.lock();
  if (auto another_threads = find()) return another_threads;

  // A context whose handle has been reused is gone, and so are its kernels.
  for (const auto &old : contexts_) {
    if (old->api() == api && old->name().handle == name.handle) old->mark_gone();
  }
  if (!service_) start_serving();
  if (api != Api::kCuda) {
    serve_last_calls_with([this](bool is_certain) {
      if (!is_certain) service_->drain(service_->channels());
      finish_dead_contexts([=](const Context & /*any*/) { return is_certain; });
    });
  }
  // How much a context pins, and where, may differ from the first one's.
  Settings settings = settings_;
  const Settings latest = Settings::read();
  settings.result_bytes = latest.result_bytes;
  settings.binds_threads = latest.binds_threads;
  const uint32_t shift = Context::ring_shift_for(settings.ring_slots, *images_.by_id(api),
                                                 images_.expects_modules(), device->warp_lanes());
  return contexts_.emplace_back(
      std::make_shared<Context>(api, name, std::move(device), settings, shift, service_->pool()));
}

void Runtime::start_serving() {
  settings_ = Settings::read();
  for (const std::string &line : describe_unknown_settings()) warn(line);
  if (settings_.flushes_lines) flush_by_line();
  Reports::instance().start(settings_);
  service_ = std::make_unique<Service>(settings_.stuck_time, settings_.threads,
                                       watch_for_exit_on_this_thread, settings_.spins);
  watchdog_ = std::make_unique<Watchdog>(*service_, settings_.stuck_time);
  serving_process_ = getpid();
  guard_host_calls();
  watch_for_exit(*this);
}

void Runtime::publish_channels() {
  const std::lock_guard lock(mutex_);
  Service::Channels channels;
  std::vector<Locality> devices;
  for (const auto &context : contexts_) {
    if (!context->has_images()) continue;
    if (has_unseen_ends_[static_cast<size_t>(context->api())])
      context->channel()->flush_before_answers();
    channels.push_back(context->channel());
    if (!context->is_gone() && context->binds_threads()) devices.push_back(context->locality());
  }
  service_->set_channels(channels, devices.empty() ? CpuSet() : cpus_near(devices, given_cpus()));
  watchdog_->set_running(!channels.empty());
}

// Another thread does the waiting, since a driver call cannot be given a time limit.
bool Runtime::wait_for_kernels(bool (*gives_up)()) {
  if (!may_have_kernels_.exchange(false)) return true;
  std::promise<void> promise;
  const std::future<void> have_ended = promise.get_future();
  start_helper_thread("hostrpc-exit", [this, promise = std::move(promise)]() mutable {
    for (const auto &context : contexts()) {
      if (context->has_images() && !context->is_gone())
        backend(context->api())->synchronise(context->name());
    }
    promise.set_value();
  });
  const auto deadline = Service::Clock::now() + settings_.exit_time;
  while (have_ended.wait_for(10ms) != std::future_status::ready) {
    if (gives_up() || Service::Clock::now() >= deadline) return false;
  }
  after_failure();
  return true;
}

void Runtime::serve_what_is_sent() {
  const auto soon = [] { return Service::Clock::now() + 1s; };
  service_->drain(service_->channels(), soon());
  service_->halt();
  service_->wait_until_stopped(soon());
}

ExitPlan Runtime::exit_plan() const {
  return {is_forked_child() ? nullptr : service_.get(), settings_.stuck_time, settings_.exit_time};
}

}  // namespace hostrpc
