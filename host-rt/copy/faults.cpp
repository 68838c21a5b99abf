#include "host-rt/copy/faults.h"

#include <dlfcn.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "host-rt/base/fatal.h"
#include "host-rt/base/glibc.h"
#include "host-rt/base/last_calls.h"
#include "host-rt/base/last_words.h"
#include "host-rt/memory/allocation_table.h"

// All that the handlers reach is async-signal-safe: a fault may come from inside malloc.
namespace hostrpc {
namespace {

struct sigaction programs_fault_action;
struct sigaction programs_abort_action;
const void *abort_message_slot = nullptr;

// The most recent objects of note_kept_address().
struct KeptAddress {
  std::atomic<uint64_t> begin;
  std::atomic<uint64_t> end;
  std::atomic<const char *> borrower;
};
std::array<KeptAddress, 256> kept_addresses;
std::atomic<uint64_t> num_kept_addresses = 0;

constexpr const char *kKeptPointer =
    "pointed to device memory, and the host kept the pointer and used it after the call";
constexpr const char *kMendOfKeptPointer =
    ". Have the function copy what it needs, pass the pointer in each call that uses it, or use "
    "pinned or managed memory";

const char *borrower_of_device_address(uint64_t address) {
  const uint64_t count = num_kept_addresses;
  for (uint64_t age = 1; age <= std::min<uint64_t>(count, kept_addresses.size()); ++age) {
    const KeptAddress &kept = kept_addresses[(count - age) % kept_addresses.size()];
    // free() reads just before its block.
    constexpr uint64_t kHeaderBytes = 16;
    if (Range{kept.begin - kHeaderBytes, kept.end}.reaches(address)) return kept.borrower;
  }
  return nullptr;
}

[[noreturn]] void blame_borrower(const char *borrower) {
  LastWords words;
  words << borrower << kKeptPointer;
  if (serving != nullptr) words << ", in '" << serving->site.function << "'";
  (words << kMendOfKeptPointer).end_process();
}

// The copy that a stray access at the address came from.
const CopiedArgument *find_overrun(const Serving &call, uint64_t address) {
  const CopiedArgument *nearest = nullptr;
  uint64_t least = UINT64_MAX;
  for (const CopiedArgument &copy : call.copied) {
    const View &view = copy.view;
    const bool is_among_closed = ClosedPages::holds(address) && ClosedPages::holds(view.host.begin);
    if (view.gap == 0 || (!is_among_closed && !view.reach().reaches(address))) continue;
    const uint64_t distance =
        address < view.host.begin ? view.host.begin - address : address - view.host.end;
    if (distance < least) nearest = &copy;
    least = std::min(least, distance);
  }
  return nearest;
}

bool is_write(const void *context) {
#ifdef __x86_64__
  constexpr greg_t kWriteBit = 2;
  return (static_cast<const ucontext_t *>(context)->uc_mcontext.gregs[REG_ERR] & kWriteBit) != 0;
#else
  return false;
#endif
}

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
    const Contract &contract = copy.argument->contract;
    if (copy.is_output || (!contract.holds_pointers && contract.slack == 0)) continue;
    for_each_word(copy.view.host, [&](uint64_t word) {
      consider(*copy.argument, *reinterpret_cast<const uint64_t *>(word));
    });
  }
  return holder;
}

bool is_device_memory(uint64_t address) { return !host_can_read(address) && is_reserved(address); }

constexpr const char *kNestedPointer =
    "holds a device pointer that its type does not show, and the function tried to follow it. "
    "Declare it as a pointer member outside any union, or pass it as an argument of its own. If it "
    "is a virtual table or a device function, make the object on the host";

// The pointer from which an access at the address most likely came.
const LeftPointer *find_left(const Serving &call, uint64_t address, uint64_t farthest) {
  const LeftPointer *nearest = nullptr;
  for (const LeftPointer &left : call.left) {
    const uint64_t inside = std::clamp(address, left.object.begin, left.object.end);
    const uint64_t distance = std::max(inside, address) - std::min(inside, address);
    if (distance >= farthest) continue;
    farthest = distance;
    nearest = &left;
  }
  return nearest;
}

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

// Returns if the address has nothing to do with a copy.
void explain_fault_near_copy(uint64_t address, const void *context) {
  if (const char *borrower = ClosedPages::borrower_of(address)) blame_borrower(borrower);
  if (const CopiedArgument *copy = serving != nullptr ? find_overrun(*serving, address) : nullptr) {
    LastWords words;
    words << serving->site << *copy->argument;
    if (address < copy->view.host.begin && !is_write(context)) {
      (words
       << "was freed, or was read before the start of its copy. Let the kernel free it; or pass "
          "the array's start, with a contract that covers all that is read")
          .end_process();
    }
    (words << overrun_problem(copy->boundary, is_write(context))).end_process();
  }
  if (ClosedPages::holds(address)) blame_borrower("an argument of an earlier host call ");
}

