// Statements whose parts are easily put out of order, or on the wrong side, do what the host's do.
// RUN: clang++ -x c++ -std=c++17 -w %s -o %t.host && %t.host > %t.wanted
// RUN: %cxx-cpu -std=c++17 -O1 -w %s -o %t && %run %t | diff %t.wanted -
// C++14 copies temporaries in other places, and -save-temps gives each side its own file name.
// RUN: clang++ -x c++ -std=c++14 -w -DONLY_OBJECTS %s -o %t.host && %t.host > %t.wanted
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: %cxx-cpu -std=c++14 -w -DONLY_OBJECTS -save-temps %s -o %t && %run %t | diff %t.wanted -
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define RUN(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__), cudaDeviceSynchronize()
#else
#define __global__
#define __device__
#define __host__
#define __managed__
#define RUN(kernel, ...) kernel(__VA_ARGS__)
#endif

using std::cout;

struct Logged {
  Logged(int id) : id(id) { printf("+%d", id); }
  Logged(Logged &&other) : id(other.id) { printf("moved"); }
  ~Logged() { printf("-%d", id); }
  int id;
};
Logged make(int id) { return Logged(id); }
__device__ int noisy(int value) { return printf("[%d]", value), value; }

static __global__ void objects(int one) {
  Logged chosen = one > 0 ? make(noisy(2)) : make(3);
  Logged pair[2] = {{4}, {5}};
  const Logged &kept = make(6);
  cout << kept.id << make(7).id << noisy(8) << '\n';
}

#ifndef ONLY_OBJECTS
int total = 1;
static struct Options { unsigned low : 3, high : 9; char name[8]; } options{5, 300, "old"};
Options *current = &options;
std::vector<int> numbers{0, 5};
std::string missing = "/no/such/file";
__managed__ int shared = 1;
int bump_shared() { return ++shared; }
int &counter() { static int count; return count; }
__device__ int twice(int value) { return 2 * value; }
__device__ int bump(int &value) { return ++value; }

int bump_on_host(int &value) { return ++value; }

struct Ticket { int number; };
std::ostream &operator<<(std::ostream &out, Ticket &ticket) { return out << ticket.number++; }
struct Row { const int *values; };
std::ostream &operator<<(std::ostream &out, const Row &row) { return out << row.values[0]; }

__global__ void order(int one) {
  int &second = numbers[1];
  cout << total << bump(total) << numbers[1]++ << second << '\n';
  cout << bump_shared() << shared << '\n';
  cout << bump_on_host(total) << twice(total) << '\n';
  Ticket ticket{one};
  int values[1] = {one};
  cout << ticket << ticket.number << Row{values} << (values[0] = 7) << '\n';
  errno = 0;
  cout << !fopen(missing.c_str(), "r") << errno << '\n';
}

struct Inner { Inner() : cursor(bytes) {} char bytes[2] = "a"; char *cursor; };
std::map<int, int *> pointers;
int *last;
__device__ int cells[2];

__global__ void places(int one) {
  current->high += one;
  strcpy(options.name, "new");
  counter() += 2;
  int &alias = total;
  alias += counter();
  Inner inner;
  inner.bytes[0] = 'b';
  std::unique_ptr<int[]> owned(new int[2]);
  owned[one] = 9;
  last = cells;
  pointers.insert({1, cells + 1});
  cout << options.low << ' ' << current->high << options.name << total << *inner.cursor << owned[one] << '\n';
  printf("%d\n", last == cells && pointers[1] == cells + 1);
}
#endif

int main() {
  RUN(objects, 1);
#ifndef ONLY_OBJECTS
  RUN(order, 1);
  RUN(places, 1);
  cout << pointers[1] - last << '\n';
#endif
}
