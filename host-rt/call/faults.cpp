#include "host-rt/call/faults.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "host-rt/base/fatal.h"
#include "host-rt/base/flush.h"
#include "host-rt/base/last_calls.h"
#include "host-rt/memory/allocation_table.h"

namespace hostrpc {
namespace {

struct sigaction programs_fault_action;
struct sigaction programs_abort_action;

// The argument that holds the word to which `distance` gives the least value, if it gives any.
template <typename Distance>
const CallArgument *find_holder(const Serving &call, Distance distance) {
  const CallArgument *holder = nullptr;
  uint64_t least = UINT64_MAX;
  const auto consider = [&](const CallArgument &argument, uint64_t word) {
    const uint64_t own = distance(word);
    if (own >= least) return;
    least = own;
    holder = &argument;
  };
  for (uint32_t i = 0; i < call.site.shape.num_arguments; ++i) {
    const CallArgument &argument = call.site.arguments[i];
    if (argument.passing == Passing::kValue && argument.contract.holds_pointers)
      consider(argument, call.invocation.arguments[i]);
  }
  for (const CopiedArgument &copy : call.copied) {
    for_each_word(copy.host, [&](uint64_t word) {
      consider(*copy.argument, *reinterpret_cast<const uint64_t *>(word));
    });
  }
  return holder;
}

bool is_device_memory(uint64_t address) { return !host_can_read(address) && is_reserved(address); }

constexpr const char *kNestedPointer =
    "holds a device pointer, which the function tried to follow. Pass that pointer as an argument "
    "of its own, or if it is a virtual table or a device function, make the object on the host";

void pass_on(int signal, siginfo_t *info, void *context) {
  const struct sigaction &programs_action =
      signal == SIGABRT ? programs_abort_action : programs_fault_action;
  const bool is_fatal = programs_action.sa_handler == SIG_DFL;
  if (serving == nullptr && (is_fatal || signal == SIGABRT)) await_last_calls(is_fatal);
  if ((programs_action.sa_flags & SA_RESETHAND) != 0) std::signal(signal, SIG_DFL);
  if (programs_action.sa_handler == SIG_DFL || programs_action.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  } else if ((programs_action.sa_flags & SA_SIGINFO) != 0) {
    programs_action.sa_sigaction(signal, info, context);
  } else {
    programs_action.sa_handler(signal);
  }
}

// This handler is not async-signal-safe, but the process is lost anyway, and stdio's locks are
// recursive.
void explain_fault(int signal, siginfo_t *info, void *context) {
  if (serving == nullptr) return pass_on(signal, info, context);
  const auto address = reinterpret_cast<uint64_t>(info->si_addr);
  // A program's handler may be there to mend faults in its own memory.
  const bool has_handler = programs_fault_action.sa_handler != SIG_DFL;
  const bool is_the_devices =
      has_handler ? AllocationTable::instance().find(address) && !host_can_read(address)
                  : is_device_memory(address);
  const CallArgument *holder = find_holder(*serving, [&](uint64_t word) {
    const uint64_t farthest = is_the_devices ? uint64_t{1} << 34 : 4096;
    const bool is_near =
        word > farthest && std::max(word, address) - std::min(word, address) < farthest;
    return is_near && !host_can_read(word) ? std::max(word, address) - std::min(word, address)
                                           : UINT64_MAX;
  });
  if (holder != nullptr) fatal(serving->site, *holder, kNestedPointer);
  if (is_the_devices) {
    fatal(serving->site,
          "the function followed a device pointer that was not one of its arguments. Pass that "
          "pointer as an argument of its own");
  }
  // Any other fault is a bug, for a debugger to see.
  if (!has_handler) {
    char place[32];
    std::snprintf(place, sizeof place, "%p", info->si_addr);
    tell_last("error", about(serving->site) + "the function faulted at address " + place);
  }
  pass_on(signal, info, context);
}

// abort flushes nothing, and what a kernel printed last is what explains it.
void flush_before_abort(int signal, siginfo_t *info, void *context) {
  if (serving != nullptr && !serving->is_in_child && info->si_pid == getpid()) flush_everything();
  pass_on(signal, info, context);
}

void install(int signal, void (*handler)(int, siginfo_t *, void *), struct sigaction &programs) {
  sigaction(signal, nullptr, &programs);
  if (signal == SIGABRT && programs.sa_handler == SIG_IGN) return;
  struct sigaction action = programs;
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | (programs.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART));
  sigaction(signal, &action, nullptr);
}

}  // namespace

void install_fault_handlers() {
  install(SIGSEGV, explain_fault, programs_fault_action);
  install(SIGABRT, flush_before_abort, programs_abort_action);
}

void explain_bad_address(const Serving &call) {
  // Each probe costs two system calls.
  unsigned probes_left = 4096;
  const CallArgument *holder = find_holder(call, [&](uint64_t word) {
    if (word >> 32 == 0 || probes_left == 0) return UINT64_MAX;
    --probes_left;
    return is_device_memory(word) ? 0 : UINT64_MAX;
  });
  if (holder != nullptr) fatal(call.site, *holder, kNestedPointer);
}

}  // namespace hostrpc
