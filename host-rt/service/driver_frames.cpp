#include "host-rt/service/driver_frames.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "host-rt/base/address_space.h"
#include "host-rt/base/loader.h"

namespace hostrpc {
namespace {

constexpr uint64_t kSearchedBytes = 128 << 10;

std::vector<Range> driver_code() {
  std::vector<Range> code;
  constexpr std::string_view kDrivers[] = {"libcuda.so", "libhostrpc-cpu-device", "libamdhip64.so"};
  for_each_loaded_object([&](const LoadedObject &object) {
    if (std::ranges::none_of(kDrivers, [&](auto name) { return object.file().starts_with(name); }))
      return;
    for (const auto &segment : object.segments) {
      const uint64_t begin = object.base + segment.p_vaddr;
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
        code.push_back({begin, begin + segment.p_memsz});
    }
  });
  return code;
}

// Returns 0 for a running thread. Another's file ends with its stack pointer and program counter.
uint64_t stack_pointer_of(pid_t thread) {
  std::ifstream file("/proc/self/task/" + std::to_string(thread) + "/syscall");
  const std::vector<std::string> fields{std::istream_iterator<std::string>(file), {}};
  return fields.size() < 3 ? 0 : std::strtoull(fields[fields.size() - 2].c_str(), nullptr, 16);
}

// The stack changes under this, which at worst spoils a guess.
[[gnu::no_sanitize("address", "thread")]] bool holds_address_in(Range stack,
                                                                std::span<const Range> code) {
  constexpr uint64_t kPage = 4096;
  for (uint64_t place = stack.end & ~uint64_t{7}; (place -= sizeof place) >= stack.begin;) {
    if ((place + sizeof place) % kPage == 0 && !host_can_read(place)) return false;
    const uint64_t word = *reinterpret_cast<const volatile uint64_t *>(place);
    if (std::ranges::any_of(code, [word](Range range) { return range.reaches(word); })) return true;
  }
  return false;
}

}  // namespace

[[gnu::noinline]] ThreadStack ThreadStack::below(const void *frame) {
  const auto top = reinterpret_cast<uint64_t>(frame);
  // What earlier calls left there must not count.
  pthread_attr_t attributes;
  void *bottom = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
  }
  const uint64_t room = top - reinterpret_cast<uint64_t>(bottom);
  if (room < size && room > 2 * kSearchedBytes)
    explicit_bzero(__builtin_alloca(kSearchedBytes), kSearchedBytes);
  return {gettid(), top};
}

bool ThreadStack::has_driver_frames() const {
  const uint64_t pointer = stack_pointer_of(thread);
  const uint64_t lowest = pointer != 0 && pointer < top ? pointer : top - kSearchedBytes;
  return holds_address_in({lowest, top}, driver_code());
}

}  // namespace hostrpc
