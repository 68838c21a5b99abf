// Views of files show every later change, and their stores reach the file and each other.
// run: ./app
// run: ./app print > printed
// run: ./app return; ./app _exit; cat left
// run: exec 2>/dev/null; ./app abort; cat left
// run: ./app tell | { read -r word; head -c 4 told; printf "$word" > answer; }
// run: head -c 4096 /dev/zero > flags; ./app spin & ./app answer; wait
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kPage = 4096, kBoth = PROT_READ | PROT_WRITE };

static void check(long is_good) {
  if (!is_good) abort();
}

static int create(const char *path, off_t size) {
  const int fd = open(path, O_RDWR | O_CREAT, 0644);
  check(ftruncate(fd, size) == 0);
  return fd;
}

// NOLINTNEXTLINE(bugprone-command-processor)
static void shell(const char *command) { check(fflush(stdout) == 0 && system(command) == 0); }

static void follow_writes(int flags) {
  const int fd = create("data", 0), reader = open("data", O_RDONLY);
  const char *view = mmap(NULL, 3L * kPage, PROT_READ, flags, reader, 0);
  close(reader);
  check(write(fd, "write", 5) == 5);
  printf("%s ", view);
  check(pwrite(fd, "grown", 5, 2L * kPage) == 5);
  printf("%s ", view + 2L * kPage);
  FILE *stream = fopen("data", "r+");
  fputs("stdio", stream);
  printf("%s ", view);
  fflush(stream);
  printf("%s ", view);
  for (int i = 0; i < 2 * kPage; ++i) fprintf(stream, "%c", 'a' + i % 26);
  printf("%.5s ", view + 100);
  fclose(stream);
  check(truncate("data", 2) == 0);
  printf("%s %d ", view, view[4]);
  check(ftruncate(fd, 3L * kPage) == 0);
  printf("%d ", view[2L * kPage]);
  shell("printf child | dd of=data conv=notrunc status=none");
  puts(view);
  check(munmap((void *)view, 3L * kPage) == 0 && close(fd) == 0);
}

static void store(void) {
  const int fd = create("stored", 3L * kPage);
  char *whole = mmap(NULL, 3L * kPage, kBoth, MAP_SHARED, fd, 0);
  char read_back[8] = "";
  strcpy(whole, "first");
  check(pread(fd, read_back, 7, 0) == 7);
  whole[0] = 'F';
  check(pwrite(fd, "I", 1, 1) == 1);
  printf("%s %s ", read_back, whole);
  whole[2] = 'R';
  shell("head -c 5 stored");

  char *middle = mmap(NULL, kPage, kBoth, MAP_SHARED, fd, kPage);
  char *own = mmap(NULL, 2L * kPage, kBoth, MAP_PRIVATE, fd, 0);
  int sum = 0;
  for (int i = 0; i < 9; ++i) {
    whole[kPage + i] = (char)('0' + i);
    sum += middle[i]++ + whole[kPage + i];
  }
  own[0] = 'p';
  whole[1] = 'w';
  sprintf(middle + 9, "%d", sum);
  sum = whole[kPage + 9] + own[kPage + 10];
  memset(middle, 'm', 2);
  printf(" %d %s %s %s %d\n", sum, whole, own, own + kPage, middle != whole + kPage);
  check(madvise(own, kPage, MADV_DONTNEED) == 0 && msync(whole, kPage, MS_SYNC) == 0);
  check(munmap(whole, kPage) == 0 && close(fd) == 0);
  strcpy(whole + 2L * kPage, "last");
  printf("%s %d\n", own, munmap(whole + kPage, 2L * kPage) + munmap(middle, kPage));
}

static void use_edges(void) {
  const int reader = open("text", O_RDONLY), writer = open("text", O_WRONLY);
  const int descriptors[] = {reader, writer, 99, open(".", O_RDONLY)};
  for (int i = 0; i < 4; ++i)
    printf("%d ", mmap(NULL, 9, kBoth, MAP_SHARED, descriptors[i], 0) == MAP_FAILED ? errno : 0);
  char *anonymous = mmap(NULL, kPage, kBoth, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  anonymous[7] = 7;
  const int result = madvise(anonymous, kPage, MADV_DONTNEED);
  printf("%d %d\n", result, anonymous[7]);
}

struct Flags {
  atomic_int turn;
  int question, answer;
};

// Neither process makes a call while it waits.
static void take_turn(int is_first) {
  struct Flags *flags = mmap(NULL, kPage, kBoth, MAP_SHARED, open("flags", O_RDWR), 0);
  if (is_first) {
    flags->question = 20;
    flags->turn = 1;
    while (flags->turn != 2) continue;
    printf("%d\n", flags->answer);
  } else {
    while (flags->turn != 1) continue;
    flags->answer = flags->question + 1;
    ++flags->turn;
  }
}

int main(int argc, char **argv) {
  const char *mode = argv[argc - 1];
  if (argc == 1) {
    follow_writes(MAP_SHARED);
    follow_writes(MAP_PRIVATE);
    store();
    use_edges();
  } else if (strcmp(mode, "print") == 0) {
    const char *view = mmap(NULL, kPage, PROT_READ, MAP_SHARED, open("printed", O_RDONLY), 0);
    for (int i = 0; i < 2000; ++i) printf("%d\n", i);
    fprintf(stderr, "%.6s", view + 200);
  } else if (strcmp(mode, "tell") == 0) {
    strcpy(mmap(NULL, 9, kBoth, MAP_SHARED, create("told", 9), 0), "told");
    check(write(1, "go\n", 3) == 3);
    while (access("answer", F_OK) != 0) usleep(1000);
  } else if (strcmp(mode, "spin") == 0 || strcmp(mode, "answer") == 0) {
    take_turn(*mode == 's');
  } else {
    strcat(mmap(NULL, 20, kBoth, MAP_SHARED, create("left", 20), 0), mode);
    if (*mode == '_') _exit(0);
    check(*mode != 'a');
  }
}
