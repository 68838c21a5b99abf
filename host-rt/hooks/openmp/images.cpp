// Stands between a program and libomptarget when its images come and go.
#include <hostrpc/leaving.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace {

// These are LLVM's EntryTy, __tgt_device_image and __tgt_bin_desc.
struct Entry {
  uint64_t reserved;
  uint16_t version;
  uint16_t kind;
  uint32_t flags;
  uint64_t rest[5];
};

struct DeviceImage {
  void *begin;
  void *end;
  Entry *first_entry;
  Entry *entries_end;
};

struct Images {
  int32_t count;
  DeviceImage *images;
  Entry *first_entry;
  Entry *entries_end;
};

// A program or library registers once.
Images registered;

template <typename T>
T *duplicate(const T *begin, const T *end) {
  auto *copy = static_cast<T *>(std::calloc(end - begin + 1, sizeof(T)));
  if (copy == nullptr) std::abort();
  std::copy(begin, end, copy);
  return copy;
}

}  // namespace

extern "C" {

[[gnu::visibility("hidden")]] extern void *__dso_handle;
void __real___tgt_register_lib(Images *images);
void __real___tgt_unregister_lib(Images *images);

// CUDA's and HIP's entries share the section. libomptarget 22 passes over them in one of its tables
// and not in another, and would launch the wrong entry.
void __wrap___tgt_register_lib(const Images *given) {
  constexpr uint16_t kOpenMp = 1;
  Entry *first = duplicate(given->first_entry, given->entries_end);
  Entry *end = std::remove_if(first, first + (given->entries_end - given->first_entry),
                              [](const Entry &entry) { return entry.kind != kOpenMp; });
  registered = {given->count, duplicate(given->images, given->images + given->count), first, end};
  for (int32_t i = 0; i < registered.count; ++i) {
    registered.images[i].first_entry = first;
    registered.images[i].entries_end = end;
  }
  __real___tgt_register_lib(&registered);
}

// In an exit under a region, this would unload the code that still runs.
void __wrap___tgt_unregister_lib(const Images * /*given*/) {
  __hostrpc_before_teardown(static_cast<void *>(&__dso_handle));
  if (__hostrpc_is_leaving()) return;
  __real___tgt_unregister_lib(&registered);
  std::free(registered.images);
  std::free(registered.first_entry);
}
}
