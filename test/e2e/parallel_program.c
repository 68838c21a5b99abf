// A whole program's OpenMP regions: barriers, reductions and loops across blocks, with teams that
// fill the device or end inside a block, and the C library from many threads at once.
// flags: -fopenmp
// env: OMP_STACKSIZE=4K
// levels: 2
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int omp_get_thread_num(void);
int omp_get_max_threads(void);

static int visits = 5;
#pragma omp threadprivate(visits)

// Each thread reads what another wrote just before the barrier.
static void pass_values(int threads) {
  int *values = calloc(threads, sizeof *values);
  long wrong = 0, sum = 0, came = 0;
#pragma omp parallel num_threads(threads) reduction(+ : wrong, came)
  {
    const int own = omp_get_thread_num(), other = (own + threads / 2) % threads;
    for (int round = 1; round <= 3; ++round) {
      values[own] = round * own;
#pragma omp barrier
      wrong += values[other] != round * other;
#pragma omp barrier
    }
#pragma omp for schedule(dynamic, 3) reduction(+ : sum)
    for (int i = 0; i < 1000; ++i) sum += i;
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < 10000; ++i) sum += i;
    ++visits;
    ++came;
  }
  printf("wrong %ld, sum %ld, all came %d\n", wrong, sum, came == threads);
  free(values);
}

// A GPU's own instruction would flush these to zero.
static void add_subnormals(void) {
  float sum = 0, large = 0;
#pragma omp parallel for
  for (int i = 0; i < 100; ++i) {
#pragma omp atomic
    sum += (float)(i % 2) * 0x1p-140F;
#pragma omp atomic
    large += (float)(i % 2);
  }
  printf("sums %a %g\n", sum, large);
}

static int dive(jmp_buf out, int depth) {
  volatile int own = depth;
  if (depth == 0) longjmp(out, 1);
  return dive(out, depth - 1) + own;
}

static void use_library(int threads) {
  long wrong = 0, count = 0, lines = 0;
  FILE *file = tmpfile();
#pragma omp parallel num_threads(threads) reduction(+ : wrong)
  {
    const int own = omp_get_thread_num();
    char *text = malloc(16 + own);
    snprintf(text, 16, "%d", own);
    errno = 0;
    if (own % 2 != 0) close(-1);
    wrong += (errno == EBADF) != own % 2 || strtol(text, NULL, 10) != own;
    fputs(text, file);
    fputc('\n', file);
    free(text);
    jmp_buf out;
    if (setjmp(out) == 0) dive(out, 10);
#pragma omp critical
    ++count;
  }
  rewind(file);
  for (int c; (c = getc(file)) != EOF;) lines += c == '\n';
  printf("wrong %ld, all counted %d %d\n", wrong, count == threads, lines == threads);
}

int main(void) {
  const int most = omp_get_max_threads();
  pass_values(most);
  pass_values(most > 300 ? 300 : most - 1);
  pass_values(3);
  use_library(most > 70 ? 70 : most);
  add_subnormals();
  printf("visits %d\n", visits);
}