void explain_fault(int signal, siginfo_t *info, void *context) {
  const KeptErrno kept;
  const auto address = reinterpret_cast<uint64_t>(info->si_addr);
  if (info->si_code <= 0) return pass_on(signal, info, context);  // It was sent, and is no fault.
  explain_fault_near_copy(address, context);
  const char *borrower = borrower_of_device_address(address);
  if (serving == nullptr && borrower == nullptr) return pass_on(signal, info, context);
  if (serving == nullptr) blame_borrower(borrower);

  // A program's handler may be there to mend faults in its own memory.
  const bool has_handler = programs_fault_action.sa_handler != SIG_DFL;
  const bool is_the_devices =
      has_handler ? AllocationTable::instance().is_seen_to_hold(address) && !host_can_read(address)
                  : is_device_memory(address);
  // An address that no memory can have is not reported.
  const uint64_t farthest_from_left = info->si_code == SI_KERNEL ? UINT64_MAX
                                      : is_the_devices           ? uint64_t{1} << 34
                                                                 : kPageBytes;
  const LeftPointer *left = find_left(*serving, address, farthest_from_left);
  const auto blame_left = [&] {
    (LastWords() << serving->site << *left->argument << left->problem).end_process();
  };
  if (left != nullptr && find_left(*serving, address, kPageBytes) != nullptr) blame_left();
  const CallArgument *holder = find_holder(*serving, [&](uint64_t word) {
    const uint64_t farthest = is_the_devices && borrower == nullptr ? uint64_t{1} << 34 : 4096;
    const bool is_near =
        word > farthest && std::max(word, address) - std::min(word, address) < farthest;
    return is_near && !host_can_read(word) ? std::max(word, address) - std::min(word, address)
                                           : UINT64_MAX;
  });
  LastWords words;
  words << serving->site;
  if (left != nullptr) blame_left();
  if (holder != nullptr) (words << *holder << kNestedPointer).end_process();
  if (borrower != nullptr) blame_borrower(borrower);
  if (is_the_devices) {
    (words << "the function followed a device pointer that was not one of its arguments. Pass that "
              "pointer as an argument of its own")
        .end_process();
  }
  // Any other fault is a bug, for a debugger to see.
  if (!has_handler) (words << "the function faulted at address " << info->si_addr).tell();
  pass_on(signal, info, context);
}

// glibc aborts when it is given a copy to free. It does not say which, so this names the first.
void explain_invalid_free(const Serving &call) {
  const char *message = glibc::abort_message(abort_message_slot);
  if (message == nullptr || std::strstr(message, "(): invalid pointer") == nullptr) return;
  const auto is_closed = [](const CopiedArgument &copy) {
    return copy.argument->contract.lending == Lending::kClosed;
  };
  const auto closed = std::ranges::find_if(call.copied, is_closed);
  if (call.copied.empty()) return;
  LastWords words;
  words << call.site << *(closed != call.copied.end() ? *closed : call.copied.front()).argument;
  if (call.copied.size() > 1) words << "or another ";
  (words << "points to device memory, which the function tried to free, delete or reallocate. Do "
            "that in the kernel, after the call")
      .end_process();
}

// abort flushes nothing, and what a kernel printed last is what explains it.
void flush_before_abort(int signal, siginfo_t *info, void *context) {
  if (serving != nullptr && !serving->is_in_child && info->si_pid == getpid()) {
    explain_invalid_free(*serving);
    flush_from_handler();
  }
  pass_on(signal, info, context);
}

void install(int signal, void (*handler)(int, siginfo_t *, void *), struct sigaction &programs) {
  sigaction(signal, nullptr, &programs);
  if (signal == SIGABRT && programs.sa_handler == SIG_IGN) return;
  struct sigaction action = programs;
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | (programs.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART));
  sigdelset(&action.sa_mask, SIGSYS);  // For a SystemCallWatch.
  sigaction(signal, &action, nullptr);
}

}  // namespace

const char *overrun_problem(Boundary boundary, bool is_write) {
  if (boundary == Boundary::kObject)
    return is_write ? "was written outside its object" : "was read outside its object";
  if (is_write)
    return "was written outside the bytes that its contract names. Give a count that covers them";
  return boundary == Boundary::kTerminator
             ? "is passed as a string, and was read past its terminator. Pass it with a count, in "
               "a "
               "contract or a span"
             : "was read outside the bytes that its contract names. Give a count that covers them";
}

void note_kept_address(Range object, const char *borrower) {
  const KeptAddress &last = kept_addresses[(num_kept_addresses - 1) % kept_addresses.size()];
  if (last.begin == object.begin && last.end == object.end) return;
  KeptAddress &kept = kept_addresses[num_kept_addresses++ % kept_addresses.size()];
  kept.borrower = borrower;
  kept.begin = object.begin;
  kept.end = object.end;
}

void install_fault_handlers() {
  abort_message_slot = dlsym(RTLD_DEFAULT, "__abort_msg");
  install(SIGSEGV, explain_fault, programs_fault_action);
  install(SIGABRT, flush_before_abort, programs_abort_action);
}

void explain_bad_address(const Serving &call, bool was_given) {
  for (const LeftPointer &left : call.left) {
    if (is_reserved(left.object.begin)) fatal(call.site, *left.argument, left.problem);
  }
  // Each probe costs two system calls.
  unsigned probes_left = 4096;
  const CallArgument *holder = find_holder(call, [&](uint64_t word) {
    if (word >> 32 == 0 || probes_left == 0) return UINT64_MAX;
    --probes_left;
    return is_device_memory(word) ? 0 : UINT64_MAX;
  });
  if (holder != nullptr) fatal(call.site, *holder, kNestedPointer);
  if (call.site.shape.is_c_library) return;
  for (uint32_t i = 0; i < call.site.shape.num_arguments; ++i) {
    const CallArgument &argument = call.site.arguments[i];
    if (argument.passing == Passing::kLocated && argument.contract.holds_pointers &&
        AllocationTable::instance().lookup(call.invocation.arguments[i]))
      fatal(call.site, argument, kNestedPointer);
  }
  if (was_given) return;
  const auto is_guarded = [](const CopiedArgument &copy) { return copy.view.gap != 0; };
  if (ClosedPages::all().size() != 0 || num_kept_addresses != 0 ||
      std::ranges::any_of(call.copied, is_guarded)) {
    fatal(call.site,
          "a system call in it failed with EFAULT. It was probably given a pointer that the host "
          "kept from an earlier call, or more bytes than a contract names. Pass all that it needs "
          "as arguments");
  }
}

}  // namespace hostrpc
