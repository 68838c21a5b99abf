// Copies of results that point to the host's own memory, which the device cannot read.
#include <stdlib.h>
#include <string.h>

#include "host-rt/base/loader.h"
#include "host-rt/program/launcher.h"

using namespace hostrpc::program;

namespace {

struct ResultCopy {
  const char *original;
  char *bytes;
  ResultCopy *next;
};

constexpr size_t kResultLists = 251;
ResultCopy *result_copies[kResultLists];

bool needs_copy(const char *pointer) {
  const bool is_marker = reinterpret_cast<uintptr_t>(pointer) + 4096 < 8192;
  const bool is_pinned = caller_stack != nullptr && pointer >= caller_stack &&
                         pointer < caller_stack + kCallerStackBytes;
  return !is_marker && !is_pinned && !is_in_program(pointer);
}

bool is_read_only(const char *pointer) {
  bool found = false;
  hostrpc::for_each_loaded_object([&](const hostrpc::LoadedObject &object) {
    const auto *segment = object.segment_at(reinterpret_cast<uintptr_t>(pointer));
    found |= segment != nullptr && (segment->p_flags & PF_W) == 0;
  });
  return found;
}

}  // namespace

// Generated code calls this function. A `size` of 0 means a string. A write to a copy would be lost
// unseen, where one to the original is a fault that is reported.
extern "C" const char *__hostrpc_program_readable(const char *original, size_t size,
                                                  int may_be_written) {
  if (!needs_copy(original) || (may_be_written != 0 && !is_read_only(original))) return original;
  if (size == 0) size = strlen(original) + 1;
  ResultCopy *&list = result_copies[reinterpret_cast<uintptr_t>(original) % kResultLists];
  ResultCopy *copy = list;
  while (copy != nullptr && copy->original != original) copy = copy->next;
  // Where the original is overwritten, as inet_ntoa's is, so is the copy if it is large enough.
  if (copy == nullptr || Heap::usable_size(copy->bytes) < size) {
    const HeapChoice shared(true);
    copy = static_cast<ResultCopy *>(malloc(sizeof *copy));
    auto *bytes = static_cast<char *>(malloc(size));
    if (copy == nullptr || bytes == nullptr)
      __hostrpc_host_fail("there is no room for a copy of a host function's result");
    *copy = {original, bytes, list};
    list = copy;
  }
  return static_cast<char *>(memcpy(copy->bytes, original, size));
}

const char *__hostrpc_host_string(const char *text) {
  return __hostrpc_program_readable(text, 0, 0);
}
