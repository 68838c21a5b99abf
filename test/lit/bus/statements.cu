// What a statement costs on the bus, exactly. Counts of zero are left out.
// RUN: %cxx-cpu -O2 --hostrpc-count-bus %s -o %t && %run %t | FileCheck %s --match-full-lines
#include <hostrpc/bus_counts.h>
#include <hostrpc/on_host.h>

#include <cstdio>
#include <iomanip>
#include <map>
#include <sstream>
#include <string>

std::ostringstream out;
std::map<std::string, int> counts;
FILE *file;
int first, second;
struct Point { int x, y; };
std::ostream &operator<<(std::ostream &stream, const Point &point) { return stream << point.x << ',' << point.y; }
std::string name_of(int cell) { return "cell " + std::to_string(cell); }

__device__ long sink;

template <typename Body>
__global__ void run(Body body, int *values) { body(values); }

template <typename Body>
void count(const char *title, int *values, Body body) {
  hostrpc_bus_counts counts{};
  for (int launch = 0; launch < 2; ++launch) {
    run<<<1, 1>>>(body, values);
    cudaDeviceSynchronize();
    counts = hostrpc_take_bus_counts();
  }
  printf("%s:", title);
#define SHOW(field) counts.field != 0 && printf(" " #field "=%lu", counts.field)
  SHOW(round_trips), SHOW(fences), SHOW(writes), SHOW(written_bytes);
  printf("\n");
}

#define COUNT(title, ...) count(title, values, [] __device__(int *values) { __VA_ARGS__; })

int main() {
  file = tmpfile();
  int *values;
  cudaMalloc(&values, 4096);

  // Each fence delivers one message, and the one round trip is the wait before the thread ends.
  COUNT("printf", for (int i = 0; i < 10; ++i) printf("", i, values[i]));
  // CHECK: printf: round_trips=1 fences=10 writes=[[#WRITES:]] written_bytes=[[#BYTES:]]
  COUNT("chain", for (int i = 0; i < 10; ++i) out << "step " << i << " has " << values[i] << '\n');
  // CHECK-NEXT: chain: round_trips=1 fences=10 writes=[[#WRITES]] written_bytes=[[#BYTES]]
  COUNT("long literals", for (int i = 0; i < 10; ++i) out << "a literal whose bytes stay on the host, long as it is: " << std::setw(8) << i << std::hex << values[i] << std::endl);
  // CHECK-NEXT: long literals: round_trips=1 fences=10 writes=[[#WRITES]] written_bytes=[[#BYTES]]
  COUNT("own operator", for (int i = 0; i < 10; ++i) { const Point point{i, values[i]}; out << point << '\n'; values[i] = i; });
  // CHECK-NEXT: own operator: round_trips=1 fences=10 writes=20 written_bytes=320
  COUNT("result used", for (int i = 0; i < 10; ++i) sink = (out << i << '\n').good());
  // CHECK-NEXT: result used: round_trips=10 writes=20 written_bytes=320

  COUNT("two variables", sink = first + second);
  // CHECK-NEXT: two variables: round_trips=1 writes=1 written_bytes=16
  COUNT("assignments", for (int i = 0; i < 10; ++i) first += i);
  // CHECK-NEXT: assignments: round_trips=1 fences=10 writes=20 written_bytes=320
  COUNT("fprintf", for (int i = 0; i < 10; ++i) fprintf(file, "%d %d\n", first, i));
  // CHECK-NEXT: fprintf: round_trips=1 fences=10 writes=20 written_bytes=320
  COUNT("address", sink = reinterpret_cast<long>(&first));
  // CHECK-NEXT: address:
  COUNT("temporaries", sink = counts[name_of(threadIdx.x) + "!"] += 1);
  // CHECK-NEXT: temporaries: round_trips=1 writes=2 written_bytes=32
  COUNT("block", const int x = threadIdx.x; sink = hostrpc::on_host([=] { return first = second + x; }));
  // CHECK-NEXT: block: round_trips=1 writes=2 written_bytes=32
  COUNT("local object", std::string text = name_of(1); sink = text.size());
  // CHECK-NEXT: local object: round_trips=3 {{.*}}
}
