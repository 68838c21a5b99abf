#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host_part.h"
void *llvm_omp_target_alloc_host(size_t size, int device);
#pragma omp declare target
int table[3] = {1, 2, 3};
static int stays_on_device(void) { return !omp_is_initial_device(); }
#pragma omp end declare target

static void say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
}

// Whether the host worked on a copy, and its changes came back.
__attribute__((noinline)) static const char *how_passed(int *values) {
  const int before = values[1];
  const uintptr_t seen = ~double_all(values, 2);
  if (values[1] != 2 * before) return "wrong";
  return seen == (uintptr_t)values ? "in place" : "copied";
}

static void threads(void) {
  int device = 0, ring = 0;
#pragma omp target map(from : device, ring)
  {
    device = stays_on_device();
    ring = on_service_thread();
  }
  printf("offloaded: device %d, service thread %d\n", device, ring);
#pragma omp target if (0) map(from : device, ring)
  {
    device = stays_on_device();
    ring = on_service_thread();
  }
  printf("if(0): device %d, service thread %d\n", device, ring);
#pragma omp target device(omp_get_initial_device()) map(from : ring)
  ring = on_service_thread();
  printf("initial device: service thread %d\n", ring);
#pragma omp target device(omp_get_num_devices() - 1) map(from : ring)
  ring = on_service_thread();
  printf("last device: service thread %d\n", ring);
}

static void c_library(double angle) {
#pragma omp target
  {
    char line[32];
    int number = 0;
    FILE *file = tmpfile();
    fprintf(file, "%d %.1f\n", 41, cos(angle));
    rewind(file);
    fgets(line, sizeof line, file);
    fclose(file);
    sscanf(line, "%d", &number);
    char *copy = strdup(line);
    printf("%d %zu %d %s", number + 1, strlen(copy), isdigit(copy[0]) != 0, copy);
    free(copy);
    errno = 0;
    if (fopen("/no/such/file", "r") == NULL) printf("%d %s\n", errno == ENOENT, strerror(errno));
    say("%s %d %.1f\n", "list", 7, 2.5);
    fputs(getenv("GREETING"), stdout);
    putchar('\n');
    __builtin_printf("builtin %d\n", number);
    fprintf(stderr, "to stderr\n");
  }
}

static void structs(void) {
#pragma omp target
  {
    const struct mixed mixed = combine((struct small){1, 2}, (struct mixed){1.5f, 2.5f, 30},
                                       (struct large){{[11] = 4}});
    const struct large large = spread(1, 2, 3, 4, 5, mixed);
    printf("%.1f %.1f %d, %.1f %.1f %.1f\n", mixed.x, mixed.y, mixed.id, large.values[0],
           large.values[1], large.values[11]);
  }
}

static void pointers(void) {
  int mapped[4] = {1, 2, 3, 4};
  int *allocated = omp_target_alloc(2 * sizeof(int), 0);
  int *pinned = llvm_omp_target_alloc_host(2 * sizeof(int), 0);
  pinned[0] = pinned[1] = 1;
#pragma omp target map(mapped) is_device_ptr(allocated, pinned)
  {
    int local[2] = {5, 6};
    int *block = calloc(2, sizeof(int));
    allocated[0] = allocated[1] = block[1] = 7;
    printf("mapped: %s\n", how_passed(mapped + 2));
    printf("omp_target_alloc: %s\n", how_passed(allocated));
    printf("pinned: %s\n", how_passed(pinned));
    printf("variable: %s\n", how_passed(table));
    printf("malloc: %s\n", how_passed(block));
    printf("local: %s\n", how_passed(local));
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) printf("shared local: %s\n", how_passed(local));
    printf("sum: %ld\n", sum(mapped, 4));
    free(block);
  }
  printf("back on the host: %d %d %d %d\n", mapped[0], mapped[1], mapped[2], mapped[3]);
  omp_target_free(allocated, 0);
}

static int only_in_this_file(void) { return on_service_thread(); }

static void function_pointers(void) {
  int (*from_host)(void) = only_in_this_file;
#pragma omp target firstprivate(from_host)
  {
    int (*volatile taken)(void) = on_service_thread;
    int (*volatile own)(void) = stays_on_device;
    printf("pointers: %d %d %d\n", taken(), from_host(), own());
  }
}

int main(int argc, char **argv) {
  threads();
  c_library(argc - 1);
  structs();
  pointers();
  function_pointers();
}
