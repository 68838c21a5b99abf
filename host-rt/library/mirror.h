// The host's copy of some device memory, and the changes to it that the device has yet to get.
#pragma once

#include <hostrpc/library_helpers.h>

#include <string>
#include <string_view>
#include <vector>

#include "host-rt/base/address_space.h"

namespace hostrpc::library {

constexpr std::string_view kTerminator{"\0", 1};

class Mirror {
 public:
  Mirror(void *address, size_t room) : address_(static_cast<char *>(address)), room_(room) {}

  char *address() const { return address_; }
  size_t room() const { return room_; }
  size_t size() const { return bytes_.size(); }
  bool has_changes() const { return !changes_.empty(); }

  // The copy grows as it is used, with zeros.
  std::string_view view(Range range);
  // Takes what the device has, and returns whether that was news.
  bool update(size_t offset, std::string_view bytes);
  // Makes a change. What is past the room waits for a move.
  void write(size_t offset, std::string_view bytes);
  void move_to(void *address, size_t room);

  // Threads may fetch the same bytes at once, and the older ones may land last. So a change stays
  // until a thread that has stored it finds that it stored what the mirror still has.
  bool ask_to_fetch(Errand &errand);
  void deliver(char *to, Errand &errand);
  void confirm(const Errand &errand);

 private:
  void add_change(Range range);
  size_t hash_for(const Errand &errand);

  char *address_;
  size_t room_;
  std::string bytes_;
  std::vector<Range> changes_;
};

}  // namespace hostrpc::library
