// Shares a loop's iterations among a team. clang has given each loop a step of 1, and does not come
// here for an empty one.
#include "common/program/schedules.h"
#include "device-rt/program/openmp/team.h"

using namespace hostrpc::program;

namespace {

template <typename Count>
struct Chunk {
  Count first;
  Count last;

  static constexpr Chunk none() { return {1, 0}; }
  bool is_empty() const { return first > last; }
};

// The first threads take one iteration more than the rest.
template <typename Count>
Chunk<Count> even_share(Count last) {
  const Count thread = member.number;
  const Count smaller = last / member.threads;
  const Count last_of_larger = last % member.threads;
  if (thread <= last_of_larger) return {thread * (smaller + 1), thread * (smaller + 1) + smaller};
  const Count first = thread * smaller + last_of_larger + 1;
  return smaller != 0 ? Chunk<Count>{first, first + smaller - 1} : Chunk<Count>::none();
}

template <typename Index>
[[gnu::always_inline]] inline void share(uint32_t request, int *is_last, Index *lower, Index *upper,
                                         Index *stride, int64_t asked_chunk) {
  using Count = __make_unsigned(Index);
  constexpr Count kLargest = __is_signed(Index) ? Count(-1) / 2 : Count(-1);
  const Count base = *lower;
  const Count last = *upper - *lower;
  const Count thread = member.number;
  const Count threads = member.threads;
  const Count room = kLargest - *upper;  // The index must not overflow on its way past the end.
  if (request == clang::kInterleaved && threads < room) {
    *is_last = last % threads == thread;
    *lower = base + thread;
    *stride = threads;
    return;
  }
  if (clang::is_chunked(request)) {
    const Count chunk = asked_chunk < 1 ? 1 : Count(asked_chunk) > last ? last + 1 : asked_chunk;
    const Count chunks = last / chunk + 1;
    const Count busy = threads < chunks ? threads : chunks;
    if (busy < room / chunk) {
      *is_last = (chunks - 1) % threads == thread;
      *lower = base + (thread < busy ? thread : busy) * chunk;
      *upper = *lower + (chunk - 1);
      *stride = busy * chunk;
      return;
    }
  }
  const Chunk<Count> own = even_share(last);
  *is_last = !own.is_empty() && own.last == last;
  *lower = base + own.first;
  *upper = base + own.last;
  *stride = clang::is_chunked(request) ? last + 1 - own.first : 1;
}

using Iterations = Chunk<uint64_t>;

SharedLoop &shared_loop() { return team().loops[loop.place]; }

// Chunk `number` of those of `size` that start at `from`.
Iterations nth_chunk(uint64_t from, uint64_t number, uint64_t size) {
  if (number > (loop.last - from) / size) return Iterations::none();
  const uint64_t first = from + number * size;
  return {first, loop.last - first < size ? loop.last : first + size - 1};
}

// Each round has a chunk for each thread, and takes half of what is left. So a chunk follows from
// its ticket, and threads need not compete with compare-and-swap.
Iterations guided_chunk(uint64_t ticket) {
  const uint64_t threads = member.threads;
  for (;; loop.ticket += threads) {
    const uint64_t left = loop.last - loop.position;
    const uint64_t size = left / (2 * threads) + 1;
    if (size <= loop.chunk) return nth_chunk(loop.position, ticket - loop.ticket, loop.chunk);
    if (ticket - loop.ticket < threads) return nth_chunk(loop.position, ticket - loop.ticket, size);
    loop.position += threads * size;
  }
}

Iterations take_chunk() {
  if (loop.schedule == Schedule::kStatic) {
    const uint64_t ticket = loop.ticket;
    loop.ticket += member.threads;
    if (loop.chunk != 0) return nth_chunk(0, ticket, loop.chunk);
    return ticket == member.number ? even_share(loop.last) : Iterations::none();
  }
  const auto ticket = fetch_add<uint64_t>(shared_loop().next_chunk, 1);
  return loop.schedule == Schedule::kGuided ? guided_chunk(ticket)
                                            : nth_chunk(0, ticket, loop.chunk);
}

void leave_shared_loop() {
  SharedLoop &shared = shared_loop();
  __hostrpc_gpu_fence();
  if (fetch_add(shared.leavers, 1U) != member.threads - 1) return;
  __hostrpc_gpu_fence();
  store<uint64_t>(shared.next_chunk, 0);
  store<uint64_t>(shared.turn, 0);
  store(shared.leavers, 0U);
  __hostrpc_gpu_fence();
  fetch_add(shared.round, Team::kLoops);
}

// The name tells the link that a wave's threads do not wait for each other here.
[[gnu::noinline]] Iterations next_chunk() __asm__("__hostrpc_collective_chunk");
Iterations next_chunk() {
  const Iterations chunk = take_chunk();
  loop.iteration = chunk.first;
  if (chunk.is_empty() && loop.is_shared) leave_shared_loop();
  return chunk;
}

void choose_schedule(uint32_t request, int64_t chunk) {
  Schedule schedule = clang::schedule_of(request);
  if (clang::is_chosen_at_run_time(request)) {
    schedule = static_cast<Schedule>(controls().schedule & ~kMonotonic);
    chunk = controls().chunk;
  } else if (schedule == Schedule::kStatic && !clang::is_chunked(request)) {
    chunk = clang::is_left_open(request) ? 1 : 0;
  } else if (chunk < 1) {
    chunk = 1;
  }
  if (schedule != Schedule::kStatic && (chunk < 1 || schedule == Schedule::kAuto)) chunk = 1;
  const bool is_alone = member.threads == 1;
  loop.schedule = is_alone || schedule == Schedule::kAuto ? Schedule::kStatic : schedule;
  loop.chunk = is_alone ? 0 : chunk;
}

void await_ordered_turn() { await_turn(shared_loop().turn, loop.iteration); }
void pass_ordered_turn() { publish(shared_loop().turn, loop.iteration + 1); }

void end_ordered_iteration() {
  if (loop.is_shared && !loop.has_had_turn) {
    await_ordered_turn();
    pass_ordered_turn();
  }
  loop.has_had_turn = false;
  ++loop.iteration;
}

template <typename Index>
int next_of(int *is_last, Index *lower, Index *upper, Index *stride) {
  const Iterations chunk = next_chunk();
  if (chunk.is_empty()) return 0;
  *is_last = chunk.last == loop.last;
  *lower = static_cast<Index>(loop.first + chunk.first);
  *upper = static_cast<Index>(loop.first + chunk.last);
  *stride = 1;
  return 1;
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter,bugprone-macro-parentheses): Index is a type.
extern "C" {

[[gnu::noinline]] void __hostrpc_collective_loop(uint32_t request, uint64_t first, uint64_t last,
                                                 int64_t chunk) {
  choose_schedule(request, chunk);
  loop.first = first;
  loop.last = last - first;
  loop.ticket = loop.schedule == Schedule::kStatic ? member.number : 0;
  loop.position = 0;
  loop.has_had_turn = false;
  loop.is_shared =
      member.threads != 1 && (loop.schedule != Schedule::kStatic || clang::is_ordered(request));
  if (!loop.is_shared) return;
  const uint16_t number = member.loops_begun++;
  loop.place = number % Team::kLoops;
  await([&] { return static_cast<uint16_t>(load(shared_loop().round) + loop.place) == number; });
}

#define HOSTRPC_LOOPS(suffix, Index, Step)                                              \
  [[gnu::always_inline]] void __kmpc_for_static_init_##suffix(                          \
      Source *, GlobalId, uint32_t request, int *is_last, Index *lower, Index *upper,   \
      Index *stride, Step, Step chunk) {                                                \
    share(request, is_last, lower, upper, stride, chunk);                               \
  }                                                                                     \
  void __kmpc_dispatch_init_##suffix(Source *, GlobalId, uint32_t request, Index lower, \
                                     Index upper, Step, Step chunk) {                   \
    __hostrpc_collective_loop(request, lower, upper, chunk);                            \
  }                                                                                     \
  [[gnu::always_inline]] int __kmpc_dispatch_next_##suffix(                             \
      Source *, GlobalId, int *is_last, Index *lower, Index *upper, Index *stride) {    \
    return next_of(is_last, lower, upper, stride);                                      \
  }                                                                                     \
  void __kmpc_dispatch_fini_##suffix(Source *, GlobalId) { end_ordered_iteration(); }
HOSTRPC_LOOPS(4, int32_t, int32_t)
HOSTRPC_LOOPS(4u, uint32_t, int32_t)
HOSTRPC_LOOPS(8, int64_t, int64_t)
HOSTRPC_LOOPS(8u, uint64_t, int64_t)

void __kmpc_for_static_fini(Source *, GlobalId) {}
void __kmpc_dispatch_deinit(Source *, GlobalId) {}

void __kmpc_ordered(Source *, GlobalId) {
  if (member.threads != 1) await_ordered_turn();
}

void __kmpc_end_ordered(Source *, GlobalId) {
  if (member.threads != 1) pass_ordered_turn();
  loop.has_had_turn = true;
}
}
// NOLINTEND(readability-named-parameter,bugprone-macro-parentheses)
