// What is wrong in a program that uses <hostrpc/hostrpc.h>, and shows only when it runs.
// levels: 2
// nvcc:
// processes: 25
#include <hostrpc/hostrpc.h>

#include <stdexcept>

#include "parts/scenarios.h"

using hostrpc::call_by_name;

double mean(const float *values, int /*count*/) { return values[0]; }
void overrun(char *bytes) { bytes[4] = 1; }
void fail() { throw std::runtime_error("no luck"); }
void refuse(const char *why) { throw std::runtime_error(why); }
int numbers[2];
hostrpc::span<int> hosts_own() { return numbers; }
struct Holder {
  char *bytes;
};

char follow(hostrpc::span<const Holder> holders) { return *holders[0].bytes; }
void leave() { exit(7); }

enum Mistake : int {
  kNone,
  kUnknownName,
  kWrongNumber,
  kWrongResult,
  kWrongCount,
  kWrongElements,
  kLostConst,
  kBarePointer,
  kAgainstLibrary,
  kRefused,
  kNoErrno,
  kPrintsErrno,
  kShortSpan,
  kOverrun,
  kHostsView,
  kInnerPointer,
  kUntypedPieces,
  kUnknownCount,
  kThrows,
  kThrowsByName,
  kExits,
};

__global__ void make(Mistake mistake) {
  float floats[2] = {};
  const double doubles[2] = {};
  char bytes[4] = {};
  const Holder holders[] = {{bytes}};
  hostrpc::puts("before");
  switch (mistake) {
    case kNone: break;
    case kUnknownName: call_by_name<int(int)>("no_such_function", 1); break;
    case kWrongNumber: call_by_name<double(const float *, long)>("mean", floats, 2); break;
    case kWrongResult: call_by_name<float(const float *, int)>("mean", floats, 2); break;
    case kWrongCount: call_by_name<double(const float *)>("mean", floats); break;
    case kWrongElements: call_by_name<double(const double *, int)>("mean", doubles, 2); break;
    case kLostConst: call_by_name<void(const char *)>("overrun", "text"); break;
    case kBarePointer: call_by_name<double(const float *, int)>("mean", &floats[0], 2); break;
    case kAgainstLibrary: call_by_name<int(int)>("unlink", 3); break;
    case kRefused: call_by_name<int()>("fork"); break;
    case kNoErrno: call_by_name<void(const char *)>("perror", "kernel"); break;
    case kPrintsErrno: hostrpc::printf("%m\n"); break;
    case kShortSpan: call_by_name<long(int, const void *, size_t)>("write", 1, bytes, 5); break;
    case kOverrun: hostrpc::call<overrun>(bytes); break;
    case kHostsView: hostrpc::call<hosts_own>()[0] = 1; break;
    case kInnerPointer: hostrpc::call<follow>(holders); break;
    case kUntypedPieces: call_by_name<long(int, const void *, int)>("writev", 1, holders, 0); break;
    case kUnknownCount: call_by_name<void(char *)>("counted", bytes); break;
    case kThrows: hostrpc::call<fail>(); break;
    case kThrowsByName: call_by_name<void(const char *)>("refuse", "no luck"); break;
    case kExits: hostrpc::call<leave>(); break;
  }
}

int launch(Mistake mistake) {
  make<<<1, 1>>>(mistake);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}

template <Mistake kMistake>
int with() {
  hostrpc::register_function("mean", mean);
  hostrpc::register_function("overrun", overrun);
  hostrpc::register_function("counted", overrun);
  hostrpc::register_function("refuse", refuse);
  hostrpc_add_contracts("hostrpc-contracts 2\ncounted(bytes: inout(how_many()))");
  hostrpc_register_library("libc.so.6", nullptr);
  hostrpc::init();
  return launch(kMistake);
}

int forgotten() { return launch(kNone); }

int forgotten_after_reset() {
  with<kNone>();
  cudaDeviceReset();
  return launch(kNone);
}

