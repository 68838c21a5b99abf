// Each directive and clause, with results that do not depend on the order of the threads.
// flags: -fopenmp -latomic
// run: for n in 1 3 32 257 1024; do OMP_NUM_THREADS=$n ./app; done
// run: OMP_NUM_THREADS=' 5' OMP_SCHEDULE=Static,7 ./app schedule
// run: OMP_NUM_THREADS=5 OMP_SCHEDULE=monotonic:dynamic,2 OMP_THREAD_LIMIT=4 KMP_WARNINGS=0 ./app schedule
#include <complex.h>
#include <limits.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kCount = 2500, kMostThreads = 1024 };
static int visits[kCount], owners[kCount];

static unsigned long digest(const int *values, int count) {
  unsigned long sum = 0;
  for (int i = 0; i < count; ++i) sum = sum * 31 + (unsigned)values[i];
  return sum;
}

static void report(const char *what, int last) {
  int once = 0;
  for (int i = 0; i < kCount; ++i) once += visits[i] == 1;
  printf("%s: %d once, last %d\n", what, once, last);
  memset(visits, 0, sizeof visits);
}

#define PRAGMA(text) _Pragma(#text)
// NOLINTBEGIN(bugprone-macro-parentheses): they are a type and a clause.
#define LOOP(type, clause)                            \
  do {                                                \
    int last = -1;                                    \
    PRAGMA(omp parallel for lastprivate(last) clause) \
    for (type i = 0; i < kCount; ++i) {               \
      ++visits[i];                                    \
      owners[i] = omp_get_thread_num();               \
      last = (int)i;                                  \
    }                                                 \
    report(#type " " #clause, last);                  \
  } while (0)
// NOLINTEND(bugprone-macro-parentheses)

static void schedules(void) {
  LOOP(int, );
  LOOP(unsigned long, );
  LOOP(long, schedule(static));
  printf("owners %lx\n", digest(owners, kCount));
  LOOP(unsigned, schedule(static, 7));
  printf("owners %lx\n", digest(owners, kCount));
  LOOP(int, schedule(static, 100000));
  printf("owners %lx\n", digest(owners, kCount));
  // Where LLVM's runtime may steal chunks, it can lose the last iteration's value.
  LOOP(int, schedule(monotonic : dynamic));
  LOOP(unsigned long, schedule(monotonic : dynamic, 13));
  LOOP(long, schedule(guided));
  LOOP(unsigned, schedule(guided, 9));
  LOOP(int, schedule(auto));
  LOOP(int, schedule(runtime));
  omp_set_schedule(omp_sched_guided, 4);
  LOOP(int, schedule(runtime));
}

static void shapes_of_loops(int none) {
  long sum = 0, top = 0;
  int k = 5, *end = visits + 90, steps = 0;
#pragma omp parallel reduction(+ : sum)
  {
#pragma omp for collapse(3) nowait
    for (int a = 9; a > -4; a -= 3)
      for (int b = 0; b < 7; ++b)
        for (long c = 100; c <= 120; c += 5) sum += a * c + b;
#pragma omp for collapse(2) schedule(dynamic, 3) nowait
    for (int a = 0; a < 20; ++a)
      for (int b = a; b < 20; ++b) sum += a ^ b;
#pragma omp for nowait
    for (int *p = visits; p != end; ++p) sum += p - visits;
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < none; ++i) sum += 1000000;
    // More loops in flight than the runtime keeps apart.
    for (int round = 0; round < 20; ++round) {
#pragma omp for schedule(dynamic, 2) nowait
      for (int i = 0; i < 11; ++i) sum += round;
    }
#pragma omp for simd linear(k : 2) reduction(+ : steps)
    for (int i = 0; i < 100; ++i) steps += (k += 2) - 2 * i;
#pragma omp for reduction(max : top)
    for (int i = INT_MAX - 50; i < INT_MAX; ++i) top = i > top ? i : top;
  }
  printf("shapes %ld %d %d %ld\n", sum, k, steps, top);
}

struct Best {
  int value, at;
};
static struct Best better(struct Best a, struct Best b) {
  return b.value > a.value || (b.value == a.value && b.at < a.at) ? b : a;
}
#pragma omp declare reduction(best : struct Best : omp_out = better(omp_out, omp_in)) \
    initializer(omp_priv = {-1, 0})

