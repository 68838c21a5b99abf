// squares.cu
#include <cstdio>

__global__ void write_squares(const char *path) {
  FILE *file = fopen(path, "w");
  if (file == nullptr) return perror(path);
  for (int i = 1; i <= 3; ++i) fprintf(file, "%d squared is %d\n", i, i * i);
  printf("Wrote %ld bytes\n", ftell(file));
  fclose(file);
}

int main(int argc, char **argv) {
  write_squares<<<1, 1>>>(argc > 1 ? argv[1] : "squares.txt");
  return cudaDeviceSynchronize();
}
