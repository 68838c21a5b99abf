// The source of the stored files beside it, for which see version1.test.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

static int triple(int *value) { return *value *= 3; }

__global__ void kernel(char *device, const char *host) {
  FILE *file = tmpfile();
  char text[16], *rest;
  int number = 0;
  snprintf(device, 32, "%s 14 x", host);
  fwrite(device, 2, 5, file);
  rewind(file);
  const size_t items = fread(text, 3, 5, file);
  sscanf(text, "%s %d", device + 32, &number);
  triple(&number);
  const long parsed = strtol(text + strlen(host), &rest, 10);
  const time_t zero = 0;
  tm parts;
  gmtime_r(&zero, &parts);
  fprintf(stdout, "%zu %s %d %ld %d %d %s\n", items, device + 32, number, parsed, (int)(rest - text), parts.tm_year, strerror(2));
}

int main() {
  char *device;
  cudaMalloc(&device, 64);
  kernel<<<1, 1>>>(device, "host");
  return cudaDeviceSynchronize();
}
