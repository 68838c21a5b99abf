// The process's images and contexts, and the service that they share.
#pragma once

#include <unistd.h>

#include <array>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "host-rt/runtime/context.h"
#include "host-rt/runtime/images.h"
#include "host-rt/runtime/ready_contexts.h"
#include "host-rt/service/watchdog.h"
#include "host-rt/shutdown/exit.h"

namespace hostrpc {

class Runtime final : public KernelOwner {
 public:
  // Returns null if the vendor's library is not installed.
  using LoadBackend = std::unique_ptr<Backend> (*)(const std::string &driver_library);

  explicit Runtime(LoadBackend load_backend) : load_backend_(load_backend) {}

  void add_image(const Image &image);
  void remove_image(const Image &image);
  void add_kernels(const void *key, KernelSource source);
  void remove_kernels(const void *key);

  // Brings the calling thread's context up to date, and returns its id if it has images. This takes
  // no lock unless something has changed.
  std::optional<uint64_t> prepare_launch(Api api, LaunchStream stream);
  // Prepares, and tells the service. With a stream, after_launch() has to follow.
  void before_launch(Api api, LaunchStream stream);
  void after_launch(bool has_finished = false) {
    if (serving_process_ != 0) service_->kernels().end_launch(has_finished);
  }
  // No hook will see the end of a kernel that is about to be launched.
  void expect_unseen_ends(Api api);

  void begin_wait() {
    if (serving_process_ != 0) service_->kernels().begin_wait();
  }
  // For a wait that has failed, or does not show which kernels have ended.
  void end_wait() {
    if (serving_process_ != 0) service_->kernels().end_wait();
  }
  // The wait was for that stream, or for the calling thread's whole context.
  void end_wait(Api api, std::optional<void *> stream);

  // These return once the calls that dead kernels left complete have happened.
  void after_failure();
  void after_context_ended();

  // Returns null until an image has named a vendor's library, or if that is not installed.
  const Backend *backend(Api api);

  // These serve modules that the pass has not linked. The driver is the images', if there are any.
  // attach() throws an Error.
  const Backend *backend_for_modules(const char *driver_library);
  void attach(const ModuleVariables &variables);
  // Returns false if a call is stuck.
  bool drain();

  bool wait_for_kernels(bool (*gives_up)()) override;
  void serve_what_is_sent() override;
  // Attached modules have no hook ahead of CUDA's teardown.
  bool can_leave() const override { return !images_.expects_modules(); }
  ExitPlan exit_plan() const override;
  bool is_forked_child() const override {
    return serving_process_ != 0 && serving_process_ != getpid();
  }

 private:
  using Contexts = std::vector<std::shared_ptr<Context>>;
  // Within this scope nothing is unloaded, and this thread's hooked calls are the runtime's own.
  class Preparing {
   public:
    explicit Preparing(Runtime &runtime);
    Preparing(const Preparing &) = delete;
    Preparing &operator=(const Preparing &) = delete;
    ~Preparing();

   private:
    std::shared_mutex &unloading_;
  };

  std::optional<uint64_t> prepare_context(Api api, LaunchStream stream);
  bool can_unload() const;
  void start_serving();
  template <typename IsDead>
  void finish_dead_contexts(IsDead is_dead);
  void serve_before_unloading();
  std::optional<ContextName> current_context(Api api, const Image &any);
  std::shared_ptr<Context> context_named(Api api, ContextName name);
  Contexts contexts();
  void publish_channels();
  void drop_gone_contexts();

  const LoadBackend load_backend_;
  // Shared by the threads that are using an image's or a module's code, so launches never wait for
  // each other here.
  std::shared_mutex unloading_;
  // Never held across a driver call, as any of those can wait for a kernel.
  std::mutex mutex_;
  Images images_;
  KernelSources kernels_;
  ReadyContexts ready_;
  std::array<std::atomic<const Backend *>, kApis> backends_ = {};
  Contexts contexts_;
  Service::Clock::time_point hurries_until_;
  std::atomic<bool> may_have_kernels_ = false;
  std::array<std::atomic<bool>, kApis> has_unseen_ends_ = {};

  // These are set for the first context, and then stay. The last says that they have been.
  Settings settings_;
  std::unique_ptr<Service> service_;
  std::unique_ptr<Watchdog> watchdog_;
  std::atomic<pid_t> serving_process_ = 0;
};

}  // namespace hostrpc
