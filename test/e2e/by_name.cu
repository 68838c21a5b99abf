// Calls by name, and the C API, as a module that is loaded with the Driver API uses them.
// levels: 2
// nvcc:
// flags: -lcuda
#include <cuda.h>
#include <fcntl.h>
#include <hostrpc/hostrpc.h>

#include <cerrno>
#include <cstdarg>

#include "parts/require.h"

using hostrpc::call_by_name;

struct Point {
  float x, y;
};

float mix(signed char tiny, unsigned short half, float single, double twice, long wide) {
  return static_cast<float>(tiny + half + single + twice + static_cast<double>(wide));
}

double add_up(const char *kinds, ...) {  // NOLINT(modernize-avoid-variadic-functions)
  va_list list;
  va_start(list, kinds);
  double sum = 0;
  for (; *kinds != 0; ++kinds) {
    if (*kinds == 'i') sum += va_arg(list, int);
    if (*kinds == 'd') sum += va_arg(list, double);
    if (*kinds == 's') sum += static_cast<double>(strlen(va_arg(list, const char *)));
    if (*kinds == 'p') sum += ++*va_arg(list, int *);
  }
  va_end(list);
  return sum;
}

void flip(Point *point) { *point = {point->y, point->x}; }
signed char minus_one() { return -1; }
int first(int value) { return value + 100; }
int second(int value) { return value + 200; }

// Its contract has two outputs and an input, of which the kernel knows nothing.
int split(const int *values, int count, int *even, int *odd) {
  for (int i = 0; i < count; ++i) (i % 2 == 0 ? even : odd)[i / 2] = values[i];
  return count / 2;
}

int take(int *to, int room, int *from) {
  to[0] = *from + room;
  return 1;
}

// The first one's contract calls the second.
int last_cell(const int *cells, int side) { return cells[side * side - 1]; }
long area(int side) { return long{side} * side; }

// It only shares its name with the C library's, and takes three numbers.
long own_write(int one, long two, long three) { return one + two + three; }

hostrpc_status drain_inside() { return hostrpc_drain(); }

__global__ void registered() {
  int counter = 4;
  const double sum = call_by_name<double(const char *, ...)>(
      "add_up", "iidddddddddsp", 'a', short{-7}, 0.5F, 1., 2., 3., 4., 5., 6., 7., 8., "four",
      hostrpc::span(&counter, 1));
  Point point{1, 2};
  call_by_name<void(Point *)>("flip", hostrpc::span(&point, 1));
  hostrpc::printf("%g %d, %g %g, %g %d %ld %d\n", sum, counter, point.x, point.y,
                  call_by_name<float(signed char, unsigned short, float, double, long)>(
                      "mix", -1, 65535, 0.25, 0.25, -65000),
                  call_by_name<signed char()>("minus_one"),
                  call_by_name<long(int, long, long)>("write", 1, 2, 3),
                  call_by_name<unsigned()>("drain_inside") == HOSTRPC_ERROR_STATE);

  const int values[] = {1, 2, 3, 4};
  hostrpc::printf("%d\n", call_by_name<int(const int *, int)>("last_cell", &values[0], 2));
  int even[3] = {0, 0, -1};
  int odd[3] = {0, 0, -1};
  call_by_name<int(const int *, int, int *, int *)>("split", &values[0], 4, &even[0], &odd[0]);
  hostrpc::printf("%d %d %d, %d %d %d\n", even[0], even[1], even[2], odd[0], odd[1], odd[2]);
  call_by_name<int(int *, int, int *)>("take", &even[0], 3, &odd[1]);
  call_by_name<int(int *, int, int *)>("take", odd, 3, hostrpc::span(even, 1));
  hostrpc::printf("%d %d, %d %d\n", even[0], even[1], odd[0], odd[1]);
}

__global__ void libraries() {
  int exponent = 0;
  const double fraction =
      call_by_name<double(double, int *)>("frexp", 48, hostrpc::out(&exponent, 1));
  hostrpc::printf("%g %g %d\n", call_by_name<double(double)>("cbrt", 27), fraction, exponent);

  // The C library's contracts explain its bare pointers.
  const char text[] = "ff rest";
  char *end = nullptr;
  const long number = call_by_name<long(const char *, char **, int)>("strtol", text, &end, 16);
  int error = 0;
  const int missing = call_by_name<int(const char *, int, ...)>(hostrpc::with_errno(error), "open",
                                                                "no/such/file", O_RDONLY);
  const int file = call_by_name<int(const char *, int, ...)>("open", "/dev/zero", O_RDONLY);
  char bytes[4] = {1, 1, 1, 1};
  call_by_name<long(int, void *, size_t)>("read", file, &bytes[0], 2);
  call_by_name<int(const char *, ...)>("printf", "%ld '%s' %d %d %d%d%d\n", number, end, missing,
                                       error == ENOENT, bytes[0], bytes[1], bytes[2]);
}

