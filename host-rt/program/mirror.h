// Host pages that the device cannot reach, and their copy in the program's memory.
//
// A twin holds the bytes as both sides last agreed on them, so each side's changes can be found and
// carried to the other. The device must be waiting meanwhile.
#pragma once

#include <stddef.h>

#pragma GCC visibility push(hidden)
namespace hostrpc::program {

// False for a page that is not mapped, or is beyond the end of its file.
bool can_read(const void *address);

// Every `page` is an offset in bytes.
struct Mirror {
  // Fills the copy. An unreadable page is zeros there.
  static Mirror of(char *original, char *copy, size_t size);
  void release() const;

  bool program_changed(size_t page) const;
  bool host_changed(size_t page) const;

  // The original must be readable. Returns false if it has changed in one of the same bytes.
  bool push(size_t page) const;
  void pull(size_t page) const;
  // Drops the program's changes.
  void reload(size_t page) const;

  char *original;
  char *copy;
  char *twin;
  size_t size;
};

}  // namespace hostrpc::program
#pragma GCC visibility pop
