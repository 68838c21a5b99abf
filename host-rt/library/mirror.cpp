#include "host-rt/library/mirror.h"

#include <algorithm>

namespace hostrpc::library {

std::string_view Mirror::view(Range range) {
  if (bytes_.size() < range.end) bytes_.resize(range.end);
  return std::string_view(bytes_).substr(range.begin, range.size());
}

bool Mirror::update(size_t offset, std::string_view bytes) {
  if (view({offset, offset + bytes.size()}) == bytes) return false;
  std::ranges::copy(bytes, bytes_.data() + offset);
  return true;
}

void Mirror::write(size_t offset, std::string_view bytes) {
  update(offset, bytes);
  add_change({offset, offset + bytes.size()});
}

void Mirror::move_to(void *address, size_t room) {
  address_ = static_cast<char *>(address);
  room_ = room;
  changes_.clear();
  add_change({0, bytes_.size()});
}

void Mirror::add_change(Range range) {
  range.end = std::min<uint64_t>(range.end, room_);
  if (range.begin >= range.end) return;
  if (changes_.empty() || !changes_.back().reaches(range.begin)) changes_.push_back(range);
  changes_.back().end = std::max(changes_.back().end, range.end);
}

size_t Mirror::hash_for(const Errand &errand) {
  return std::hash<std::string_view>()(view({errand.offset, errand.offset + errand.size}));
}

bool Mirror::ask_to_fetch(Errand &errand) {
  if (changes_.empty()) return false;
  errand.kind = Errand::kFetch;
  errand.mirror = this;
  errand.offset = changes_.front().begin;
  errand.size = changes_.front().size();
  errand.address = address_ + errand.offset;
  return true;
}

void Mirror::deliver(char *to, Errand &errand) {
  std::ranges::copy(view({errand.offset, errand.offset + errand.size}), to);
  errand.mark = hash_for(errand);
}

void Mirror::confirm(const Errand &errand) {
  if (errand.address != address_ + errand.offset) return;  // The memory has moved.
  const Range stored{errand.offset, errand.offset + errand.size};
  if (errand.mark != hash_for(errand)) return add_change(stored);
  for (Range &change : changes_) {
    if (stored.reaches(change.begin)) change.begin = std::min(stored.end, change.end);
  }
  std::erase_if(changes_, [](const Range &change) { return change.size() == 0; });
}

}  // namespace hostrpc::library