static void reductions(int bins) {
  double sum = 0.5, product = 1;
  float low = 1e9F;
  unsigned char any = 0, all = 1;
  unsigned mask = 0, parity = 0;
  long histogram[16] = {0}, *counts = calloc(bins, sizeof *counts);
  struct Best best = {-1, 0};
#pragma omp parallel for reduction(+ : sum, histogram, counts[ : bins]) reduction(* : product) \
    reduction(min : low) reduction(|| : any) reduction(&& : all) reduction(| : mask)           \
    reduction(^ : parity) reduction(best : best)
  for (int i = 0; i < kCount; ++i) {
    const int value = i * 7919 % 1009;
    sum += value;
    product *= i % 500 == 0 ? 2 : 1;
    low = (float)(value + 3) < low ? (float)(value + 3) : low;
    any = any || i == 1234;
    all = all && i != 77;
    mask |= 1U << i % 19;
    parity ^= value;
    ++histogram[value % 16];
    ++counts[i % bins];
    best = better(best, (struct Best){value, i});
  }
  printf("reductions %g %g %g %d %d %x %x %ld %ld %d@%d\n", sum, product, low, any, all, mask,
         parity, histogram[5], counts[bins - 1], best.value, best.at);
  free(counts);

  int running = 0;
#pragma omp parallel for reduction(inscan, + : running)
  for (int i = 0; i < 200; ++i) {
    running += i;
#pragma omp scan inclusive(running)
    owners[i] = running;
  }
  printf("scan %lx\n", digest(owners, 200));
}

static int counter = 7;
static double table[3] = {1, 2, 3};
static const char *name = "initial";
#pragma omp threadprivate(counter, table, name)
static _Thread_local _Alignas(64) char aligned[3];

static void sharing(void) {
  int seed = 40, wrong = 0, chosen = 0;
  long sum = 0;
  counter = 100;
#pragma omp parallel firstprivate(seed) reduction(+ : sum, wrong)
  {
    seed += omp_get_thread_num();
    sum += counter + seed + name[0];
    counter = omp_get_thread_num();
    table[1] += counter;
    wrong += (unsigned long)aligned % 64 != 0;
  }
#pragma omp parallel reduction(+ : wrong)
  wrong += counter != omp_get_thread_num() || table[1] != 2 + counter;
  table[2] = 9;
#pragma omp parallel copyin(table) reduction(+ : sum) private(chosen)
  {
#pragma omp single copyprivate(chosen, counter)
    counter = 1 + (chosen = 55);
    sum += (long)table[2] + chosen + counter;
  }
  printf("sharing %ld %d %d\n", sum, wrong, counter);
}

static void meet(int *marks, int round) {
  marks[omp_get_thread_num()] = round;
#pragma omp barrier
  if (marks[(omp_get_thread_num() + 1) % omp_get_num_threads()] != round) abort();
#pragma omp barrier
}

static int descend(int *marks, int depth) {
  meet(marks, 100 + depth);
  return depth == 0 ? 0 : descend(marks, depth - 1) * 2 + descend(marks, 0) + 1;
}

static void synchronisation(void) {
  static int marks[kMostThreads];
  int plain = 0, named = 0, locked = 0, nested = 0, singles = 0, first = -1, parts[3] = {0};
  omp_lock_t lock;
  omp_nest_lock_t nest;
  omp_init_lock(&lock);
  omp_init_nest_lock(&nest);
#pragma omp parallel
  {
    if (descend(marks, 2) != 3) abort();
#pragma omp critical
    {
      const int old = plain;
#pragma omp critical(inner)
      named += omp_get_wtime() > 0;
      plain = old + 1;
    }
    if (!omp_test_lock(&lock)) omp_set_lock(&lock);
    ++locked;
    omp_unset_lock(&lock);
    omp_set_nest_lock(&nest);
    nested += omp_test_nest_lock(&nest);
    omp_unset_nest_lock(&nest);
    omp_unset_nest_lock(&nest);
#pragma omp single nowait
    ++singles;
#pragma omp masked filter(2)
    first = omp_get_thread_num();
#pragma omp sections
    {
      ++parts[0];
#pragma omp section
      ++parts[1];
#pragma omp section
      ++parts[2];
    }
  }
  omp_destroy_lock(&lock);
  omp_destroy_nest_lock(&nest);
  printf("locks %d %d %d %d, single %d, masked %d, sections %lx\n", plain, named, locked, nested,
         singles, first, digest(parts, 3));
}

// The first block ends only once another thread has run the second.
static void singles_at_once(void) {
  static volatile int is_released;
#pragma omp parallel num_threads(2)
  {
#pragma omp single nowait
    while (!is_released) continue;
#pragma omp single
    is_released = 1;
  }
  // More loops than the runtime can number.
  long sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
  for (int round = 0; round < 66000; ++round) {
#pragma omp for schedule(monotonic : dynamic) nowait
    for (int i = 0; i < 2; ++i) sum += round;
  }
  printf("released %d, sum %ld\n", is_released, sum);
}

