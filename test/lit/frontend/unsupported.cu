// What cannot be carried is an error at the line of the call.
// RUN: %check-device -ferror-limit=0 -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <iostream>

struct Precise { char tag; long double values[2]; };
struct Owner { char *bytes; __host__ __device__ Owner(const Owner &); };
union Padded { struct { char tag; long value; } tagged; char bytes[16]; };
typedef float Vector __attribute__((vector_size(16)));
void take(Precise);
Owner make();
void give(Owner);
Padded pad();
void splat(Vector);
struct Halves { _Float16 a, b; alignas(8) char c; };
void halve(Halves);
struct __attribute__((packed)) Odd { short a; char b; };
struct Odds { Odd both[2]; };
void disputed(Odds);
struct Closer { int fd; __host__ __device__ ~Closer() { fd = -1; } };
void adopt(Closer);
void trace(int, ...);
long double precise(double);
void measure(Precise *);
void apply(int (*)(int));
void advance(va_list *);
int counter;
const int kLimit = 4;
struct Either { Either(double); __device__ Either(float); };
struct Shape { virtual int sides(); };
enum Flags { kA, kB };
Flags operator|(Flags, Flags);
struct Meters { __device__ operator int() const; };
int operator+(Meters, int);
struct Angle { float radians; };
Angle operator*(Angle, double);
__device__ Angle operator*(Angle, float);
__device__ int compare(const void *, const void *) { return 0; }

template <typename Function> __device__ void keep(Function *) {}

__global__ void kernel(Precise *values, int *out, Vector *vector) {
  take(*values);  // expected-error {{'take' from device code: argument 1 has type 'Precise': long double}}
  keep(give);  // expected-error {{argument 1 has type 'Owner': it holds a pointer and has its own copy constructor}}
  keep(pad);  // expected-error {{the device would drop the bytes that are padding}}
  splat(*vector);  // expected-error {{this type cannot be passed by value}}
  keep(adopt);  // expected-error {{its destructor would not see}}
  keep(disputed);  // expected-error {{compilers pass it in different registers}}
  keep(halve);  // expected-error {{compilers pass it in different registers}}
  trace(1, Precise(*values));  // expected-error {{argument 2 has type 'Precise'}}
  *out = precise(1);  // expected-error {{long double is 8 bytes on the device}}
  measure(values);  // expected-error {{long double is 8 bytes on the device}}
  printf("%Lf", 1.0L * *out);  // expected-error {{argument 2 has type 'long double'}}
  qsort(out, 1, 4, compare);  // expected-error {{argument 4 is a device function, which the host cannot run; pass a host}}
  apply([](int x) { return x; });  // expected-error {{argument 1 is a device function}}
  *out = kLimit + sizeof(make());
  static thread_local int own;
  *out = own;  // expected-error {{cannot use thread_local variable 'own'}}
  auto method = &Shape::sides;  // expected-error {{a virtual host method can only be called by name}}
  *out = kA | kB;  // expected-error {{could take the place of a built-in one}}
  *out = Meters{} + 1;  // expected-error {{could take the place of a built-in one}}
  Angle{} * 2.0;  // expected-error {{would take this call from device 'operator*(Angle, float)'}}
  Either either(1.0);  // expected-error {{the device has a constructor that could be meant}}
}

__device__ void log(const char *format, ...) {
  va_list list;
  advance(&list);  // expected-error {{a va_list differs on the two sides}}
}

__device__ Owner (*table[])() = {make};  // expected-error {{its result has type 'Owner'}}

__constant__ float weight;
float weighted(float x) { return weight * x; }
float forgot_device(float x) { return weighted(x) + 1; }
void upload(float x) { cudaMemcpyToSymbol(weight, &x, sizeof weight); }
__global__ void weigh(float *out) {
  *out = forgot_device(1);  // expected-error {{it uses device variable 'weight'}}
  upload(2);
}

// None of these is compiled for the device.
constexpr int checked(int x) { return x > 0 ? x : (take({}), 0); }
__constant__ int evaluated_by_the_compiler = checked(1);
template <typename T> __device__ void unused() { take({}); }
inline __host__ __device__ void host_only_in_practice() { take({}); }
void host() {
  [] { std::cout << counter; }();
  host_only_in_practice();
}
