// Pointers into an argument come back as device pointers, and aliased arguments stay aliased.
#include <hostrpc/contract.h>

#include <cstdio>
#include <cstdlib>

const int *largest(const int *begin, const int *end) {
  const int *best = begin;
  for (; begin != end; ++begin)
    if (*begin > *best) best = begin;
  return best;
}
int write_then_read(int *to, const int *from) {
  *to = 99;
  return *from;
}

__global__ void work(FILE *file) {
  char line[32], *rest;
  printf("fgets returns its buffer: %d\n", fgets(line, sizeof line, file) == line);
  double value = strtod(line, &rest);
  printf("%g, then offset %d, '%c'\n", value, (int)(rest - line), *rest);
  int values[] = {3, 9, 4, 1};
  printf("largest at %d\n", (int)(largest(values, values + 4) - values));
  printf("aliased %d\n", write_then_read(values + 2, values + 2));
}

// The host works on its own twin of a literal or of a host-owned result.
__global__ void store_end(char **rest) {
  const char *literal = "12.5cm";
  strtod(literal, rest);
  printf("in a literal, offset %d\n", (int)(*rest - literal));
  const char *result = getenv("LENGTH");
  strtod(result, rest);
  printf("in a result, offset %d\n", (int)(*rest - result));
}

void remember(HOSTRPC(handle) const char **place, const char *text) { *place = text; }
int is_remembered(const char **place, const char *text) { return *place == text; }

// A pointer that was there before a call is not that call's mistake.
__global__ void store_for_host(const char **place) {
  const char *name = getenv("LENGTH");
  remember(place, name);
  printf("remembered %d\n", is_remembered(place, name));
  remember(place, "for the host");
}

int main() {
  FILE *file = tmpfile();
  fputs("6.5e2kg\n", file);
  rewind(file);
  work<<<1, 1>>>(file);
  setenv("LENGTH", "300km", 1);
  char **pinned, **managed;
  cudaMallocHost(&pinned, sizeof *pinned);
  cudaMallocManaged(&managed, sizeof *managed);
  store_end<<<1, 1>>>(pinned);
  store_end<<<1, 1>>>(managed);
  store_for_host<<<1, 1>>>(const_cast<const char **>(pinned));
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  puts(*pinned);
}
