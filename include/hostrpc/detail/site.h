// Finds the number of a call site: in the module's table, or else by describing it to the host.
#pragma once

#include <hostrpc/detail/deliver.h>

namespace hostrpc::detail {

// As a default argument it is the place of the call.
struct Where {
  HOSTRPC_INLINED explicit Where(const char *file_name = __builtin_FILE(),
                                 uint32_t line_number = __builtin_LINE())
      : file(file_name), line(line_number) {}

  const char *file;
  uint32_t line;
};

struct Site {
  Where where;
  const char *name;
  const uint64_t *wrapper;  // The variable that the host numbers it in, or null.
  uint32_t flags;           // As wire::kSiteFlags.
};

// Two independent hashes of all that tells one site from another.
class SiteKey {
 public:
  static constexpr uint32_t kNumberBits = 24;

  HOSTRPC_INLINED void add(uint64_t word) {
    first_ = stir(first_ ^ word, 0x9E37'79B9'7F4A'7C15);
    second_ = stir(second_ + word, 0xD6E8'FEB8'6659'FD93);
  }

  HOSTRPC_INLINED uint64_t word(int half, uint32_t call_no) const {
    return (half == 0 ? first_ : second_) >> kNumberBits << kNumberBits | call_no;
  }

  HOSTRPC_INLINED wire::KnownSite &entry(uint32_t step) const {
    return state().sites[(first_ + step) % wire::ModuleState::kSites];
  }

  HOSTRPC_INLINED uint32_t part(int index) const {
    return static_cast<uint32_t>(word(index / 2, 0) >> (index % 2 == 0 ? 32 : kNumberBits));
  }

 private:
  HOSTRPC_INLINED static uint64_t stir(uint64_t word, uint64_t odd) {
    word *= odd;
    word = (word ^ word >> 32) * odd;
    return word ^ word >> 32;
  }

  uint64_t first_ = 1;
  uint64_t second_ = 2;
};

constexpr uint32_t kMostProbes = 8;

// 0 if the entry is not this key's. Other threads may be writing it.
HOSTRPC_INLINED inline uint32_t known_number(const SiteKey &key, uint32_t step) {
  const gpu::Chunk words = gpu::load_chunk(&key.entry(step));
  const auto call_no = static_cast<uint32_t>(wire::low_bits(words[0], SiteKey::kNumberBits));
  return words[0] == key.word(0, call_no) && words[1] == key.word(1, call_no) ? call_no : 0;
}

HOSTRPC_DEVICE inline span<const char> with_terminator(const char *text) {
  return {text, device::text_bytes<char>(reinterpret_cast<uint64_t>(text), device::kNoLimit)};
}

HOSTRPC_DEVICE inline void fail_unbound(const Where &where) {
  const char *message =
      "hostrpc: call hostrpc::init(), or hostrpc_attach_module() for a module, before the launch: "
      "on each device, and again after a reset or after loading a library with kernels";
  gpu::fail(message, where.file, where.line);
}

// The search for a site that is not in its first entry. One lane looks for all that have its key,
// and they go on together, so that their calls stay in the order of their lanes.
class Search {
 public:
  HOSTRPC_INLINED explicit Search(const SiteKey &key)
      : key_(key), group_(device::LaneGroup::sharing(key.part(0))) {}

  // Returns the call that describes the site, or null if this lane need not make it.
  HOSTRPC_CALLED const device::Call *begin(const Site &site, span<const uint64_t> operands) {
    for (int i = 1; i < 4; ++i) shares_key_ &= group_.from_leader(key_.part(i)) == key_.part(i);
    if (shares_key_ && !group_.leads()) return nullptr;
    for (uint32_t step = 0; step < kMostProbes && call_no_ == 0; ++step)
      call_no_ = known_number(key_, step);
    if (call_no_ != 0) return nullptr;
    if (device::binding().state == 0) fail_unbound(site.where);
    description_.set(wire::kDescribeSite, true, nullptr, with_terminator(site.name),
                     with_terminator(site.where.file), operands, site.where.line,
                     site.wrapper != nullptr ? gpu::load_relaxed(site.wrapper) : 0, site.flags);
    return &description_.call();
  }

  // In the first entry that is free or the key's own. If there is none, the last one gives way.
  HOSTRPC_CALLED void remember(uint32_t call_no) {
    uint32_t step = 0;
    while (step + 1 < kMostProbes && gpu::load_relaxed(key_.entry(step).words) != 0 &&
           known_number(key_, step) == 0)
      ++step;
    for (int half = 0; half < 2; ++half)
      gpu::store_relaxed(&key_.entry(step).words[half], key_.word(half, call_no));
    call_no_ = call_no;
  }

  HOSTRPC_INLINED uint32_t end() const {
    const uint32_t leaders = group_.from_leader(call_no_);
    return shares_key_ ? leaders : call_no_;
  }

 private:
  SiteKey key_;
  device::LaneGroup group_;
  bool shares_key_ = true;
  uint32_t call_no_ = 0;
  LaidOut<Argument<const char *>, Argument<const char *>, Argument<const uint64_t *>,
          Argument<uint32_t>, Argument<uint64_t>, Argument<uint32_t>>
      description_;
};

HOSTRPC_CALLED inline uint32_t find_number(SiteKey key, const Site &site,
                                           span<const uint64_t> operands) {
  Search search(key);
  if (const device::Call *description = search.begin(site, operands))
    search.remember(static_cast<uint32_t>(send_with_buffers(*description).value));
  return search.end();
}

template <size_t kRoom>
struct WordList {
  HOSTRPC_INLINED void add(uint64_t word) { words[size++] = word; }

  uint64_t words[kRoom];
  size_t size = 0;
};

// `key` has whatever else tells the site from others.
template <typename... Arguments>
HOSTRPC_INLINED inline uint32_t number_of(SiteKey key, const Site &site,
                                          const wire::Operand &result,
                                          const Arguments &...arguments) {
  // The constants come first, so that most of the key is worked out at compile time.
  key.add(result.pack());
  (arguments.describe(key), ...);
  key.add(uint64_t{site.flags} << 32 | site.where.line);
  if ((site.flags & (wire::kHasWrapper | wire::kIsStandard)) == 0) {
    for (const char *at = site.name; *at != 0; ++at) key.add(static_cast<uint8_t>(*at));
  } else {
    key.add(site.wrapper != nullptr ? reinterpret_cast<uint64_t>(site.wrapper)
                                    : reinterpret_cast<uint64_t>(site.name));
  }
  key.add(reinterpret_cast<uint64_t>(site.where.file));

  if (const uint32_t call_no = known_number(key, 0)) return call_no;
  WordList<(1 + ... + Arguments::kDescriptionWords)> list;
  list.add(result.pack());
  (arguments.describe(list), ...);
  // A copy of the site, so that only this path stores it.
  return find_number(key, Site(site), {list.words, list.size});
}

template <typename Result>
HOSTRPC_INLINED inline wire::Operand result_operand() {
  if constexpr (kIsView<Result>) {
    wire::Operand view = Described<typename View<Result>::Element *>::as(wire::Given::kRoom, 1);
    view.is_view = true;
    // The host's own would point to memory that a kernel cannot read, so they are never copied.
    view.is_const &= Members<typename View<Result>::Element>::kCount == 0;
    return view;
  } else {
    return Described<Result>::as(kFitsReply<Result> ? wire::Given::kValue : wire::Given::kRoom, 1);
  }
}

template <typename T>
HOSTRPC_INLINED inline Argument<void *> room_for(Storage<T> &result) {
  require_copyable<T>();
  return {&result.value, sizeof(T), wire::Given::kRoom};
}

template <typename Result, typename... Arguments>
HOSTRPC_INLINED inline Result call_host(Site site, int *error_number,
                                        const Arguments &...arguments) {
  static_assert(!kIsReference<Result>, "hostrpc: a kernel cannot be returned a reference");
  if (error_number != nullptr) site.flags |= wire::kCarriesErrno;
  const uint32_t call_no = number_of({}, site, result_operand<Result>(), arguments...);
  const bool is_standard = (site.flags & wire::kIsStandard) != 0;
  if constexpr (kSame<Result, void>) {
    deliver(call_no, is_standard, error_number, arguments...);
  } else if constexpr (kFitsReply<Result>) {
    require_copyable<Result>();
    const uint64_t word = deliver(call_no, is_standard, error_number, arguments...);
    // The result may lead to memory that the host has just written.
    if constexpr (kKind<Result> == wire::TypeKind::kRecord ||
                  Parameter<Result>::kForm == Form::kPointer)
      gpu::acquire_from_host();
    return from_bytes<Result>(&word);
  } else if constexpr (kIsView<Result>) {
    Storage<ReturnedView<Result>> rest;
    const uint64_t first =
        deliver(call_no, is_standard, error_number, arguments..., room_for(rest));
    const Result view = View<Result>::make(
        reinterpret_cast<typename View<Result>::Element *>(first), rest.value.shape);
    require_device_access(view);
    return view;
  } else {
    Storage<Result> result;
    deliver(call_no, is_standard, error_number, arguments..., room_for(result));
    return result.value;
  }
}

}  // namespace hostrpc::detail