int late_statistics() {
  hostrpc::init();
  hostrpc_statistics statistics;
  const hostrpc_status enabled = hostrpc_enable_statistics();
  printf("%d %s\n", enabled, hostrpc_last_error());
  return hostrpc_read_statistics(nullptr, &statistics);
}

// The kernel's calls still happen, though nothing synchronises.
int returns_at_once() {
  hostrpc::init();
  make<<<1, 1>>>(kNone);
  return 0;
}

void linger() { usleep(300'000); }

__global__ void slow() {
  hostrpc::call<linger>();
  hostrpc::call<linger>();
}

int outlasts_the_wait() {
  hostrpc::init();
  slow<<<1, 1>>>();
  return 0;
}

#define AT_CALL(name) "header_refusals.cu:[0-9]+: host call to '" name "': "
#define WRONG_SIGNATURE(name) AT_CALL(name) "wrong signature: the kernel calls it as "

int main(int argc, char **argv) {
  constexpr const char *kForgotten = "header_refusals.cu:[0-9]+.*call hostrpc::init\\(\\)";
  return run_scenarios(
      argc, argv,
      {{"forgotten", forgotten, "", kForgotten},
       {"forgotten after a reset", forgotten_after_reset, "", kForgotten},
       {"unknown name", with<kUnknownName>, "",
        AT_CALL("no_such_function") "no function has this name"},
       {"wrong number", with<kWrongNumber>, "",
        WRONG_SIGNATURE("mean") "double \\(const float \\*, int64_t\\), but the host declared "
                                "double \\(const float \\*, int32_t\\)"},
       {"wrong result", with<kWrongResult>, "", WRONG_SIGNATURE("mean") "float "},
       {"wrong count", with<kWrongCount>, "", WRONG_SIGNATURE("mean")},
       {"wrong elements", with<kWrongElements>, "", WRONG_SIGNATURE("mean")},
       {"lost const", with<kLostConst>, "", WRONG_SIGNATURE("overrun")},
       {"bare pointer", with<kBarePointer>, "", AT_CALL("mean") "argument 1 is a bare pointer"},
       {"against the C library", with<kAgainstLibrary>, "",
        WRONG_SIGNATURE("unlink") ".*declared int32_t \\(const char \\*\\)"},
       {"refused", with<kRefused>, "", AT_CALL("fork") "it would act on the thread"},
       {"no errno", with<kNoErrno>, "", AT_CALL("perror") "it reads errno"},
       {"prints errno", with<kPrintsErrno>, "", AT_CALL("printf") "its format has %m"},
       {"short span", with<kShortSpan>, "",
        AT_CALL("write") "argument 2 has 4 bytes, but the function reads 5"},
       {"overrun", with<kOverrun>, "", AT_CALL("overrun") "argument 1 was written outside"},
       {"view of host memory", with<kHostsView>, "",
        AT_CALL("hosts_own") "it returned .* host memory"},
       {"inner pointer", with<kInnerPointer>, "",
        AT_CALL("follow") "argument 1 holds a device pointer"},
       {"untyped pieces", with<kUntypedPieces>, "", AT_CALL("writev") ".*such as const iovec"},
       {"unknown count", with<kUnknownCount>, "",
        AT_CALL("counted") "a count .* calls 'how_many'. Register"},
       {"throws", with<kThrows>, "",
        "header_refusals.cu:[0-9]+: uncaught exception of type std::runtime_error from 'fail': no "
        "luck"},
       {"throws by name", with<kThrowsByName>, "", "exception .* from 'refuse': no luck"},
       {"exits", with<kExits>, "", AT_CALL("leave") "it called exit"},
       {"late statistics", late_statistics},
       {"returns at once", returns_at_once},
       {"outlasts the wait", outlasts_the_wait, "HOSTRPC_EXIT_SECONDS=0.01",
        "still running.*left to CUDA's teardown"}});
}