static void order(void) {
  unsigned long chain = 0;
#pragma omp parallel
  {
#pragma omp for ordered
    for (int i = 0; i < 300; ++i) {
#pragma omp ordered
      chain = chain * 3 + i;
    }
#pragma omp for ordered schedule(dynamic, 4)
    for (int i = 0; i < 300; ++i) {
      if (i % 5 == 0) continue;
#pragma omp ordered
      chain = chain * 3 + i;
    }
#pragma omp for ordered schedule(static)
    for (long i = 70; i > 0; --i) {
#pragma omp ordered
      chain = chain * 3 + i;
    }
  }
  printf("ordered %lx\n", chain);
}

static void atomics(void) {
  static int ready[kMostThreads];
  int tickets = 0, highest = 0;
  char small = 0;
  double sum = 0, scaled = 1;
  float complex turned = 0;
  atomic_long standard = 0;
  long seen = 0;
#pragma omp parallel reduction(+ : seen)
  {
    const int thread = omp_get_thread_num();
    int ticket = 0;
#pragma omp atomic capture
    ticket = tickets++;
    seen += ticket;
#pragma omp atomic
    small += 3;
#pragma omp atomic seq_cst
    sum += thread;
#pragma omp atomic
    scaled *= thread % 100 == 0 ? 2 : 1;
#pragma omp atomic
    turned += I;
#pragma omp atomic compare
    highest = highest < thread ? thread : highest;
    atomic_fetch_add(&standard, thread);
    // A pipeline, as in NAS's LU.
    while (thread != 0 && thread < 40 && !ready[thread - 1]) {
#pragma omp flush
    }
    ready[thread] = 1;
#pragma omp flush
  }
  printf("atomics %ld %d %g %g %g %d %ld\n", seen, small, sum, scaled, cimagf(turned), highest,
         standard);
}

static void describe(const char *where) {
  const int level = omp_get_level();
  printf("%s: %d of %d, parallel %d, level %d, active %d, most %d, ancestor %d of %d, beyond %d\n",
         where, omp_get_thread_num(), omp_get_num_threads(), omp_in_parallel(), level,
         omp_get_active_level(), omp_get_max_threads(), omp_get_ancestor_thread_num(1),
         omp_get_team_size(1), omp_get_team_size(level + 1));
}

static void nesting(int none) {
  describe("outside");
#pragma omp parallel num_threads(4)
  if (omp_get_thread_num() == 3) {
    omp_set_num_threads(9);
    int sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
    for (int i = 0; i < 10; ++i) {
      if (i == 0) describe("nested");
      sum += i;
    }
    describe(sum == 45 ? "team" : "wrong");
  }
#pragma omp parallel if (none) num_threads(7)
  {
    describe("not parallel");
#pragma omp parallel num_threads(2)
#pragma omp master
    describe("within that");
  }
  omp_set_num_threads(6);
#pragma omp parallel proc_bind(close)
#pragma omp master
  describe("set");
}

static long fibonacci(int n) {
  long a = 0, b = 0;
  if (n < 2) return n;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 5)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

static void tasks(int none) {
  long number = 0, sum = 0;
  int chained = 1, last = 0, starts = 0, is_first = 1;
#pragma omp parallel
#pragma omp single
  {
    number = fibonacci(12);
#pragma omp task untied
    {
      number += 1000;
#pragma omp taskyield
      number *= 2;
    }
    for (int i = 0; i < 5; ++i) {
#pragma omp task depend(inout : chained)
      chained = chained * 3 + i;
    }
#pragma omp taskloop reduction(+ : sum) lastprivate(last) grainsize(8)
    for (int i = 100; i > 0; i -= 3) sum += last = i;
#pragma omp taskloop num_tasks(4) firstprivate(is_first)
    for (unsigned i = 0; i < 10; ++i) {
#pragma omp atomic
      starts += is_first;
      is_first = 0;
    }
#pragma omp task final(1)
    {
      omp_set_num_threads(77);
#pragma omp task
      printf("final %d, most %d\n", omp_in_final(), omp_get_max_threads());
    }
#pragma omp taskwait
    printf("final %d, most %d\n", omp_in_final(), omp_get_max_threads());
#pragma omp taskloop
    for (int i = 0; i < none; ++i) abort();
  }
  printf("tasks %ld %d %ld %d %d\n", number, chained, sum, last, starts);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    omp_sched_t kind;
    int chunk = 0, threads = 0;
    omp_get_schedule(&kind, &chunk);
#pragma omp parallel reduction(+ : threads)
    ++threads;
    printf("%s %x %d, %d threads\n", argv[1], kind, chunk, threads);
    LOOP(int, schedule(runtime));
    if (kind == omp_sched_static) printf("owners %lx\n", digest(owners, kCount));
    singles_at_once();
    return 0;
  }
  schedules();
  shapes_of_loops(argc - 1);
  reductions(argc + 4);
  sharing();
  synchronisation();
  order();
  atomics();
  tasks(argc - 1);
  nesting(argc - 1);
}
