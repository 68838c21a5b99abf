// The kernels of statements.cu, which HIP's tests run too.
#pragma once

#include <hostrpc/on_host.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

struct Point {
  __host__ __device__ Point &operator+=(const Point &other) {
    x += other.x;
    y += other.y;
    return *this;
  }

  int x, y;
};

inline std::ostream &operator<<(std::ostream &out, const Point &point) {
  return out << '(' << point.x << ", " << point.y << ')';
}

struct Counted {
  static inline int alive = 0;
  static inline int most = 0;

  explicit Counted(int id) : id(id) { most = std::max(most, ++alive); }
  Counted(const Counted &) = delete;
  ~Counted() { --alive; }

  int id;
};

inline long total;
inline int by_atomic;
inline int next_id;
inline std::array<int, 4> bins;
inline int *on_heap;
inline Point corner;

inline std::string name_of(unsigned cell) {
  return "a name too long for the small buffer: " + std::to_string(cell);
}

__device__ inline unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int step(int &count) { return ++count; }
__device__ inline void add_to(int *sum, int value) { atomicAdd(sum, value); }

template <typename Value>
__host__ __device__ void show(std::ostream &out, const char *label, Value value) {
  out << label << std::setw(4) << value << ' ' << Point{static_cast<int>(value), 1} << std::endl;
}

static __global__ void print_lines(std::ostream *out) {
  int count = 0;
  *out << "thread " << thread_number() << ": " << step(count) << step(count) << count << '\n';
  show(*out, "value", thread_number());
}

static __global__ void update(std::vector<int> *found, std::map<std::string, int> *counts) {
  const unsigned thread = thread_number();
  if (thread % 8 == 0) found->push_back(static_cast<int>(thread));
  (*counts)[name_of(thread % 3)] += 1;
  total += thread;
  ++bins[thread % 4];
  on_heap[thread % 2] += 2;
  add_to(&by_atomic, 3);
  corner += Point{1, 2};
  int &same = (*counts)["by reference"];
  same += 1;
}

static __global__ void keep_objects(std::vector<int> *ids) {
  const Counted counted(hostrpc::on_host([] { return next_id++; }));
  __syncthreads();
  if (threadIdx.x % 2 == 0) return;
  std::ostringstream text;
  text << counted.id;
  int &slot = (*ids)[std::stoi(text.str())];
  slot = 1;
}

static __global__ void copy_file(int expected) {
  if (thread_number() != 0) return;
  {
    std::ofstream("numbers.txt") << expected << " 7 8";
  }
  std::ifstream in("numbers.txt");
  int index = 0;
  int values[4] = {};
  in >> index >> values[index] >> values[0];
  printf("%s %d %d\n", name_of(index).c_str(), values[expected], values[0]);
}

// `launch` runs a kernel in two blocks of that many threads, and says whether it succeeded.
template <typename Launch>
int run_statements(Launch launch) {
  constexpr int kThreads = 48;
  std::stringstream text;
  bool succeeded = launch(print_lines, kThreads, &text);
  std::set<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.insert(line);
  int intact = 0;
  for (unsigned thread = 0; thread < 2 * kThreads; ++thread) {
    std::ostringstream wanted;
    show(wanted, "value", thread);
    intact += lines.contains(wanted.str().substr(0, wanted.str().size() - 1)) &&
              lines.contains("thread " + std::to_string(thread) + ": 122");
  }
  std::cout << "lines: " << lines.size() << ", threads with both intact: " << intact << '\n';

  std::vector<int> found;
  std::map<std::string, int> counts;
  std::array<int, 2> pair{};
  on_heap = pair.data();
  succeeded &= launch(update, kThreads, &found, &counts);
  std::cout << "updates: " << found.size() << ' ' << counts[name_of(2)] << ' ' << total << ' '
            << bins[3] << ' ' << pair[1] << ' ' << by_atomic << ' ' << corner << ' '
            << counts["by reference"] << '\n';

  std::vector<int> ids(size_t{2} * kThreads);
  succeeded &= launch(keep_objects, kThreads, &ids);
  std::cout << "objects: " << Counted::alive
            << " left, a block's at once: " << (Counted::most >= kThreads)
            << ", marked: " << std::ranges::count(ids, 1) << '\n';

  succeeded &= launch(copy_file, 1, 2);
  return succeeded ? 0 : 1;
}
