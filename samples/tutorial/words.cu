// words.cu
#include <iomanip>
#include <iostream>
#include <map>
#include <string>

std::map<std::string, int> counts;
int width = 6;

std::string kind_of(unsigned number) { return number % 3 == 0 ? "fizz" : "plain"; }

__global__ void count() { counts[kind_of(threadIdx.x)] += 1; }

__global__ void report() {
  for (const auto &[kind, total] : counts)
    std::cout << std::setw(width) << kind << ": " << total << '\n';
}

int main() {
  count<<<1, 100>>>();
  report<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
