#include "host-rt/call/invoke.h"

#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <mutex>
#include <typeinfo>

#include "host-rt/base/fatal.h"
#include "host-rt/base/flush.h"
#include "host-rt/base/system_call_watch.h"
#include "host-rt/copy/unfollowed_pointers.h"

namespace hostrpc {
namespace {

// These two describe the exception that is being handled.
std::string type_of_exception() {
  const char *mangled = abi::__cxa_current_exception_type()->name();
  char *demangled = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
  const std::string name = demangled != nullptr ? demangled : mangled;
  std::free(demangled);
  return name;
}

std::string text_of_exception() {
  try {
    throw;
  } catch (const std::exception &error) {
    return std::string(": ") + error.what();
  } catch (...) {
    return "";
  }
}

}  // namespace

void Invoker::run_unsteady(const uint64_t *arguments, size_t stride,
                           std::span<wire::Reply> replies) {
  for (wire::Reply &reply : replies) {
    reply = (*this)(arguments).reply();
    arguments += stride;
  }
}

void Invoker::call_observed(int32_t call_no, void *desc) {
  Invoker &invoker = *static_cast<Invoker *>(serving);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only a site with an observer comes here.
  SiteObserver::Call observed(*invoker.bound_.site(call_no).observer, invoker.next_origin_);
  if (invoker.next_origin_ != nullptr) ++invoker.next_origin_;
  invoker.bound_.image().invoke(call_no, desc);
  if (!invoker.is_in_child) observed.end();
}

void Invoker::call_watched(int32_t call_no, void *desc) {
  Invoker &invoker = *static_cast<Invoker *>(serving);
  const Wrappers wrappers = unwatched(invoker.bound_, call_no);
  if (!has_unfollowed_pointer(invoker)) return wrappers(call_no, desc);
  const bool has_failed = [&] {
    const SystemCallWatch watch;
    wrappers(call_no, desc);
    return watch.saw_bad_address();
  }();
  if (has_failed && !invoker.is_in_child) explain_bad_address(invoker, false);
}

// A function may return an earlier call's pointer, or an address as an integer. The other kinds of
// result have a translation of their own.
void Invoker::translate_kept_result() {
  if (site.shape.result != Result::kValue) return;
  invocation.result = ClosedPages::to_device(invocation.result).value_or(invocation.result);
}

void Invoker::note_exception() {
  if (is_in_child) end_child();
  // A thread's cancellation is no C++ exception, and cannot be stopped.
  if (std::current_exception() == nullptr)
    fatal(site, "it ended the thread that serves calls, or threw what C++ cannot catch");
  // A whole grid may throw alike. Other threads wait here, so no kernel fails ahead of the message.
  std::call_once(bound_.exception_reported(), [&] {
    flush_stream(stdout);
    // The name may be a statement's, such as `std::cout << x`, so the message calls it no function.
    tell("error", std::string(site.location) + ": uncaught exception of type " +
                      type_of_exception() + " from '" + site.function + "'" + text_of_exception());
  });
  has_thrown_ = true;
}

// Nothing is flushed, as what the buffers hold is the parent's to write.
void Invoker::end_child() const {
  tell("error", about(site) +
                    "it returned in a process that it forked, which has no kernel to return to. "
                    "End that process with exec or _exit");
  _exit(EXIT_FAILURE);
}

const CallSite *current_call() { return serving != nullptr ? &serving->site : nullptr; }

void guard_host_calls() {
  // Once, or a handler that passes signals on to ours would get them back.
  static std::once_flag guarded;
  std::call_once(guarded, [] {
    install_fault_handlers();
    pthread_atfork(nullptr, nullptr, [] {
      if (serving != nullptr) serving->is_in_child = true;
    });
  });
}

}  // namespace hostrpc
