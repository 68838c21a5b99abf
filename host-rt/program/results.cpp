// Results that point to the host's own memory, which the device cannot read. The program gets the
// same place in a mirror of those pages, which is kept in step around each call of a library.
#include <stdlib.h>
#include <string.h>

#include <algorithm>

#include "host-rt/base/loader.h"
#include "host-rt/program/launcher.h"
#include "host-rt/program/mirror.h"

namespace hostrpc::program {
namespace {

// A mirror has this much room after its first result, and half as much after any other.
constexpr size_t kRoomBytes = size_t{64} << 10;
// The largest segment of a library that is mirrored whole, for a result whose size is known or not.
constexpr size_t kSmallSegmentBytes = size_t{1} << 20;
constexpr size_t kLargeSegmentBytes = size_t{16} << 20;

struct Area {
  Mirror mirror;
  size_t result_bytes;  // A result that ends beyond this needs another area.
  size_t watched_bytes;
  bool is_constant;
  const char *last_text;  // The highest string, whose growth may widen what is watched.
  const char *source;     // Names the call that returned it.
  Area *next;
};

// A struct's pointer to a string. In the copy it points to the string's copy, except during a call.
struct StringField {
  char **copy;
  char **twin;
  char *original_text;
  char *copied_text;
  const char *source;
  StringField *next;
};

Area *areas;  // The oldest first, so that a result keeps its address.
StringField *string_fields;
char *lowest_area;

struct Segment {
  char *begin = nullptr;
  size_t size = SIZE_MAX;
  bool is_constant = false;
};

// The C library's results all have known sizes, so its segments need not be taken whole.
Segment segment_of(const char *pointer) {
  Segment found;
  for_each_loaded_object([&](const LoadedObject &object) {
    const auto *segment = object.segment_at(reinterpret_cast<uintptr_t>(pointer));
    if (segment == nullptr) return;
    found.is_constant = (segment->p_flags & PF_W) == 0;
    if (strstr(object.path, "/libc.so") != nullptr) return;
    const uintptr_t begin = object.base + segment->p_vaddr;
    found.begin = reinterpret_cast<char *>(begin & -kPageBytes);
    found.size = whole_pages(begin % kPageBytes + segment->p_memsz);
  });
  return found;
}

bool needs_copy(const char *pointer) {
  const bool is_pinned = caller_stack != nullptr && pointer >= caller_stack &&
                         pointer < caller_stack + kCallerStackBytes;
  return pointer != nullptr && !is_pinned && !is_in_program(pointer) && can_read(pointer);
}

// With the terminator. The library may have freed the text, so its pages may end first.
size_t text_bytes(const char *text) {
  const char *next = text;
  while (can_read(next)) {
    const size_t left = kPageBytes - reinterpret_cast<uintptr_t>(next) % kPageBytes;
    if (const void *end = memchr(next, 0, left)) return static_cast<const char *>(end) + 1 - text;
    next += left;
  }
  return next - text;
}

[[noreturn]] void refuse_result(const char *source, const char *problem) {
  __hostrpc_host_fail(Message("the result of %.200s %s", source, problem).text);
}

template <typename Record>
Record *new_record(const Record &record) {
  const HeapChoice own(false);
  auto *made = static_cast<Record *>(malloc(sizeof record));
  if (made == nullptr) __hostrpc_host_fail("the host has no memory left");
  return &(*made = record);
}

// Areas lie above the heap's blocks, so free cannot take a result for one.
char *take_room(size_t size, const char *source) {
  if (lowest_area == nullptr) lowest_area = layout.memory + layout.memory_bytes;
  if (size > static_cast<size_t>(lowest_area - layout.memory) ||
      !layout.heap->end_before(lowest_area - size))
    refuse_result(source, "has no room in the program's memory; raise HOSTRPC_HEAP_MIB");
  return lowest_area -= size;
}

// Null if the program is to have the original.
Area *area_for(char *original, size_t size, ResultKind kind, const char *source) {
  Area **link = &areas;
  for (; *link != nullptr; link = &(*link)->next) {
    const char *begin = (*link)->mirror.original;
    if (original >= begin && original + size <= begin + (*link)->result_bytes) return *link;
  }
  const Segment segment = segment_of(original);
  if (kind == ResultKind::kConstantText && !segment.is_constant) return nullptr;
  const bool is_unsized = kind == ResultKind::kUnsized;
  const bool is_whole = segment.size <= (is_unsized ? kLargeSegmentBytes : kSmallSegmentBytes) &&
                        original + size <= segment.begin + segment.size;
  if (is_unsized && !is_whole) return nullptr;
  char *begin =
      is_whole ? segment.begin : original - reinterpret_cast<uintptr_t>(original) % kPageBytes;
  const size_t bytes = is_whole ? segment.size : whole_pages(original + size - begin) + kRoomBytes;
  return *link = new_record(Area{Mirror::of(begin, take_room(bytes, source), bytes),
                                 is_whole ? bytes : bytes - kRoomBytes / 2, is_whole ? bytes : 0,
                                 segment.is_constant, nullptr, source, nullptr});
}

void pull_area(const Area &area, size_t begin, size_t end) {
  for (size_t page = begin & -kPageBytes; page < end; page += kPageBytes) {
    if (area.mirror.host_changed(page)) area.mirror.pull(page);
  }
}

void push_area(const Area &area) {
  for (size_t page = 0; page < area.watched_bytes; page += kPageBytes) {
    if (!area.mirror.program_changed(page)) continue;
    if (area.is_constant) refuse_result(area.source, "is constant, but the program changed it");
    if (can_read(area.mirror.original + page)) area.mirror.push(page);
  }
}

void watch_last_text(Area &area) {
  if (area.last_text == nullptr) return;
  const size_t end = area.last_text + text_bytes(area.last_text) - area.mirror.original;
  if (end > area.mirror.size) {
    refuse_result(area.source,
                  "has outgrown its copy; give the function a contract with its buffer's size");
  }
  area.watched_bytes = std::max(area.watched_bytes, end);
}

char *readable(char *original, size_t size, ResultKind kind, const char *source) {
  if (!needs_copy(original)) return original;
  const bool is_text = kind == ResultKind::kText || kind == ResultKind::kConstantText;
  if (size > layout.memory_bytes)
    refuse_result(source, "has a size that is negative or too large; check its contract");
  size = is_text ? text_bytes(original) : std::max<size_t>(size, 1);
  Area *area = area_for(original, size, kind, source);
  if (area == nullptr) return original;
  const size_t offset = original - area->mirror.original;
  area->watched_bytes = std::max(area->watched_bytes, offset + size);
  if (is_text && original > area->last_text) {
    area->last_text = original;
    area->source = source;
  }
  pull_area(*area, offset, offset + size);
  return area->mirror.copy + offset;
}

Area *area_of_copy(const char *copy) {
  if (lowest_area == nullptr || copy < lowest_area) return nullptr;
  Area *area = areas;
  while (area != nullptr &&
         (copy < area->mirror.copy || copy >= area->mirror.copy + area->mirror.size))
    area = area->next;
  return area;
}

}  // namespace

void push_results() {
  for (const StringField *field = string_fields; field != nullptr; field = field->next) {
    if (*field->copy == field->copied_text) *field->copy = *field->twin;
  }
  for (const Area *area = areas; area != nullptr; area = area->next) {
    if (!area->is_constant) push_area(*area);
  }
}

void pull_results() {
  for (Area *area = areas; area != nullptr; area = area->next) {
    if (area->is_constant) continue;
    watch_last_text(*area);
    pull_area(*area, 0, area->watched_bytes);
  }
  for (StringField *field = string_fields; field != nullptr; field = field->next) {
    if (*field->copy != *field->twin) continue;
    if (field->original_text != *field->twin) {
      field->original_text = *field->twin;
      field->copied_text = readable(field->original_text, 0, ResultKind::kText, field->source);
    }
    *field->copy = field->copied_text;
  }
}

void end_results() {
  push_results();
  for (const Area *area = areas; area != nullptr; area = area->next) {
    if (area->is_constant) push_area(*area);
  }
  pull_results();
}

}  // namespace hostrpc::program

