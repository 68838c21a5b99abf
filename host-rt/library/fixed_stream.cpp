// fmemopen over device memory, with glibc's rules for the position, the end and the terminator.
//
// The kernel may change the buffer between calls, and nothing can be fetched during one. So what
// comes next is refreshed ahead of the reads, and what was read is verified after them. A buffer
// that does not change thus crosses about three times, however many calls read it.
#include <stdio_ext.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "host-rt/base/glibc.h"
#include "host-rt/library/device_stream.h"
#include "host-rt/library/helper.h"
#include "host-rt/library/mirror.h"

namespace hostrpc::library {
namespace {

// glibc reads ahead in these, but hands nothing to the caller.
bool is_serving_seek() {
  const CallSite *site = current_call();
  const std::string_view function = site != nullptr ? site->function : "";
  return function.starts_with("fseek") || function.starts_with("fsetpos");
}

class FixedStream : public DeviceStream {
 public:
  FixedStream(void *buffer, size_t size, const char *mode, bool is_on_chip)
      : mirror_(buffer, size),
        appends_(mode[0] == 'a'),
        seeks_end_(appends_),
        end_(mode[0] == 'r' ? size : 0),
        stale_{0, mode[0] != 'w' ? size : 0} {
    is_on_chip_ = is_on_chip;
    if (mode[0] == 'w' && mode[1] == '+') put_terminator(0);
  }

 private:
  void put_terminator(size_t offset) { mirror_.write(offset, kTerminator); }

  size_t read(std::span<char> to) override {
    const Range range{position_, std::clamp(end_, position_, position_ + to.size())};
    std::ranges::copy(mirror_.view(range), to.data());
    position_ = range.end;
    if (range.size() == 0) return 0;
    was_consumed_ = (unverified_.size() != 0 && was_consumed_) || !is_serving_seek();
    if (unverified_.size() == 0) unverified_ = range;
    unverified_ = {std::min(unverified_.begin, range.begin), std::max(unverified_.end, range.end)};
    return range.size();
  }

  size_t write(std::string_view bytes) override {
    const size_t room = mirror_.room();
    const size_t start = appends_ ? end_ : position_;
    const bool terminates = !bytes.ends_with('\0');
    if (bytes.size() > room - start && position_ + (terminates ? 1 : 0) >= room) {
      errno = ENOSPC;
      return 0;
    }
    bytes = bytes.substr(0, room - start);
    mirror_.write(start, bytes);
    ++num_writes_;
    position_ = start + bytes.size();
    if (position_ <= end_) return bytes.size();
    end_ = position_;
    if (terminates && (end_ < room || !appends_)) put_terminator(std::min(end_, room - 1));
    return bytes.size();
  }

  std::optional<size_t> seek(int64_t offset, int whence) override {
    // A position before the start wraps around.
    const size_t target = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position_ : end_);
    if (target <= mirror_.room()) return position_ = target;
    errno = EINVAL;
    return std::nullopt;
  }

  void close() override { stale_ = {}; }

  void before_call(const Errand &errand) override {
    if (errand.flushes || __freadable(file()) == 0 || __fpending(file()) != 0) return;
    const bool has_read_ahead = glibc::unread_bytes(file()) > 0;
    if (stale_.size() != 0 || (has_read_ahead && position_ == refreshed_from_)) return;
    constexpr size_t kLeastBytes = 256;
    const size_t buffered = __fbufsize(file());
    const size_t size = buffered != 0 ? std::max(buffered, kLeastBytes) : BUFSIZ;
    refreshed_from_ = position_;
    stale_ = {position_, std::clamp(end_, position_, position_ + size)};
  }

  void after_call(const Errand & /*errand*/) override {}

  bool find_errand(Errand &errand) override {
    if (mirror_.ask_to_fetch(errand)) return true;
    const bool verifies = unverified_.size() != 0;
    const Range range = verifies ? std::exchange(unverified_, {}) : stale_;
    errand.kind = verifies ? Errand::kVerify : Errand::kRefresh;
    errand.address = mirror_.address() + range.begin;
    errand.offset = range.begin;
    errand.size = range.size();
    errand.mark = num_writes_;
    return range.size() != 0;
  }

  FollowUp take_outcome(const Errand &errand, std::string_view sent) override {
    const Range range{errand.offset, errand.offset + errand.size};
    if (errand.kind == Errand::kRefresh && range.reaches(stale_.begin))
      stale_.begin = std::min(range.end, stale_.end);
    // These bytes are older than what another thread has written meanwhile.
    if (errand.mark != num_writes_) return {};
    const bool has_changed = mirror_.update(range.begin, sent);
    if (std::exchange(seeks_end_, false)) position_ = end_ = strnlen(sent.data(), sent.size());
    if (!has_changed) return {};
    // The rest has probably changed too.
    if (range.end < end_) stale_ = {range.end, end_};
    if (errand.kind == Errand::kRefresh) return {};
    if (!was_consumed_) return {.drops_read_ahead = true};
    return {.problem =
                "the kernel changed this stream's buffer ahead of where it reads, and a call read "
                "those bytes before the host had them. Open the stream after changing the buffer"};
  }

  bool has_changes() const override { return mirror_.has_changes(); }
  bool follows_flush_of_all() const override { return true; }

  Mirror mirror_;
  bool appends_;
  bool seeks_end_;  // Once the buffer has come.
  size_t position_ = 0;
  size_t end_;
  size_t num_writes_ = 0;
  Range stale_;
  size_t refreshed_from_ = 0;
  Range unverified_;
  bool was_consumed_ = false;  // Some of that, rather than only read ahead.
};

}  // namespace

std::unique_ptr<DeviceStream> make_fixed_stream(void *buffer, size_t size, const char *mode,
                                                bool is_on_chip) {
  return std::make_unique<FixedStream>(buffer, size, mode, is_on_chip);
}

}  // namespace hostrpc::library
