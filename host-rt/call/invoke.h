// Runs a host function for a kernel, and explains the ways in which it can fail to return.
#pragma once

#include <atomic>
#include <cerrno>
#include <span>

#include "host-rt/call/bound_image.h"
#include "host-rt/copy/faults.h"
#include "host-rt/memory/call_watch.h"
#include "host-rt/print/printer.h"

namespace hostrpc {

// What a thread shows to others of the host function that it is in. Only the thread itself writes
// here, so none of this is a read-modify-write.
struct Activity {
  std::atomic<const CallSite *> site = nullptr;
  std::atomic<uint64_t> calls = 0;  // How many have begun.

  void begin_call() {
    calls.store(calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local Activity activity;

struct Outcome {
  uint64_t value = 0;
  int error_number = 0;  // 0 unless the call carries it.
  bool has_thrown = false;

  wire::Reply reply() const {
    return {.value = value,
            .step = has_thrown ? wire::Step::kFail : wire::Step::kReturn,
            .error_number = static_cast<uint32_t>(error_number)};
  }
};

// While an Invoker lives, its thread is serving that call. It holds what is the same for all the
// lanes of a message, so that each costs little but its function.
class Invoker : private Serving {
 public:
  // `origins` may be null, or has one for each lane that it is to run.
  Invoker(const BoundImage &bound, uint32_t call_no, const wire::Origin *origins)
      : Serving{bound.image().sites[call_no], {}, {}},
        wrappers_(bound.site(call_no).may_need_watch ? call_watched : unwatched(bound, call_no)),
        bound_(bound),
        next_origin_(origins),
        call_no_(static_cast<int32_t>(call_no)),
        printer_(bound.site(call_no).formats) {
    serving = this;
    activity.site.store(&site, std::memory_order_relaxed);
  }
  Invoker(const Invoker &) = delete;
  Invoker &operator=(const Invoker &) = delete;
  ~Invoker() {
    printer_.finish();  // Its write may block, which the watchdog is to see.
    serving = nullptr;
    activity.site.store(nullptr, std::memory_order_relaxed);
  }

  // Returns the image of the call that this thread is serving.
  static const BoundImage &current_binding() { return static_cast<Invoker *>(serving)->bound_; }

  void set_copies(std::span<const CopiedArgument> copies) { copied = copies; }

  void set_left(std::span<const LeftPointer> pointers) { left = pointers; }

  // See Printer::allow_joining. An observed call keeps its own write, and so its true time.
  void allow_joined_lines(std::span<wire::Reply> replies) {
    if (wrappers_ == bound_.image().invoke)
      printer_.allow_joining(replies, carries_errno_, bound_.site(call_no_).num_pointers);
  }

  // `arguments` are already translated.
  [[gnu::always_inline]] Outcome operator()(const uint64_t *arguments) {
    return call(watch_.arguments(arguments), errno_, carries_errno_);
  }

  // Runs a lane for each of the replies. Each lane's arguments start `stride` words after the
  // last's.
  void run_lanes(const uint64_t *arguments, size_t stride, std::span<wire::Reply> replies) {
    if (watch_.arguments(arguments) != arguments) [[unlikely]]
      return run_unsteady(arguments, stride, replies);
    carries_errno_ ? run_steady<true>(arguments, stride, replies)
                   : run_steady<false>(arguments, stride, replies);
  }

  // For any of the lanes so far.
  bool has_thrown() const { return has_thrown_; }

 private:
  using Wrappers = void (*)(int32_t call_no, void *desc);

  // The parameters stay in registers across the call, which the members would not.
  [[gnu::always_inline]] Outcome call(const uint64_t *arguments, int &error_number,
                                      bool carries_errno) {
    invocation = {.arguments = arguments, .result = 0};
    activity.begin_call();
    if (carries_errno) error_number = static_cast<int>(arguments[errno_index_]);
    const int given_errno = error_number;
    try {
      wrappers_(call_no_, &invocation);
    } catch (...) {
      note_exception();
      return {.has_thrown = true};
    }
    const int left_errno = error_number;
    if (is_in_child) [[unlikely]]
      end_child();
    if (left_errno == EFAULT) [[unlikely]] {
      explain_bad_address(*this, given_errno == EFAULT);
      error_number = 0;  // Or it would hide that of a later call which does not carry errno.
    }
    if (ClosedPages::holds(invocation.result)) [[unlikely]]
      translate_kept_result();
    return {invocation.result, carries_errno ? left_errno : 0};
  }

  // Each case has a function of its own, so that its loop has all the registers.
  template <bool kCarriesErrno>
  [[gnu::noinline]] void run_steady(const uint64_t *arguments, size_t stride,
                                    std::span<wire::Reply> replies) {
    int &error_number = errno_;
    for (wire::Reply &reply : replies) {
      reply = call(arguments, error_number, kCarriesErrno).reply();
      arguments += stride;
    }
  }
  void run_unsteady(const uint64_t *arguments, size_t stride, std::span<wire::Reply> replies);

  // These take the wrappers' place, so a call that needs neither pays nothing for them.
  static void call_observed(int32_t call_no, void *desc);
  static void call_watched(int32_t call_no, void *desc);
  static Wrappers unwatched(const BoundImage &bound, uint32_t call_no) {
    return bound.site(call_no).observer ? call_observed : bound.image().invoke;
  }
  void translate_kept_result();
  void note_exception();
  [[noreturn]] void end_child() const;

  Wrappers wrappers_;
  const BoundImage &bound_;
  const wire::Origin *next_origin_;
  int32_t call_no_;
  bool carries_errno_ = site.shape.carries_errno;
  bool has_thrown_ = false;
  uint32_t errno_index_ = site.shape.num_arguments - 1;
  int &errno_ = errno;
  CallWatch watch_{bound_.image(), site, bound_.results()};
  print::Printer printer_;
};

// Returns the call that this thread is serving, or null.
const CallSite *current_call();

// Afterwards a host function that follows a device pointer, or returns in a process that it forked,
// gets a message rather than a bare fault, and one that aborts loses no output.
void guard_host_calls();

}  // namespace hostrpc
