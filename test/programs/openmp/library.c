// Every thread uses the heap, errno, recursion, streams, longjmp and host calls at once.
// flags: -fopenmp
// host: ../parts/visitor.c
// run: for n in 1 3 32 1024; do OMP_NUM_THREADS=$n ./app < text | sort | cksum; done
// run: OMP_NUM_THREADS=3 ./app < text | sort | grep -v '^[a-z]* [0-9]* of'
// run: OMP_NUM_THREADS=40 ./app leave
// run: OMP_NUM_THREADS=3 ./app hold
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int omp_like_name(void);
int visit(int count, int (*each)(int));

struct Node {
  struct Node *left, *right;
  int value;
};

static struct Node *grow(int depth, int value) {
  if (depth == 0) return NULL;
  struct Node *node = malloc(sizeof *node + (size_t)value % 700);
  *node = (struct Node){grow(depth - 1, value * 3 + 1), grow(depth - 1, value + 5), value};
  return node;
}

static long fell(struct Node *node) {
  if (node == NULL) return 0;
  const long sum = fell(node->left) + 2 * fell(node->right) + node->value;
  free(node);
  return sum;
}

static int compare(const void *left, const void *right) {
  return *(const int *)left - *(const int *)right;
}

static _Thread_local jmp_buf way_out;

static int climb(int height, int thread) {
  char own[height + 1];
  memset(own, thread, sizeof own);
  if (height == 20) longjmp(way_out, thread + 1);
  return climb(height + 1, thread) + own[height];
}

static int twice_own(int number) { return 2 * number + omp_get_thread_num(); }

static long work(int thread) {
  long sum = fell(grow(3, thread));
  char *printed = NULL;
  if (asprintf(&printed, "%d:%x", thread, thread) < 0) abort();
  char *text = realloc(printed, 600);
  for (const char *c = text; *c != 0; ++c) sum += isdigit(*c) ? 1 : toupper(*c);
  int read_back = 0;
  sscanf(text, "%d", &read_back);  // NOLINT(bugprone-unchecked-string-to-number-conversion)
  free(text);

  unsigned seed = thread;
  int values[8];
  for (int i = 0; i < 8; ++i) values[i] = rand_r(&seed) % 1000;
  qsort(values, 8, sizeof *values, compare);
  sum += read_back + values[2] + visit(2, twice_own);
  const int came = setjmp(way_out);
  return came == 0 ? climb(0, thread) : sum + came;
}

static void errors(int thread) {
  errno = 0;
#pragma omp barrier
  if (thread % 4 == 0) (void)!access("absent", R_OK);
  if (thread % 4 == 1) (void)strtol("99999999999999999999", NULL, 10);
  if (thread % 4 == 2) close(-1);
#pragma omp barrier
  printf("errno %d of %d\n", errno, thread);
}

// A lock that one thread holds must keep the others from nothing else, and must outlast the region.
static int hold_locks(void) {
  pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, again = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  int busy = 0;
  pthread_mutex_lock(&plain);
  pthread_mutex_lock(&again);
#pragma omp parallel reduction(+ : busy)
  {
#pragma omp master
    flockfile(stdout);
#pragma omp barrier
    if (omp_get_thread_num() != 0) {
      busy += fell(grow(4, 900)) != 0 && ftrylockfile(stdout) != 0;
      busy += pthread_mutex_trylock(&plain) == EBUSY && pthread_mutex_unlock(&again) == EPERM;
    }
#pragma omp barrier
#pragma omp master
    {
      funlockfile(stdout);
      busy += pthread_mutex_unlock(&plain) + pthread_mutex_lock(&again);
    }
  }
  for (int i = 0; i < 3; ++i) printf("unlocked %d\n", pthread_mutex_unlock(&again));
  printf("busy %d, free %d, %d\n", busy, pthread_mutex_trylock(&plain), omp_like_name());
  return pthread_mutex_destroy(&again);
}

static void goodbye(void) { puts("goodbye"); }

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "hold") == 0) return hold_locks();
  if (argc > 1) {
    atexit(goodbye);
#pragma omp parallel
    if (omp_get_thread_num() == 33) {
      puts(argv[1]);
      exit(0);
    }
    return 1;
  }
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  long total = 0, bytes = 0, held = 0;
  char words[] = "one two";
  strtok(words, " ");
#pragma omp parallel reduction(+ : total, bytes)
  {
    const int thread = omp_get_thread_num();
    total += work(thread);
    errors(thread);
    // One after another, these would outlast the test.
    const double start = omp_get_wtime();
    usleep(200000);
    total += omp_get_wtime() - start >= 0.199;
    char line[64];
    snprintf(line, sizeof line, "puts %d of it", thread);
    puts(line);
    flockfile(stdout);
    fputs("pieces ", stdout);
    printf("%d of", thread);
    putchar('\n');
    funlockfile(stdout);
    pthread_mutex_lock(&mutex);
    const long before = held;
    held = before + (getpid() > 0);
    pthread_mutex_unlock(&mutex);
    for (; fgets(line, sizeof line, stdin) != NULL;) bytes += (long)strlen(line);
#pragma omp single
    printf("then %s\n", strtok(NULL, " "));
  }
  printf("total %ld, read %ld, held %ld\n", total, bytes, held);
}
