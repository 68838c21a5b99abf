// The program of print.cu and header_print.cu.
#pragma once

#include <hostrpc/hostrpc.h>

#include <locale>
#include <string>
#include <string_view>

#include "print_cases.h"
#include "require.h"
#include "scenarios.h"

__constant__ char in_constant[] = "constant";
__device__ char in_global[] = "global";

__global__ void show_all(FILE *file) { print_all(file, 0); }

__global__ void memories(const char *on_host, const char *pinned, const char *large, FILE *file) {
  __shared__ char shared[2];
  shared[0] = 's';
  shared[1] = '\0';
  hostrpc::println("{} {} {} {} {} {}", shared, in_constant, in_global, on_host, pinned,
                   Letters{pinned, 3});
  hostrpc::print(file, "{}{:*>5000}", Letters{large, 100'000}, 1);
  hostrpc::printf("in order ");
  hostrpc::print("with ");
  hostrpc::fprintf(stdout, "printf");
  hostrpc::println(stdout, " {0:L} {1:.2Lf} {0:#012Lx}", 1234567, 1234.5);
  hostrpc::println(stderr, "to standard {}", "error");
}

__global__ void crowd(FILE *file) {
  const char letters[] = {static_cast<char>('a' + threadIdx.x % 26), '\0'};
  hostrpc::println(file, "{0} {1:>{2}} {0}", threadIdx.x, letters, threadIdx.x % 7 + 1);
}

struct Continental : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

inline void compare_sides() {
  FILE *kernels = tmpfile();
  FILE *hosts = tmpfile();
  show_all<<<1, 1>>>(kernels);
  REQUIRE_CUDA(cudaDeviceSynchronize());
  print_all(hosts, 0);
  REQUIRE(fseek(kernels, 0, SEEK_SET) == 0 && fseek(hosts, 0, SEEK_SET) == 0);
  const std::string text = read_all(kernels);
  REQUIRE(text == read_all(hosts));
  hostrpc::print("{}{}", text, std::string_view("on the host\n!", 12));
}

inline void use_each_memory() {
  char *pinned = nullptr;
  char *large = nullptr;
  REQUIRE_CUDA(cudaMallocHost(&pinned, sizeof "pinned"));
  memcpy(pinned, "pinned", sizeof "pinned");
  REQUIRE_CUDA(cudaMalloc(&large, 100'000));
  REQUIRE_CUDA(cudaMemset(large, 'x', 100'000));
  std::locale::global(std::locale(std::locale(), new Continental));
  FILE *file = tmpfile();
  memories<<<1, 1>>>("host", pinned, large, file);
  REQUIRE_CUDA(cudaDeviceSynchronize());
  REQUIRE(fseek(file, 0, SEEK_SET) == 0);
  REQUIRE(read_all(file) == std::string(100'000, 'x') + std::string(4999, '*') + "1");
}

// With no buffer, a warp's lines share a write.
inline void keep_lines_whole() {
  constexpr unsigned kThreads = 96;
  FILE *file = tmpfile();
  REQUIRE(setvbuf(file, nullptr, _IONBF, 0) == 0 && fputc('\n', file) != EOF);
  crowd<<<1, kThreads>>>(file);
  REQUIRE_CUDA(cudaDeviceSynchronize());
  REQUIRE(fseek(file, 0, SEEK_SET) == 0);
  std::string text = read_all(file);
  for (unsigned thread = 0; thread < kThreads; ++thread) {
    char line[32];
    const int size = snprintf(line, sizeof line, "\n%u %*c %u\n", thread,
                              static_cast<int>(thread % 7 + 1), 'a' + thread % 26, thread);
    const size_t place = text.find(line);
    REQUIRE(place != std::string::npos);
    text.erase(place, size - 1);
  }
  REQUIRE(text == "\n");
}

inline int print_program() {
  hostrpc::init();
  compare_sides();
  use_each_memory();
  keep_lines_whole();
  return 0;
}
