// One device of the stand-in for HIP: its copy of the program's code, its memory and one queue.
#pragma once

#include <hip/hip_runtime_api.h>

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace hostrpc::hip_stand_in {

// Ends the process: libhostrpc has used HIP in a way that its documents do not promise to work.
[[noreturn]] void misuse(const std::string &what);

class Gpu {
 public:
  using Work = std::function<void()>;

  // Null if the code has none of that name. The first use loads the code.
  void *symbol(const std::string &name);
  // HIP's copies reach a variable only once its address has been asked for.
  void *expose(const std::string &name);
  bool can_copy(const void *memory, size_t size);
  // Copies the arguments.
  Work kernel(const std::string &name, dim3 grid, dim3 block, void **arguments, size_t shared,
              bool is_cooperative = false);

  void enqueue(Work work);
  hipError_t wait();
  hipError_t status() const { return has_faulted_ ? hipErrorLaunchFailure : hipSuccess; }

  // Device memory can be read by the host, as where the whole of it is behind the PCIe BAR.
  void *allocate(size_t size);
  bool release(void *memory);
  void pin(void *memory, size_t size);
  bool unpin(void *memory);
  bool has_pinned(void *memory);
  // The code and its variables stay. So does what is registered, as there are several devices.
  void reset();

 private:
  void check_binding();

  std::mutex mutex_;
  void *code_ = nullptr;
  std::map<void *, size_t> allocations_;
  std::map<void *, size_t> pinned_;
  std::set<void *> exposed_;
  std::shared_future<void> last_;
  std::atomic<bool> has_faulted_ = false;
};

}  // namespace hostrpc::hip_stand_in
