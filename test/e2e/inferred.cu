// Calls whose contracts are inferred, with seeded arguments, against the same calls on the host.
// One array is too large to be copied whole, so a call that has no contract there is refused.
// flags: -std=c++20
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <span>
#include <vector>

using Word = uint32_t;

struct View {
  Word *values;
  int count;
};

struct Grid {
  int rows;
  int columns;
  View cells;
  Word total;
};

struct Ends {
  const Word *begin;
  const Word *end;
};

Word element(const Word *a, size_t i) { return a[i]; }
Word two(const Word *a, int i, int j) { return a[i] + 3 * a[j]; }
Word slope(const Word *a, int i) { return i > 0 ? a[i] - a[i - 1] : 0; }
Word last(const Word *end, int n) { return n > 0 ? end[-n] : 0; }
Word ring(const Word *a, int i, int n) { return n != 0 ? a[i % n] : a[0]; }
Word sum(const Word *a, int n) { return std::accumulate(a, a + n, 0U); }
Word sum(const Word *begin, const Word *end) { return std::accumulate(begin, end, 0U); }
Word sum(const Ends &ends) { return std::accumulate(ends.begin, ends.end, 0U); }

Word strided(const Word *a, int n, int stride) {
  Word hash = 0;
  for (int i = n - 1; i >= 0; i -= stride) hash = 31 * hash + a[i];
  return hash;
}

Word triangle(const Word *a, int n) {
  Word hash = 0;
  for (int i = 0; i < n; ++i) {
    for (int j = i; j < n; ++j) hash = 31 * hash + a[i * n + j];
  }
  return hash;
}

Word search(const Word *a, size_t most) {
  size_t i = 0;
  while (i < most && a[i] % 8 != 0) ++i;
  return i;
}

// The index wraps in the middle of the loop.
Word wrapping(const Word *a, Word from, Word n) {
  Word hash = 0;
  for (Word i = 0; i < n; ++i) hash = 31 * hash + (from + i < n ? a[from + i] : 1);
  return hash;
}

void fill(Word *a, int n, Word value) {
  for (int i = 0; i < n; ++i) a[i] = value + i;
}

void fill_if(Word *a, int n, int mode) {
  if (mode % 2 == 0) std::fill(a, a + n, mode);
}

void fill_rows(Word *a, int rows, int columns) {
  for (int i = rows - 1; i >= 0; --i) {
    for (int j = 0; j < columns; ++j) a[i * columns + j] = i ^ j;
  }
}

void fill_column(Word *a, int rows, int columns) {
  for (int i = 0; i < rows; ++i) a[i * columns] = i;
}

void move(Word *to, const Word *from, size_t n) { std::memmove(to, from, n * sizeof *to); }

void add(View to, const Word *from) {
  for (int i = 0; i < to.count; ++i) to.values[i] += from[i];
}

void tally(Grid &grid, int row) {
  for (int j = 0; j < grid.columns; ++j) grid.total += grid.cells.values[row * grid.columns + j]++;
}

// The first store may change the count.
void overwrite(View *view, Word *other, Word value) {
  *other = value;
  for (int i = 0; i < view->count; ++i) view->values[i] = i;
}

constexpr int kKinds = 20;
constexpr size_t kWindow = 1024;  // Calls use so many words at each end of an array.
constexpr int kMostCount = 24;

struct Call {
  int kind;
  int here;  // Each has kMostCount squared words after it.
  int there;
  int n;
  int m;
};

struct Array {
  Word *words;
  size_t size;
};

