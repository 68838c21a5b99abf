// What --main-on-device asks of a GPU beyond ordinary calls: memory that the host changes while the
// kernel runs, callbacks, a deep stack, and arithmetic that is rounded as the host's is.
// args: -v word
// env: COLOUR=blue
// status: 3
#define _GNU_SOURCE
#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static long sum_below(long depth, const long *above) {
  const long here[2] = {depth, *above % 7};
  return depth == 0 ? 0 : sum_below(depth - 1, here) + here[1];
}

static void say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
}

static int by_text(const void *left, const void *right) { return strcmp(left, right); }

static void visit(const void *node, VISIT order, int depth) {
  if (order == postorder || order == leaf) say("%s at %d, ", *(char *const *)node, depth);
}

// A cache that missed the host's writes would show the last round's bytes.
static int count_stale_reads(void) {
  int ends[2], stale = 0;
  if (pipe(ends) != 0) abort();
  long sent[2] = {0}, *received = calloc(2, sizeof(long));
  const struct iovec from = {sent, sizeof sent}, to = {received, sizeof sent};
  for (long round = 1; round <= 200; ++round) {
    sent[1] = received[1] + 1;
    if (writev(ends[1], &from, 1) != readv(ends[0], &to, 1)) abort();
    stale += received[1] != round;
  }
  free(received);
  return stale;
}

// Likewise for the copies of a mapped file and of a library's result.
static int count_stale_copies(void) {
  const int fd = fileno(tmpfile());
  if (ftruncate(fd, 16) != 0) abort();
  long *view = mmap(NULL, 16, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  const struct tm *parts = gmtime(&view[0]);
  int stale = 0;
  for (long round = 1, seen = 0; round < 60; ++round) {
    view[0] = round;
    if (pread(fd, &seen, 8, 0) != 8 || pwrite(fd, &seen, 8, 8) != 8) abort();
    gmtime(&seen);
    stale += view[1] != round || parts->tm_sec != round;
  }
  return stale;
}

static unsigned copy_characters(void) {
  FILE *file = tmpfile();
  for (int i = 0; i < 20000; ++i) putc(i * 7, file);
  unsigned sum = fseek(file, 100, SEEK_SET);
  for (int c; (c = getc(file)) != EOF;) sum = sum * 3 + c;
  return sum + fclose(file);
}

static void show_arithmetic(double three) {
  const float third = 1 / (float)three;
  say("%a %a %a %a\n", 1 / three * three - 1, third * (float)three - 1, sqrt(three),
      sqrtf(third * 1e-39F));
  say("%a %a %ld %a %.12f\n", fmod(1e22, three), round(three - 0.5), lrint(three - 0.5),
      ldexp(three, -1075), sin(three) + pow(three, 0.3));
  say("%d %d %d ", (int)pow(three - 1, 11), (int)log2(three + 5), (int)log10(three + 997));
  // C leaves these open.
  say("%u %d %ld %lu %u\n", (unsigned)-three, (int)(three * 1e10), (long)(three * 1e30),
      (unsigned long)(three * 4e18), 1U << (11 * (int)three));
}

static void goodbye(void) { puts("goodbye"); }

int main(int argc, char **argv) {
  atexit(goodbye);
  const int option = getopt(argc, argv, "v:");
  say("%c %s %s\n", option, optarg, getenv("COLOUR"));
  char *text = NULL;
  if (asprintf(&text, "%s and some more", argv[2]) < 0) abort();
  void *tree = NULL;
  for (char *word = strtok(text, " "); word != NULL; word = strtok(NULL, " "))
    tsearch(word, &tree, by_text);
  twalk(tree, visit);
  free(text);
  const long start = argc;
  say("%ld %d %u\n", sum_below(50000, &start), count_stale_reads() + count_stale_copies(),
      copy_characters());
  show_arithmetic(argc);
  return argc;
}
