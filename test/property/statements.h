// What generated statements use, and the program around them. It builds as CUDA, with OpenMP, and
// as plain C++. generator/grammar.py lists what each function reads and writes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "../../include/hostrpc/on_host.h"

#ifdef __CUDACC__
#define KERNEL __global__
#define DEVICE __device__
#define BOTH __host__ __device__
#else
#define KERNEL
#define DEVICE
#define BOTH
#endif

// Clang's OpenMP tries to map a temporary whose field a region names.
#ifdef _OPENMP
#define FIELD(name, ...) ([](const auto &object) { return object.name; })(__VA_ARGS__)
#else
#define FIELD(name, ...) unsigned((__VA_ARGS__).name)
#endif

#if defined(__CUDACC__) || defined(_OPENMP)
constexpr bool kIsKernel = true;
#else
constexpr bool kIsKernel = false;
#endif

// Each of these has an operator<< of another kind: host, device, both, and a template.
struct Point {
  unsigned x, y;
};
struct Tag {
  unsigned value;
};
struct Range {
  unsigned low, high;
};
template <typename T>
struct Box {
  T value;
};

struct Options {
  unsigned limit;
  unsigned char small;
  unsigned low : 3, high : 9;
  Point corner;
  unsigned steps[4];
};

// The kernel's local variables before and after a case, and its array in global memory.
struct Frame {
  unsigned i, j, a[4];
  Point p;
  char word[8];
  unsigned cells[4];
};

#ifdef _OPENMP
#pragma omp begin declare target device_type(host)
#endif

unsigned total;
static unsigned level;
unsigned table[4];
unsigned *cursor;  // To at least two elements, of `table`, `numbers` or the frame's cells.
Options options;
Options *current = &options;
Point origin;
std::array<unsigned, 4> slots;
std::vector<unsigned> numbers;            // Always of four elements.
std::vector<unsigned> trail;              // Never empty.
std::vector<Point> points;                // Always of four elements.
std::vector<std::vector<unsigned>> grid;  // Two rows of four.
std::map<unsigned, unsigned> counts;
std::map<std::string, unsigned> ids;
std::string label;
std::istringstream input;
std::ostringstream text;

struct Noisy {
  explicit Noisy(unsigned value);
  Noisy(const Noisy &other);
  ~Noisy();
  unsigned get() const;
  Noisy &add(unsigned more);
  unsigned id;
};

Noisy::Noisy(unsigned value) : id(value) { printf("<make %u>", id); }
Noisy::Noisy(const Noisy &other) : id(other.id + 1) { printf("<copy %u>", id); }
Noisy::~Noisy() { printf("<end %u, %u>", id, total); }
unsigned Noisy::get() const { return id; }
Noisy &Noisy::add(unsigned more) {
  id += more;
  return *this;
}

std::ostream &operator<<(std::ostream &out, const Noisy &noisy) { return out << '#' << noisy.id; }
std::ostream &operator<<(std::ostream &out, const Point &point) {
  return out << '(' << point.x << ", " << point.y << ')';
}
std::ostream &bar(std::ostream &out) { return out << '|'; }

unsigned host_mix(unsigned first, unsigned second) { return first * 3 + second; }
unsigned host_say(unsigned value) {
  printf("<host %u>", value);
  return value + 1;
}
unsigned host_tick(unsigned value) { return total += value + 1; }
unsigned host_bump(unsigned &place, unsigned value) { return place += value + 1; }
unsigned &host_entry(unsigned index) { return table[index % 4]; }
std::string name_of(unsigned value) {
  return (value % 2 == 0 ? "n" : "a name that is on the heap ") + std::to_string(value % 5);
}
Point host_point(unsigned value) { return {value, total}; }
Noisy make_noisy(unsigned value) { return Noisy(value + 100); }

#ifdef _OPENMP
#pragma omp end declare target
#endif

DEVICE std::ostream &operator<<(std::ostream &out, Tag tag) { return out << '@' << tag.value; }
BOTH std::ostream &operator<<(std::ostream &out, const Range &range) {
  return out << range.low << ".." << range.high;
}
template <typename T>
BOTH std::ostream &operator<<(std::ostream &out, const Box<T> &box) {
  return out << '[' << box.value << ']';
}

// Its end changes a variable, which shows when a device's local or temporary is destroyed.
struct Guard {
  DEVICE ~Guard() { *place += 1; }
  DEVICE unsigned get() const { return *place; }
  unsigned *place;
};