__host__ __device__ Word make(Call call, Array array, Array small) {
  const auto [kind, here, there, n, m] = call;
  Word *a = array.words;
  switch (kind) {
    case 0: return element(a, here);
    case 1: return two(a, here, there);
    case 2: return slope(a, here);
    case 3: return last(a + array.size, n);
    case 4: return ring(a + here, there, n);
    case 5: return sum(a + here, n);
    case 6: return sum(a + here, a + here + n) + sum(a + array.size - m, a + array.size);
    case 7: return sum(Ends{a + here, a + here + n});
    case 8: return strided(a + here, n * m, m + 1);
    case 9: return triangle(a + here, n);
    case 10: return search(a + here, n);
    case 11: return wrapping(small.words, -m, n);
    case 12: fill(a + here, n - 4, there); break;
    case 13: fill_if(a + here, n, m); break;
    case 14: fill_rows(a + here, n - 4, m - 4); break;
    case 15: fill_column(a + here, n, m); break;
    case 16: move(a + here, a + (m % 2 == 0 ? there : here + m), n); break;
    case 17: add({a + here, n}, a + (m % 2 == 0 ? there : here + 1)); break;
    case 18: {
      Grid grid{n, m, {a + here, 0}, 5};
      tally(grid, n);
      return grid.total;
    }
    default: {
      View view{small.words + m, 1};
      overwrite(&view, m % 2 == 0 ? reinterpret_cast<Word *>(&view.count) : a + here, n);
      return view.count;
    }
  }
  return 0;
}

__global__ void make_all(const Call *calls, size_t count, Array array, Array small, Word *results) {
  for (size_t i = 0; i < count; ++i) results[i] = make(calls[i], array, small);
}

Word some_word() {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): each run makes the same calls.
  static std::mt19937 generator(17);
  return generator();
}

int below(size_t limit) { return static_cast<int>(some_word() % limit); }

// An array on each side, of which only the two windows are ever touched.
struct Twins {
  explicit Twins(size_t size)
      : host{static_cast<Word *>(std::calloc(size, sizeof(Word))), size}, device{nullptr, size} {
    cudaMalloc(&device.words, size * sizeof(Word));
    for (const size_t start : {size_t{0}, size - kWindow}) {
      std::generate_n(host.words + start, kWindow, some_word);
      cudaMemcpy(device.words + start, host.words + start, kWindow * sizeof(Word),
                 cudaMemcpyDefault);
    }
  }

  bool are_equal() const {
    return std::ranges::all_of(std::vector{size_t{0}, host.size - kWindow}, [&](size_t start) {
      std::vector<Word> found(kWindow);
      cudaMemcpy(found.data(), device.words + start, kWindow * sizeof(Word), cudaMemcpyDefault);
      return std::ranges::equal(found, std::span(host.words + start, kWindow));
    });
  }

  int some_index() const {
    const int index = below(4) == 0 ? 0 : below(kWindow - kMostCount * (kMostCount + 1));
    return index + static_cast<int>(below(2) * (host.size - kWindow));
  }

  Array host;
  Array device;
};

void compare(const char *name, size_t size) {
  constexpr size_t kCalls = 12 * kKinds;
  const Twins array(size);
  const Twins small(kWindow);
  Call *calls = nullptr;
  Word *results = nullptr;
  cudaMallocManaged(&calls, kCalls * sizeof *calls);
  cudaMallocManaged(&results, kCalls * sizeof *results);
  const auto some_count = [] { return below(5) == 0 ? 0 : below(kMostCount); };
  for (size_t i = 0; i < kCalls; ++i)
    calls[i] = {static_cast<int>(i % kKinds), array.some_index(), array.some_index(), some_count(),
                some_count()};
  make_all<<<1, 1>>>(calls, kCalls, array.device, small.device, results);
  if (cudaDeviceSynchronize() != cudaSuccess) std::exit(1);
  for (size_t i = 0; i < kCalls; ++i) {
    if (results[i] != make(calls[i], array.host, small.host))
      std::printf("call %zu, of kind %d, differs\n", i, calls[i].kind);
  }
  std::printf("%s: %s\n", name, array.are_equal() && small.are_equal() ? "same" : "differs");
}

int main() {
  compare("4 KiB", kWindow);
  compare("256 MiB", (256 << 20) / sizeof(Word));
}
