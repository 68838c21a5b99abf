// What stays impossible is an error with a mend, and all else is silent.
// RUN: %check-device -ferror-limit=0 -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
// RUN: %check-device -std=c++20 -ferror-limit=0 -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <hostrpc/on_host.h>

#include <iomanip>
#include <iostream>
#include <mutex>
#include <string>

std::string name_of(int);
void keep(std::string);
long double precise;
thread_local int own;
static int hidden;

__device__ std::string made() {
  return "text";  // expected-error {{device function 'made' cannot return one; make that a host function}}
}

__device__ void taken(std::string text);
__global__ void gives() {
  taken("text");  // expected-error {{device function 'taken' cannot take one by value; take a reference}}
}

struct Named {
  __device__ Named() {}  // expected-error {{cannot be part of device memory; make it a local variable}}
  std::string name;
};
__global__ void makes() {
  Named named;  // expected-error {{device function 'Named::Named' cannot make one}}
}

__global__ void chooses(int *cells) {
  keep(cells[0] > 0 ? name_of(cells[1]) : "none");  // expected-error {{put the choice in a local variable first}}
}

__global__ void looks() {
  hostrpc::on_host([] { std::cout << threadIdx.x; });  // expected-error {{this lambda runs on the host, and so cannot use 'threadIdx'}}
}

__global__ void reads(long double *value) {
  *value = precise;  // expected-error {{this value from the host has type 'long double'}}
}

__device__ int with_default(int value = hidden) { return value; }  // expected-error {{cannot use host variable 'hidden' here}}

__global__ void copies(std::string text) {
  std::cout << text;  // expected-error {{destroys that copy while the kernel runs; give the kernel a pointer}}
}

std::mutex mutex;
__global__ void locks() {
  std::lock_guard<std::mutex> lock(mutex);  // expected-error {{put the lock and what it guards in hostrpc::on_host}}
}

struct Logged { Logged(int); ~Logged(); };
__device__ int noisy() { return printf("noisy"); }
__global__ void lists() {
  Logged both[] = {1, noisy()};  // expected-error {{before the host has made an earlier element of the list}}
}

struct Wide { long double value; int count; } wide;
__device__ int count_of(const Wide &);
__device__ size_t size_of(const std::string &text = "default");
__global__ void refers(size_t *out) {
  *out = count_of(wide);  // expected-error {{would get the address of a long double}}
  *out = size_of();  // expected-error {{write that argument out}}
}

__global__ void others(int *out) {
  *out = own;  // expected-error {{cannot use thread_local variable 'own'}}
  *out = with_default();
  try {  // expected-error {{a kernel cannot catch exceptions; put the 'try' in a host function}}
    name_of(1);
  } catch (...) {
  }
  std::swap(hidden, *out);
  std::cout << std::setw(3) << std::setfill('0') << std::hex << *out << precise << std::endl;
}
