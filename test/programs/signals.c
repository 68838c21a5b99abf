// Handlers run on the device, with the masks, restarts and ends that they have natively.
// host: parts/visitor.c
// run: mkfifo pipe; ./app
// run: ./app timeout <> pipe
// run: ./app restart <> pipe
// run: ./app interrupt <> pipe
// run: ./app write <> pipe
// run: ./app abort
// run: ./app once
// run: ./app term > ready <> pipe & until [ -s ready ]; do sleep 0.1; done; kill $!; wait $!; echo $?
#define _GNU_SOURCE
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

void handle_for_program(int number, void (*handler)(int));

enum { kSoon = 50000 };

static volatile sig_atomic_t count;
static atomic_int ticks;
static sigjmp_buf place;
static long values;

static void note(int number) { count += number != 0; }
static void tick(int number) { atomic_fetch_add(&ticks, number != 0); }
static void escape(int number) { siglongjmp(place, number); }
// NOLINTBEGIN(bugprone-signal-handler): real programs do this.
static void announce(int number) { printf("handling %s\n", strsignal(number)), fflush(stdout); }
static void leave(int number) { announce(number), exit(0); }

// NOLINTEND(bugprone-signal-handler)
static void feed(int number) { announce(number), (void)!write(0, "late\n", 5); }

static int is_blocked(int number) {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  return sigismember(&mask, number);
}

static void inspect(int number, siginfo_t *info, void *context) {
  values = values * 3 + info->si_value.sival_int + (context != NULL);
  if (number == SIGUSR2)
    printf("from itself %d, masks %d %d\n", info->si_pid == getpid(), is_blocked(SIGUSR2),
           is_blocked(SIGHUP));
}

static void set_mask(int how, int number) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, number);
  sigprocmask(how, &mask, NULL);
}

// A call that must be interrupted needs a timer that repeats, as it may start late.
static void set_timer(long first, long interval) {
  setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, first}}, NULL);
}

static void raised(void) {
  printf("was default %d\n", signal(SIGUSR1, note) == SIG_DFL);
  raise(SIGUSR1);
  kill(getpid(), SIGUSR1);
  printf("count %d, is own %d\n", count, signal(SIGUSR1, note) == note);
  set_mask(SIG_BLOCK, SIGUSR1);
  raise(SIGUSR1);
  printf("while blocked %d\n", count);
  sigset_t none;
  sigemptyset(&none);
  const int result = sigsuspend(&none);
  printf("suspended %d %d, count %d\n", result, errno == EINTR, count);

  struct sigaction action = {.sa_sigaction = inspect, .sa_flags = SA_SIGINFO}, old;
  sigaddset(&action.sa_mask, SIGHUP);
  sigaction(SIGUSR2, &action, NULL);
  sigaction(SIGRTMIN, &action, NULL);
  sigaction(SIGUSR2, NULL, &old);
  sigqueue(getpid(), SIGUSR2, (union sigval){4});
  set_mask(SIG_BLOCK, SIGRTMIN);
  for (int i = 0; i < 20; ++i) sigqueue(getpid(), SIGRTMIN, (union sigval){i});
  set_mask(SIG_UNBLOCK, SIGRTMIN);
  printf("values %ld, is own %d\n", values, old.sa_sigaction == inspect);

  handle_for_program(SIGPIPE, announce);
  int ends[2];
  if (pipe(ends) != 0 || close(ends[0]) != 0) abort();
  const ssize_t written = write(ends[1], "x", 1);
  printf("written %zd %d\n", written, errno == EPIPE);
}

static void wait_for_more_than(int seen, const volatile sig_atomic_t *flag) {
  while (*flag <= seen) continue;
}

static void timed(void) {
  signal(SIGALRM, note);
  count = 0;
  set_timer(kSoon, 0);
  while (count == 0) continue;
  set_timer(kSoon, 0);
  wait_for_more_than(1, &count);
  signal(SIGALRM, tick);
  set_timer(kSoon, kSoon);
  while (atomic_load(&ticks) == 0) continue;
  printf("woken early %d\n", sleep(20) != 0);
  pause();
  set_timer(0, 0);
  printf("ticks %d\n", ticks >= 3);
}

static void time_out(void) {
  char line[20];
  signal(SIGALRM, escape);
  for (volatile int round = 0; round < 3; ++round) {
    if (sigsetjmp(place, 1) == 0) {
      set_timer(kSoon, 0);
      (void)!(round == 0 ? read(0, line, 1) : round == 1 ? getchar() : scanf("%9s", line));
    }
    printf("timed out, blocked %d\n", is_blocked(SIGALRM));
  }
}

static void read_with(void (*handler)(int), int flags, long interval) {
  char line[20];
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
  set_timer(kSoon, interval);
  const char *got = fgets(line, sizeof line, stdin);
  set_timer(0, 0);
  printf("got %s, error %d\n", got != NULL ? got : strerror(errno), ferror(stdin));
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  if (strcmp(mode, "timeout") == 0) {
    time_out();
  } else if (strcmp(mode, "restart") == 0) {
    read_with(feed, SA_RESTART, 0);
  } else if (strcmp(mode, "interrupt") == 0) {
    read_with(tick, 0, kSoon);
  } else if (strcmp(mode, "write") == 0) {
    signal(SIGALRM, leave);
    set_timer(kSoon, 0);
    while (write(0, "until the pipe is full", 22) > 0) continue;
  } else if (strcmp(mode, "abort") == 0) {
    signal(SIGABRT, announce);
    abort();
  } else if (strcmp(mode, "once") == 0) {
    sysv_signal(SIGTERM, announce);
    raise(SIGTERM);
    raise(SIGTERM);
  } else if (strcmp(mode, "term") == 0) {
    signal(SIGTERM, leave);
    announce(SIGHUP);
    return getchar();
  } else {
    raised();
    timed();
  }
}
