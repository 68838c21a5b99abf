// Processor time counts work and no waiting, the program may close any descriptor, and the heap's
// figures are the program's.
// run: ./app
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

enum { kClocks = 6 };

static long read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

// In milliseconds.
static void read_clocks(long *times_used) {
  struct rusage usage;
  struct tms ticks;
  clockid_t own;
  getrusage(RUSAGE_SELF, &usage);
  times(&ticks);
  clock_getcpuclockid(getpid(), &own);
  times_used[0] = clock() / (CLOCKS_PER_SEC / 1000);
  times_used[1] = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  times_used[2] = read_clock(CLOCK_THREAD_CPUTIME_ID);
  times_used[3] = read_clock(own);
  times_used[4] = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
                  (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
  times_used[5] = (ticks.tms_utime + ticks.tms_stime) * 1000 / sysconf(_SC_CLK_TCK);
}

static void use_clocks(void) {
  long start[kClocks], rested[kClocks], worked[kClocks];
  read_clocks(start);
  usleep(400000);
  // NOLINTNEXTLINE(bugprone-command-processor)
  FILE *child = popen("sleep 0.4; echo", "r");
  printf("%d\n", getc(child));
  pclose(child);
  read_clocks(rested);
  // Nearly all of this is on the device, with the host asleep.
  int rounds = 0;
  for (const clock_t begun = clock(); clock() - begun < CLOCKS_PER_SEC / 2; ++rounds) {
    for (volatile int i = 0; i < 5000000; ++i) continue;
  }
  read_clocks(worked);
  for (int i = 0; i < kClocks; ++i)
    printf("%d %d\n", rested[i] - start[i] < 300, worked[i] - rested[i] > 400);
  printf("%d\n", rounds < 1000);
}

static void use_descriptors(void) {
  int last = 0, closed = 0;
  for (int i = 0; i < 100; ++i) last = open("text", O_RDONLY);
  for (int fd = 3; fd < 1024; ++fd) closed += close(fd) == 0;
  const int high = dup2(1, 300);
  closefrom(3);
  printf("%d %d %d %d\n", last, closed, high, close(300) != 0 && errno == EBADF);
}

static void use_heap(void) {
  const size_t before = mallinfo2().uordblks;
  void *volatile first = malloc(50000), *volatile second = malloc(30000);
  free(first);
  printf("%zu\n", (mallinfo2().uordblks - before) / 10000);
  free(second);
}

int main(void) {
  use_heap();
  use_descriptors();
  use_clocks();
}
