// What cannot be carried is an error at compile time, under both compilers.
// RUN: %fails %check-device -ferror-limit=0 %s 2>&1 | FileCheck %s --check-prefixes=CHECK,CLANG
// RUN: %if nvcc %{ not %nvcc -ptx %s -o %t 2>&1 | FileCheck %s --check-prefixes=CHECK,NVCC %}
#include <hostrpc/hostrpc.h>

#include <cuda/std/mdspan>
#include <cuda/std/span>

using Row = cuda::std::mdspan<int, cuda::std::dextents<int, 1>>;
struct Odd : cuda::std::default_accessor<int> {};
using OddRow = cuda::std::mdspan<int, cuda::std::dextents<int, 1>, cuda::std::layout_right, Odd>;
struct Pair { int first, second; };
struct Owner { __host__ __device__ Owner() {} __host__ __device__ Owner(const Owner &) {} };

void takes_floats(float *);
void takes_doubles(const double *);
void takes_shorts(short *);
void takes_longs(const long *);
void takes_span(hostrpc::span<int>);
void takes_four(cuda::std::span<int, 4>);
void takes_odd_row(OddRow);
void takes_owner(Owner);
void takes_callback(int (*)());
void takes_int(int);
void takes_bool(bool);
int &gives_reference();
int variadic(int, ...);
__device__ int on_device();

__global__ void kernel(float *floats, const short *shorts, long *longs, int *ints, Row row, OddRow odd) {
  // CHECK-DAG: hostrpc: a bare pointer does not say which bytes the function uses
  hostrpc::call<takes_floats>(floats);
  // CHECK-DAG: hostrpc: the elements are not of the type that the function takes
  hostrpc::call<takes_doubles>(hostrpc::span(floats, 1));
  // CHECK-DAG: hostrpc: the elements are const, and the function may write to them
  hostrpc::call<takes_shorts>(hostrpc::span(shorts, 1));
  // CHECK-DAG: hostrpc: the function takes this as const, so it is no output
  hostrpc::call<takes_longs>(hostrpc::out(longs, 1));
  // CHECK-DAG: hostrpc: the function takes a span, and a handle has no size
  hostrpc::call<takes_span>(hostrpc::handle(ints));
  // CHECK-DAG: hostrpc: the function takes a span of a fixed size
  hostrpc::call<takes_four>(hostrpc::span(ints, 3));
  // CHECK-DAG: hostrpc: the function takes consecutive elements
  hostrpc::call<takes_span>(row);
  // CHECK-DAG: hostrpc: a file holds consecutive elements
  hostrpc::fwrite(row, stdout);
  // CHECK-DAG: hostrpc: only the default accessor shows which bytes
  hostrpc::call<takes_odd_row>(odd);
  // CHECK-DAG: hostrpc: a handle is for a pointer or a reference
  hostrpc::call<takes_bool>(hostrpc::handle(ints));
  // CHECK-DAG: hostrpc: only trivially copyable types can be copied to the host
  hostrpc::call<takes_owner>(Owner());
  // CHECK-DAG: hostrpc: a kernel cannot be returned a reference
  hostrpc::call<gives_reference>();
  // CHECK-DAG: hostrpc: call takes a host function that is no member and has no '...'
  hostrpc::call<variadic>(1);
  // CHECK-DAG: hostrpc: '...' takes only numbers, pointers, spans and handles
  hostrpc::printf("%d", Pair{});
  // CHECK-DAG: hostrpc: a call by name takes and returns only numbers and pointers
  hostrpc::call_by_name<void(Pair)>("name", Pair{});
  // CHECK-DAG: hostrpc: too many arguments for this signature
  hostrpc::call_by_name<void(int)>("name", 1, 2);
  // CHECK-DAG: hostrpc: this type cannot cross to the host
  hostrpc::call_by_name<long double()>("name");
  // CLANG-DAG: mistakes.cu:[[@LINE+2]]:{{.*}} error: no matching function for call
  // NVCC-DAG: mistakes.cu([[@LINE+1]]): error:
  hostrpc::call<takes_int>("text");
  // CLANG-DAG: mistakes.cu:[[@LINE+2]]:{{.*}} error: no matching function for call
  // NVCC-DAG: mistakes.cu([[@LINE+1]]): error:
  hostrpc::call<takes_int>(1, 2);
  // CLANG-DAG: mistakes.cu:[[@LINE+2]]:{{.*}} error: no matching function for call
  // NVCC-DAG: mistakes.cu([[@LINE+1]]): error:
  hostrpc::call<takes_callback>(on_device);
}
