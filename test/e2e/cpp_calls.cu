// Structs by value, references, methods, operators, function pointers and va_list.
// flags: -w
#include <dlfcn.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <sstream>
#include <tuple>
#include <utility>
#include <variant>

struct Small {
  int id;
  float weight;
};
struct Large {
  char tag;
  double values[12];
};
struct Counted {
  explicit __host__ __device__ Counted(int start) : value(start) {}
  __host__ __device__ Counted(const Counted &other) : value(other.value + 100) {}
  int value;
};
struct Piece {
  const char *begin;
  const char *end;
};

Small heavier(Small small) { return {small.id + 1, small.weight * 2}; }
Small operator+(Small left, Small right) {
  return {left.id + right.id, left.weight + right.weight};
}
Large reversed(Large given) {
  Large result{static_cast<char>(given.tag + 1), {}};
  for (int i = 0; i < 12; ++i) result.values[i] = given.values[11 - i];
  return result;
}
Counted doubled(Counted counted) { return Counted(2 * counted.value); }  // NOLINT(performance-*)
// The pair no longer fits in registers, though the last integer does.
std::pair<long, long> crowded(long a, long b, long c, long d, long e, std::pair<long, long> f,
                              long g) {
  return {a + b + c + d + e + g, f.first - f.second};
}
Piece first_word(const char *text) {
  const char *end = text;
  while (*end > ' ') ++end;
  return {text, end};
}
std::tuple<const char *, int> split(const char *text) { return {text + 3, 1}; }
std::variant<int, double> either() { return 2.5; }
static void bump(int &counter) { ++counter; }
static void bump(double &counter) { counter += 0.5; }
template <typename T>
T twice(T value) {
  return value + value;
}

__global__ void values() {
  const Small small = heavier({1, 1.5F}) + twice(Small{10, 1});
  const Large large = reversed({'a', {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}});
  printf("%d %g, %c %g %g\n", small.id, small.weight, large.tag, large.values[0], large.values[11]);
  const Counted counted(1);
  const auto [sum, difference] = crowded(1, 2, 3, 4, 5, {70, 8}, 6);
  const div_t quotient = div(17, 5);
  printf("%d, %ld %ld, %d %d\n", doubled(counted).value, sum, difference, quotient.quot,
         quotient.rem);
  char text[] = "two words";
  const Piece word = first_word(text);
  const std::variant<int, double> found = either();
  printf("%d %g, ", std::get<0>(split(text)) == text + 3, *std::get_if<1>(&found));
  int whole = 6;
  double half = 6;
  bump(whole);
  bump(half);
  printf("%d %d, %d %g\n", word.begin == text, static_cast<int>(word.end - text), whole, half);
}

struct Named {
  virtual ~Named() = default;
  virtual int letters() const { return 0; }
};
struct Shape {
  virtual ~Shape() = default;
  virtual Small measure(int scale) const = 0;
  virtual int operator()(int side) const { return -side; }
  int corners() const { return 4; }
};
struct Square : Named, Shape {
  int letters() const override { return 6; }
  Small measure(int scale) const override { return {side * scale, 0.5F}; }
  int operator()(int index) const override { return side + index; }
  int side = 3;
};

const Small *find_unit() {
  static const Small unit{5, 0.25F};
  return &unit;
}

__global__ void objects(const Square *square, std::map<int, int> *counts,
                        std::function<int(int)> *callback, std::ostream *stream,
                        int (Shape::*given)() const) {
  const Shape &shape = *square;
  printf("%d %d %d, %d %d, %d\n", shape.measure(2).id, shape(1), shape.Shape::operator()(1),
         square->letters(), square->corners(), (*callback)(5));
  int (Shape::*const volatile method)() const = &Shape::corners;
  *stream << "streamed " << (shape.*method)() + (shape.*given)() << ' ' << counts->count(1);
  const Small *unit = find_unit();
  const Small copy = unit != nullptr ? *unit : Small{};
  printf("%d %g %d\n", copy.id, copy.weight, counts->at(1));
}

using Unary = int (*)(int);
int negated(int value) { return -value; }
static int squared(int value) { return value * value; }
__device__ int on_device(int value) { return value + 1000; }
__constant__ Unary table[] = {negated, on_device, squared};
int apply(Unary function, int value) { return function(value); }
Unary choose() { return squared; }
int descending(const void *left, const void *right) {
  return *static_cast<const int *>(right) - *static_cast<const int *>(left);
}

__global__ void pointers(Unary given, Small (*by_value)(Small), int (*loaded)(const char *),
                         int one) {
  for (const Unary function : {table[0], table[one], table[2], given, choose()})
    printf("%d ", function(7));
  printf("| %d %d, %d %d | %d %d | ", apply(squared, 3), apply(table[one - 1], 3),
         given == table[one - 1], given == squared, by_value({1, 2}).id, loaded("42"));
  int numbers[] = {2, 9, 4};
  qsort(numbers, 3, sizeof *numbers, descending);
  int (*volatile print)(const char *, ...) = printf;
  const char word[] = {'o', 'k', static_cast<char>(one - 1)};
  print("%d %d %d %s\n", numbers[0], numbers[1], numbers[2], word);
}

__attribute__((format(printf, 2, 0))) void log_list(int level, const char *format,
                                                    va_list arguments) {
  printf("[%d] ", level);
  vprintf(format, arguments);
}

__device__ void log_twice(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int level = va_arg(arguments, int);
  va_list again;
  va_copy(again, arguments);
  vprintf(format, arguments);
  log_list(level, format, again);
  va_end(again);
  va_end(arguments);
}

__device__ int scan(const char *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int count = vsscanf(text, format, arguments);
  va_end(arguments);
  return count;
}

__global__ void lists() {
  char word[8];
  short number = 0;
  double fraction = 0;
  const int count = scan("pi 3 .14", "%s %hd %lf", word, &number, &fraction);
  log_twice("%d: %-4s|%c|%lld|%.*f|%s\n", 9, count, word, 'x', 1LL << 40, number, fraction, "end");
}

int main() {  // NOLINT(bugprone-exception-escape)
  const Square square;
  std::map<int, int> counts{{1, 8}};
  std::function<int(int)> callback = [&](int value) { return value * square.side; };
  std::ostringstream stream;
  values<<<1, 1>>>();
  objects<<<1, 1>>>(&square, &counts, &callback, &stream, &Shape::corners);
  pointers<<<1, 1>>>(negated, heavier,
                     reinterpret_cast<int (*)(const char *)>(dlsym(RTLD_DEFAULT, "atoi")), 1);
  lists<<<1, 1>>>();
  const cudaError_t status = cudaDeviceSynchronize();
  puts(stream.str().c_str());
  return status;
}
