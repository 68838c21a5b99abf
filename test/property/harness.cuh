// Runs each generated case on both sides, and compares what the two observed.
#pragma once

#include <hostrpc/contract.h>

#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <cwchar>

#include "memory.cuh"
#include "values.cuh"

constexpr int kWarpSize = 32;
constexpr int kSkipped = 77;

// What one lane observed.
struct Log {
  struct Entry {
    char label[16];
    size_t start, size;
  };

  BOTH OUT_OF_LINE void add_bytes(const char *label, const void *from, size_t size) {
    if (count == kMostEntries || size > kMostBytes - used) __builtin_trap();
    Entry &entry = entries[count++];
    entry = {{}, used, size};
    for (size_t i = 0; label[i] != 0 && i + 1 < sizeof entry.label; ++i) entry.label[i] = label[i];
    put(bytes + used, static_cast<const char *>(from), size);
    used += size;
  }

  BOTH OUT_OF_LINE void add(const char *label, uint64_t value) {
    add_bytes(label, &value, sizeof value);
  }

  static constexpr size_t kMostEntries = 64, kMostBytes = 1 << 20;
  size_t count, used;
  Entry entries[kMostEntries];
  Byte bytes[kMostBytes];
};

struct Run {
  Log *logs;
  int one;  // Unknown to the optimiser.
};

struct Case {
  int number, lanes;
  void (*on_device)(Run);
  void (*on_host)(Run, int lane);
  const char *source;
};

// A sum, since lanes call in any order. It also shows a call that was lost or made twice.
inline uint64_t received;

// Each generated host function ends with this, so that all it does depends on all it was given.
OUT_OF_LINE inline Random finish(Hash hash) {
  hash.add(errno);
  received += hash.value;
  Random random(hash.value);
  // Never EFAULT, after which the runtime refuses any word that happens to be a device address.
  if (random.next<bool>()) errno = EFAULT + 1 + static_cast<int>(random.bits() % 100);
  return random;
}

inline size_t number_length(const char *text) {
  char *end = nullptr;
  static_cast<void>(strtod(text, &end));
  return end - text;
}

#define FORWARD_ARGUMENTS(last, call) \
  va_list arguments;                  \
  va_start(arguments, last);          \
  const int result = call;            \
  va_end(arguments);                  \
  return result

#define DEFINE_LIST_FORMS(side)                                                   \
  side inline int via_vsnprintf(char *to, size_t size, const char *format, ...) { \
    FORWARD_ARGUMENTS(format, vsnprintf(to, size, format, arguments));            \
  }                                                                               \
  side inline int via_vsprintf(char *to, const char *format, ...) {               \
    FORWARD_ARGUMENTS(format, vsprintf(to, format, arguments));                   \
  }                                                                               \
  side inline int via_vsscanf(const char *text, const char *format, ...) {        \
    FORWARD_ARGUMENTS(format, vsscanf(text, format, arguments));                  \
  }

DEFINE_LIST_FORMS(__host__)
DEFINE_LIST_FORMS(__device__)

inline bool logs_agree(const Log &device, const Log &host, int lane) {
  if (device.count != host.count || device.used != host.used) {
    printf("lane %d: the kernel observed %zu bytes, the host %zu\n", lane, device.used, host.used);
    return false;
  }
  bool agree = true;
  for (size_t i = 0; i < host.count; ++i) {
    const Log::Entry &entry = host.entries[i];
    const Byte *got = device.bytes + entry.start, *wanted = host.bytes + entry.start;
    size_t at = 0;
    while (at < entry.size && got[at] == wanted[at]) ++at;
    if (at == entry.size) continue;
    printf("lane %d: %s differs at byte %zu of %zu: kernel 0x%02x, host 0x%02x\n", lane,
           entry.label, at, entry.size, got[at], wanted[at]);
    agree = false;
  }
  return agree;
}

inline bool sides_agree(const Case &test, Log *device, Log *host) {
  for (int lane = 0; lane < test.lanes; ++lane) {
    device[lane].count = device[lane].used = host[lane].count = host[lane].used = 0;
  }
  received = 0;
  for (int lane = 0; lane < test.lanes; ++lane) test.on_host({host, 1}, lane);
  const uint64_t received_from_host = received;
  received = 0;
  test.on_device({device, 1});

  for (int lane = 0; lane < test.lanes; ++lane) {
    if (!logs_agree(device[lane], host[lane], lane)) return false;
  }
  if (received != received_from_host) puts("what the host function received differs");
  return received == received_from_host;
}

// The optional argument is the first case's number, to go on after one that ended the process.
template <size_t kCount>
int run_cases(const Case (&cases)[kCount], int argc, char **argv) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return kSkipped;
  setvbuf(stdout, nullptr, _IOLBF, 0);
  const long first = argc > 1 ? strtol(argv[1], nullptr, 10) : 0;
  const Allocation device(Allocator::kManaged, kWarpSize * sizeof(Log));
  const Allocation host(Allocator::kHost, kWarpSize * sizeof(Log));
  int status = 0;
  for (const Case &test : cases) {
    if (test.number < first) continue;
    printf("RUN %d\n", test.number);
    if (sides_agree(test, reinterpret_cast<Log *>(device.bytes()),
                    reinterpret_cast<Log *>(host.bytes()))) {
      printf("PASS %d\n", test.number);
    } else {
      printf("%s\nFAIL %d\n", test.source, test.number);
      status = 1;
    }
  }
  return status;
}