using namespace hostrpc::program;

// Generated code calls these three.
extern "C" {

char *__hostrpc_program_readable(char *original, size_t size, ResultKind kind, const char *source) {
  return readable(original, size, kind, source);
}

void __hostrpc_program_string_field(char *result, size_t offset, const char *source) {
  const Area *area = area_of_copy(result);
  if (area == nullptr) return;
  auto **copy = reinterpret_cast<char **>(result + offset);
  for (const StringField *field = string_fields; field != nullptr; field = field->next) {
    if (field->copy == copy) return;
  }
  auto **twin =
      reinterpret_cast<char **>(area->mirror.twin + (result + offset - area->mirror.copy));
  string_fields = new_record(StringField{copy, twin, nullptr, nullptr, source, string_fields});
}

char *__hostrpc_program_original(char *pointer) {
  const Area *area = area_of_copy(pointer);
  return area != nullptr ? area->mirror.original + (pointer - area->mirror.copy) : pointer;
}
}

const char *__hostrpc_host_string(const char *text) {
  return readable(const_cast<char *>(text), 0, ResultKind::kText, "tzset or environ");
}

void *__hostrpc_host_original(void *pointer) {
  push_results();
  pull_results();
  return __hostrpc_program_original(static_cast<char *>(pointer));
}
