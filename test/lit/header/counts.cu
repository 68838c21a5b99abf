// What the header's calls cost on the bus, exactly. Only a site's first call has to describe it.
// RUN: %cxx-cpu -std=c++20 -O2 --hostrpc-count-bus %s -o %t && %run %t | FileCheck %s
#undef HOSTRPC_ORDINARY_CALLS  // So that print takes the route that it has under nvcc.
#include <hostrpc/bus_counts.h>
#include <hostrpc/hostrpc.h>

#include <span>
#include <string_view>

long next(long value) { return value + 1; }
void increment(int *values) { ++values[0]; }
void flip(std::span<char> bytes) { for (char &byte : bytes) byte ^= 1; }
std::string_view rest(std::string_view text) { return text.substr(1); }
size_t size_of(std::string_view text) { return text.size(); }

template <typename Body>
__global__ void run(Body body, FILE *file, char *bytes) { body(file, bytes); }

template <typename Body>
void count(const char *title, int threads, FILE *file, char *bytes, Body body) {
  printf("%s:", title);
  unsigned long written_bytes = 0;
  for (const char *when : {"first", "then"}) {
    rewind(file);
    run<<<1, threads>>>(body, file, bytes);
    cudaDeviceSynchronize();
    const hostrpc_bus_counts counts = hostrpc_take_bus_counts();
    printf(" %s round_trips=%lu fences=%lu atomics=%lu", when, counts.round_trips, counts.fences, counts.atomics);
    written_bytes = counts.written_bytes;
  }
  printf(" written_bytes=%lu\n", written_bytes);
}

#define COUNT(title, threads, ...) count(title, threads, file, bytes, [] __device__(FILE *file, char *bytes) { __VA_ARGS__; })

int main() {
  FILE *file = tmpfile();
  char *bytes;
  cudaMalloc(&bytes, 4096);
  cudaMemset(bytes, 0, 4096);
  hostrpc::register_function("next", next);
  hostrpc::init();

  // CHECK: call: first round_trips=2 fences=0 atomics=0 then round_trips=1 fences=0 atomics=0
  COUNT("call", 1, hostrpc::call<next>(1));
  // CHECK: a warp: first round_trips=33 fences=0 atomics=0 then round_trips=32 fences=0 atomics=0
  COUNT("a warp", 32, hostrpc::call<next>(threadIdx.x));
  // CHECK: by name: {{.*}} then round_trips=1 fences=0 atomics=0
  COUNT("by name", 1, hostrpc::call_by_name<long(long)>("next", 1));
  // CHECK: after a store: {{.*}} then round_trips=1 fences=1 atomics=0
  COUNT("after a store", 1, *bytes = 0; hostrpc::call<next>(1));
  // CHECK: between accesses: {{.*}} then round_trips=1 fences=2 atomics=0
  COUNT("between accesses", 1, *bytes = 0; hostrpc::call<next>(1); ++*bytes);
  // CHECK: fputc: {{.*}} then round_trips=1 fences=0 atomics=0
  COUNT("fputc", 1, *bytes = 0; hostrpc::fputc('x', file); ++*bytes);
  // CHECK: span: {{.*}} then round_trips=1 fences=2 atomics=0
  COUNT("span", 1, hostrpc::call<increment>(hostrpc::span(reinterpret_cast<int *>(bytes), 100)));
  // CHECK: std::span: {{.*}} then round_trips=1 fences=2 atomics=0
  COUNT("std::span", 1, hostrpc::call<flip>(std::span(bytes, 4096)));
  // CHECK: string_view: {{.*}} then round_trips=1 fences=2 atomics=0
  COUNT("string_view", 1, hostrpc::call<size_of>(std::string_view(bytes, 4096)));
  // CHECK: returned view: {{.*}} then round_trips=1 fences=2 atomics=0
  COUNT("returned view", 1, hostrpc::call<rest>("a literal"));
  // CHECK: fprintf: {{.*}} then round_trips=1 fences=0 atomics=0
  COUNT("fprintf", 1, hostrpc::fprintf(file, "%d %f\n", 1, 2.0));
  // CHECK: a string for %s: {{.*}} then round_trips=2 fences=4 atomics=0
  COUNT("a string for %s", 1, hostrpc::fprintf(file, "%s\n", "text"));
  // CHECK: a span for %s: {{.*}} then round_trips=1 fences=0 atomics=0
  COUNT("a span for %s", 1, hostrpc::fprintf(file, "%s\n", hostrpc::span("text")));
  // CHECK: print: first round_trips=2 fences=0 atomics=0 then round_trips=1 fences=0 atomics=0 written_bytes=48
  COUNT("print", 1, hostrpc::println(file, "a format that only the first call sends, however long it is: {:>8} {:.2f}", 1, 2.0F));
  // CHECK: print, a view: {{.*}} then round_trips=1 fences=0 atomics=0 written_bytes=96
  COUNT("print, a view", 1, hostrpc::print(file, "{}", std::string_view(bytes, 16)));
  // CHECK: fwrite: {{.*}} then round_trips=1 fences=1 atomics=0
  COUNT("fwrite", 1, hostrpc::fwrite(bytes, 1, 4096, file));
  // CHECK: fread: {{.*}} then round_trips=1 fences=1 atomics=0
  COUNT("fread", 1, hostrpc::fread(bytes, 1, 4096, file));
}
