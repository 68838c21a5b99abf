// Each setting gives the kinds of instruction that nvcc gives, also in one link with the others.
// REQUIRES: nvcc
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -B %S/Inputs/compare_numerics.py %s | FileCheck %s
// CHECK-NOT: differs
// CHECK: compared {{[1-9][0-9][0-9]}} kernels

#define NAMED(setting, name) setting##_##name
#define KERNEL(setting, name, T, expression)                         \
  extern "C" __global__ void NAMED(setting, name)(T * operands) {    \
    const T a = operands[0], b = operands[1], c = operands[2];       \
    operands[3] = expression;                                        \
  }
#define FLOAT(name, expression) KERNEL(SETTING, name##_f32, float, expression)
#define BOTH(name, expression) FLOAT(name, expression) KERNEL(SETTING, name##_f64, double, expression)

// Each file has to keep its own copy.
inline __device__ __noinline__ float shared_by_files(float a, float b) { return a / b; }

static __device__ float multiply_in_ptx(float a, float b) {
  asm("mul.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

BOTH(quotient, a / b)
BOTH(reciprocal, 1 / a)
BOTH(root, sqrt(a))
BOTH(inverse_root, rsqrt(a))
BOTH(one_over_root, 1 / sqrt(a))
BOTH(multiply_add, a * b + c)
BOTH(library_sine, sin(a))
BOTH(library_exponential, exp(a))
BOTH(library_logarithm, log(a))
BOTH(library_power, pow(a, b))
FLOAT(library_whole_power, pow(a, 3))
FLOAT(library_tangent, tanf(a))
FLOAT(library_hyperbolic_tangent, tanhf(a))
FLOAT(library_decimal, log10f(a) + exp10f(b))
FLOAT(divide_function, fdividef(a, b))
FLOAT(inline_function, shared_by_files(a, b))
FLOAT(assembly, multiply_in_ptx(a, b))