// One place in the source, and a name that differs between lanes and over time.
__global__ void chosen_names(int *wrong) {
  char name[8] = {};
  for (int round = 0; round < 3; ++round) {
    const bool is_first = (threadIdx.x + round) % 3 == 0;
    memcpy(name, is_first ? "first\0" : "second", sizeof "second");
    if (call_by_name<int(int)>(name, round) != round + (is_first ? 100 : 200)) atomicAdd(wrong, 1);
  }
}

// More names than a module's table has room for.
constexpr int kAliases = 300;

__global__ void many_names(int *wrong) {
  for (int i = 0; i < 2 * kAliases; ++i) {
    const int alias = i % kAliases;
    const char name[] = {'f', static_cast<char>('a' + alias / 20),
                         static_cast<char>('a' + alias % 20), 0};
    if (call_by_name<int(int)>(name, 0) != (alias % 7 == 0 ? 100 : 200)) ++*wrong;
  }
}

void register_all() {
  const auto check = [](hostrpc_status status) {
    if (status != HOSTRPC_SUCCESS) fail_case(__FILE__, __LINE__, hostrpc_last_error());
  };
  check(
      hostrpc_register_function("float mix(signed char, unsigned short int half, float, double,\n"
                                "          long wide);",
                                reinterpret_cast<hostrpc_function>(mix)));
  check(hostrpc::register_function("add_up", add_up));
  check(hostrpc::register_function("flip", flip));
  check(hostrpc::register_function("minus_one", minus_one));
  check(hostrpc::register_function("first", first));
  check(hostrpc::register_function("second", second));
  check(hostrpc::register_function("split", split));
  check(hostrpc::register_function("take", take));
  check(hostrpc::register_function("last_cell", last_cell));
  check(hostrpc::register_function("area", area));
  check(hostrpc::register_function("write", own_write));
  check(hostrpc::register_function("drain_inside", drain_inside));
  for (int alias = 0; alias < kAliases; ++alias) {
    const char name[] = {'f', static_cast<char>('a' + alias / 20),
                         static_cast<char>('a' + alias % 20), 0};
    check(hostrpc::register_function(name, alias % 7 == 0 ? first : second));
  }
  check(hostrpc_add_contracts(
      "hostrpc-contracts 2\n"
      "last_cell(cells: in(area(side)), side)\n"
      "split(values: in(count), count, even: out(count, result), odd: out(count, result))\n"
      "take(to: out(room, result), room, from: in)\n"));
  check(hostrpc_register_library("libm.so.6", "double cbrt(double); double frexp(double, int *)"));
  check(hostrpc_register_library("libc.so.6", nullptr));
}

int main() {
  REQUIRE(hostrpc_api_version() >= HOSTRPC_API_VERSION);
  REQUIRE(hostrpc_enable_statistics() == HOSTRPC_SUCCESS);
  register_all();
  cudaFunction_t function = nullptr;
  CUmodule module = nullptr;
  REQUIRE_CUDA(cudaGetFuncBySymbol(&function, reinterpret_cast<const void *>(registered)));
  REQUIRE(cuFuncGetModule(&module, function) == CUDA_SUCCESS);
  REQUIRE(hostrpc_attach_module(module) == HOSTRPC_SUCCESS);

  int *wrong = nullptr;
  REQUIRE_CUDA(cudaMallocManaged(&wrong, sizeof *wrong));
  *wrong = 0;
  registered<<<1, 1>>>();
  libraries<<<1, 1>>>();
  chosen_names<<<2, 40>>>(wrong);
  many_names<<<1, 1>>>(wrong);
  REQUIRE_CUDA(cudaDeviceSynchronize());
  REQUIRE(hostrpc_drain() == HOSTRPC_SUCCESS);

  hostrpc_statistics all;
  hostrpc_statistics flips;
  hostrpc_statistics firsts;
  REQUIRE(hostrpc_read_statistics(nullptr, &all) == HOSTRPC_SUCCESS);
  REQUIRE(hostrpc_read_statistics("flip", &flips) == HOSTRPC_SUCCESS);
  REQUIRE(hostrpc_read_statistics("first", &firsts) == HOSTRPC_SUCCESS);
  printf("%d wrong; %lu calls, %lu of first; flip took %lu bytes\n", *wrong, all.calls,
         firsts.calls, flips.bytes_to_host);
}
