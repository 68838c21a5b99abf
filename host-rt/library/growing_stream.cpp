// open_memstream for a kernel, whose text is in a block of its own heap after fflush and fclose.
#include <stdio_ext.h>

#include <cerrno>
#include <utility>

#include "host-rt/library/device_stream.h"
#include "host-rt/library/mirror.h"

namespace hostrpc::library {
namespace {

class GrowingStream : public DeviceStream {
 public:
  GrowingStream(char **text, size_t *size)
      : text_place_(static_cast<void *>(text), sizeof *text), size_place_(size, sizeof *size) {
    text_.write(0, kTerminator);
  }

 private:
  static void put_word(Mirror &place, uint64_t word) {
    place.write(0, {reinterpret_cast<const char *>(&word), sizeof word});
  }

  size_t length() const { return text_.size() - 1; }

  void move_position(size_t position) {
    if (position > length()) text_.write(text_.size(), std::string(position - length(), '\0'));
    has_moved_ |= position != position_;
    position_ = position;
  }

  size_t read(std::span<char> /*to*/) override { return 0; }

  size_t write(std::string_view bytes) override {
    const size_t start = position_;
    move_position(start + bytes.size());
    text_.write(start, bytes);
    return bytes.size();
  }

  std::optional<size_t> seek(int64_t offset, int whence) override {
    // In glibc the end of such a stream is its position.
    const size_t target = offset + (whence == SEEK_SET ? 0 : position_);
    if (target > INT64_MAX) {
      errno = EINVAL;
      return std::nullopt;
    }
    move_position(target);
    return target;
  }

  void close() override {
    text_.write(position_, kTerminator);
    is_due_ = true;
  }

  void before_call(const Errand & /*errand*/) override {}

  // A function of the user's may have flushed it.
  void after_call(const Errand &errand) override {
    is_due_ |= errand.flushes || (has_moved_ && file() != nullptr && __fpending(file()) == 0);
    has_moved_ = false;
  }

  bool find_errand(Errand &errand) override {
    if (is_due_ && text_.size() > text_.room()) {
      errand.kind = Errand::kAllocate;
      errand.size = file() != nullptr ? text_.size() + text_.size() / 2 : text_.size();
      return true;
    }
    if (std::exchange(is_due_, false)) {
      put_word(text_place_, reinterpret_cast<uint64_t>(text_.address()));
      put_word(size_place_, position_);
    }
    if (text_.ask_to_fetch(errand) || text_place_.ask_to_fetch(errand) ||
        size_place_.ask_to_fetch(errand))
      return true;
    // Another caller may still be storing into one.
    if (outgrown_.empty() || num_callers() > 1) return false;
    errand.kind = Errand::kFree;
    errand.address = outgrown_.back();
    outgrown_.pop_back();
    return true;
  }

  FollowUp take_outcome(const Errand &errand, std::string_view /*sent*/) override {
    if (errand.kind == Errand::kFree) return {};
    // Another thread may have been quicker.
    const bool is_needed = text_.size() > text_.room() && errand.size > text_.room();
    if (errand.address == nullptr) return {.heap_is_full = is_needed};
    if (void *unused = is_needed ? text_.address() : errand.address) outgrown_.push_back(unused);
    if (is_needed) text_.move_to(errand.address, errand.size);
    is_due_ |= is_needed;
    return {};
  }

  bool has_changes() const override { return is_due_; }
  bool follows_flush_of_all() const override { return false; }

  Mirror text_{nullptr, 0};  // With a terminator.
  Mirror text_place_;
  Mirror size_place_;
  std::vector<void *> outgrown_;
  size_t position_ = 0;
  bool has_moved_ = false;  // In this call.
  bool is_due_ = false;     // The kernel is to get the text and its size.
};

}  // namespace

std::unique_ptr<DeviceStream> make_growing_stream(char **text, size_t *size) {
  return std::make_unique<GrowingStream>(text, size);
}

}  // namespace hostrpc::library
