// What a __managed__ variable cannot be, or be part of, is an error at its line.
// RUN: %check-device -Xclang -verify %s
// RUN: %check-device -Xclang -verify -DREAD_ONLY %s
__device__ int plain;

// Beside a writable one, clang refuses these itself.
#ifdef READ_ONLY
const __managed__ int fixed = 1;  // expected-error {{__managed__ variable 'fixed' cannot be const}}
__managed__ int &alias = plain;  // expected-error {{'alias' cannot be a reference}}
#else
__managed__ int counter;
struct Pair { int tag; int *pointer; };

__constant__ __managed__ int both;  // expected-error {{'both' cannot also be __shared__ or __constant__}}

__device__ int *on_device = &counter;  // expected-error {{cannot initialise 'on_device' with the address of 'counter'}}
__managed__ Pair pairs[2] = {{}, {1, &counter}};  // expected-error {{cannot initialise 'pairs'}}
thread_local int *for_thread = &counter;  // expected-error {{cannot initialise 'for_thread'}}
int *on_host = &counter;
__managed__ int *to_plain = &plain;

__global__ void kernel() {
  static int *lasting = &counter;  // expected-error {{cannot initialise 'lasting'}}
}

void host() {
  static __managed__ int local;  // expected-error {{'local' cannot be local to a host function}}
}
#endif
