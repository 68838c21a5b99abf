// REQUIRES: fmt
// RUN: %cxx-cpu -std=c++20 -Werror %fmt-cflags %s %fmt-libs -o %t
// RUN: %run %t | FileCheck %s --match-full-lines
// RUN: %run %t threads | sort > %t.sorted
// RUN: seq -f 'thread %%03g of 256 says hello' 0 255 | diff - %t.sorted
// RUN: %cxx-gpu -std=c++17 -Werror %fmt-cflags %s %fmt-libs -o %t.gpu
#include <fmt/format.h>

struct Point {
  float x, y;
};

template <>
struct fmt::formatter<Point> : fmt::formatter<float> {
  auto format(const Point &point, fmt::format_context &context) const {
    fmt::format_to(context.out(), "x=");
    formatter<float>::format(point.x, context);
    fmt::format_to(context.out(), " y=");
    return formatter<float>::format(point.y, context);
  }
};

std::string title = "host";
__device__ char global_text[] = "global";

__global__ void values(int number, float real) {
  // CHECK: 0x2a 1.50 true c
  fmt::print("{:#x} {:.2f} {} {}\n", number, real, number > 0, char('a' + number % 4));
  char local[] = "local";
  local[0] = 'L';
  const char *text = global_text;
  // CHECK-NEXT: Local global host literal
  fmt::print("{} {} {} {}\n", local, text, title, number > 0 ? "literal" : "other");
  const Point point{real, real * 2};
  // CHECK-NEXT: x=1.5 y=3.0
  fmt::print(stdout, "{:.1f}\n", point);

  const std::string made = fmt::format("{1}-{0:04}", number, local);
  // CHECK-NEXT: Local-0042 has 10 letters
  fmt::print("{} has {} letters\n", made, made.size());
  title = fmt::format(FMT_STRING("***{}"), number);
}

__global__ void threads() {
  const char word[] = {'h', 'e', 'l', 'l', 'o', 0};
  fmt::print("thread {:03} of {} says {}\n", blockIdx.x * blockDim.x + threadIdx.x,
             gridDim.x * blockDim.x, word);
}

int main(int argc, char **) {
  if (argc > 1) {
    threads<<<4, 64>>>();
    return cudaDeviceSynchronize();
  }
  values<<<1, 1>>>(42, 1.5F);
  const cudaError_t error = cudaDeviceSynchronize();
  // CHECK-NEXT: ***42
  fmt::print("{}\n", title);
  return error;
}