DEVICE std::ostream &report(std::ostream &out, unsigned value) {
  return out << '{' << value << '}';
}
DEVICE unsigned spell(char *word, unsigned value) {
  word[value % 2] = static_cast<char>('A' + value % 26);
  return value;
}
DEVICE unsigned append(std::vector<unsigned> &values, unsigned value) {
  values.push_back(value);
  return values.front();
}
DEVICE unsigned mix(unsigned first, unsigned second) { return first * 5 + second; }
DEVICE unsigned say(unsigned value) {
  printf("<device %u>", value);
  return value + 2;
}
DEVICE unsigned peek(unsigned value) { return total + value; }
DEVICE unsigned tick(unsigned value) { return total += value + 2; }
DEVICE unsigned bump(unsigned &place, unsigned value) { return place += value + 2; }
DEVICE unsigned exchange(unsigned *place, unsigned value) {
  const unsigned old = *place;
  *place = value;
  return old;
}
DEVICE unsigned &either(unsigned choice, unsigned &first, unsigned &second) {
  return choice % 2 == 0 ? first : second;
}
DEVICE unsigned digest(const char *letters) {
  unsigned sum = 0;
  while (*letters != 0) sum = sum * 31 + *letters++;
  return sum % 1000;
}
DEVICE unsigned inspect(const Noisy &noisy) { return noisy.id + noisy.get(); }
BOTH unsigned raise_level(unsigned value) { return level += value % 3; }
template <typename Container>
BOTH unsigned size_of(const Container &container) {
  return container.size();
}
template <typename Function>
BOTH unsigned twice(Function function) {
  const unsigned first = function(1U);
  return first + function(first);
}

// Small values, so that conditions go both ways.
inline void reset(Frame &frame, unsigned round) {
  auto draw = [state = round]() mutable {
    state = state * 1664525 + 1013904223;
    return (state >> 16) % 7;
  };
  frame = {draw(),           draw(), {draw(), draw(), draw(), draw()},
           {draw(), draw()}, "word", {draw(), 1, 2, 3}};
  total = draw();
  level = draw();
  for (unsigned &entry : table) entry = draw();
  options = {draw(), 250, draw(), draw(), {draw(), draw()}, {draw(), draw(), draw(), draw()}};
  origin = {draw(), draw()};
  slots = {draw(), draw(), draw(), draw()};
  numbers = {draw(), draw(), draw(), draw()};
  trail = {draw()};
  points = {{draw(), 1}, {draw(), 2}, {draw(), 3}, {draw(), 4}};
  grid = {{draw(), 1, 2, draw()}, {3, draw(), draw(), 4}};
  counts = {{draw() % 4, draw()}};
  ids.clear();
  label = name_of(draw());
  input = std::istringstream(round % 4 == 3 ? "2 x" : "3 1 14 2 0 5 9 26 7 8 4 11");
  text = std::ostringstream();
  std::cout.copyfmt(text);
}

template <typename Values>
void show(const char *name, const Values &values) {
  printf("%s:", name);
  for (const unsigned value : values) printf(" %u", value);
  puts("");
}

inline void show_state(const Frame &frame) {
  printf("\ni: %u\nj: %u\np: %u %u\n", frame.i, frame.j, frame.p.x, frame.p.y);
  printf("word: %s\n", frame.word);
  show("a", frame.a);
  show("cells", frame.cells);
  printf("total: %u\nlevel: %u\norigin: %u %u\n", total, level, origin.x, origin.y);
  printf("options: %u %d %d %d %u %u\n", options.limit, options.small, options.low, options.high,
         options.corner.x, options.corner.y);
  show("options.steps", options.steps);
  show("table", table);
  show("slots", slots);
  show("numbers", numbers);
  show("trail", trail);
  for (const Point &point : points) printf("points: %u %u\n", point.x, point.y);
  for (const auto &row : grid) show("grid", row);
  for (const auto &[key, count] : counts) printf("counts[%u]: %u\n", key, count);
  for (const auto &[key, id] : ids) printf("ids[%s]: %u\n", key.c_str(), id);
  printf("label: %s\ntext: %s\n", label.c_str(), text.str().c_str());
  printf("input: %d %ld\n", input.rdstate(), static_cast<long>(input.rdbuf()->in_avail()));
  printf("cout: %d %ld '%c'\n", std::cout.flags(), std::cout.width(), std::cout.fill());
}

// Runs a case from several states, which costs far less than compiling more cases.
inline int run_case(void (*kernel)(Frame *)) {
  constexpr unsigned kRounds = 8;
  Frame *on_device = nullptr;
#ifdef __CUDACC__
  if (cudaMalloc(&on_device, sizeof(Frame)) != cudaSuccess) return 1;
#endif
  for (unsigned round = 0; round < kRounds; ++round) {
    Frame frame;
    reset(frame, round);
    printf("round %u\n", round);
    cursor = table;
#ifdef __CUDACC__
    if (round % 2 == 1) cursor = on_device->cells;
    cudaMemcpy(on_device, &frame, sizeof frame, cudaMemcpyHostToDevice);
    kernel<<<1, 1>>>(on_device);
    if (cudaMemcpy(&frame, on_device, sizeof frame, cudaMemcpyDeviceToHost) != cudaSuccess)
      return 1;
#else
    on_device = &frame;
#pragma omp target data map(frame) use_device_ptr(on_device)
    {
      if (round % 2 == 1) cursor = on_device->cells;
      kernel(on_device);
    }
#endif
    show_state(frame);
  }
  return 0;
}
