// NVRTC takes libcu++'s views. test/e2e/header_views.cu has the cases for nvcc and clang.
// REQUIRES: nvcc, nvrtc
// RUN: clang++ -I%cuda/include %S/Inputs/with_nvrtc.cpp -L%cuda/lib64 -L%cuda/lib -lnvrtc -Wl,-rpath=%cuda/lib64:%cuda/lib -o %t
// RUN: %t -I%build/include -I%cuda/include -I%cuda/include/cccl -DBY_NAME < %s

// A kernel needs no option to call a function that takes the standard library's views. To pass
// one it does, and nvcc must not just leave out the calls of its members.
// RUN: not %nvcc -ptx %s -o %t.ptx 2>&1 | FileCheck %s
// CHECK-NOT: views.cu
// CHECK:     error: calling a constexpr __host__ function("size"){{.*}}--expt-relaxed-constexpr
// CHECK:     char16_t
// CHECK:     1 error detected

// nvcc would drop all of a kernel that measured a literal as the standard library does.
// RUN: %nvcc --expt-relaxed-constexpr -DLISTED -ptx %s -o - | FileCheck %s --check-prefix=PTX
// PTX:     .entry _Z6kernel
// PTX-NOT: {{^}}}
// PTX:     call.uni
#include <hostrpc/hostrpc.h>

#ifdef BY_NAME
#include <cuda/std/mdspan>
#include <cuda/std/span>

struct iovec {
  void *iov_base;
  size_t iov_len;
};

__global__ void kernel(cuda::std::span<float> values,
                       cuda::std::mdspan<float, cuda::std::dextents<int, 2>> matrix) {
  hostrpc::fwrite(values, stdout);
  const iovec pieces[] = {{values.data(), 4}};
  hostrpc::call_by_name<long(int, const iovec *, int)>("writev", 1, pieces, 1);
  hostrpc::call_by_name<void(float *, const float *, const int *)>(
      "update", matrix, values, cuda::std::initializer_list<int>{1, 2});
}
#else
#include <string_view>

void show(std::string_view text, std::initializer_list<int> numbers);
void show_all(std::initializer_list<std::string_view> texts);
void show_wide(std::u16string_view text);

__global__ void kernel(std::u16string_view text) {
#ifdef LISTED
  hostrpc::call<show_all>({"one", "two"});
#endif
  hostrpc::call<show>("text", {1, 2});
  hostrpc::call<show_wide>(text);
}
#endif
