// Results that the host owns, and streams and state of the C library, for any route. The includer
// defines ON_DEVICE, and runs `first_launch`, then `between_launches`, then `second_launch`.
#pragma once

#include <arpa/inet.h>
#include <grp.h>
#include <hostrpc/contract.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#ifndef BEGIN_HOST
#define BEGIN_HOST
#define END_HOST
#endif

struct Totals {
  int calls;
  const char *state;
};

struct Log {
  FILE *file;
};

// What one launch leaves for the next.
struct Kept {
  char *folder;
  const Totals *totals;
};

BEGIN_HOST
static Totals host_totals{0, "new"};
static char host_title[32] = "short";
static int host_squares[2000];
static FILE *host_log;
static FILE *host_console;

HOSTRPC(host with_strings) static const Totals *totals() { return &host_totals; }
HOSTRPC(host_string) static const char *title() { return host_title; }
HOSTRPC(host(count)) static const int *squares(int count) {
  for (int i = 0; i < count; ++i) host_squares[i] = i * i;
  return host_squares;
}
static void advance() {
  host_totals = {host_totals.calls + 1, "used"};
  snprintf(host_title, sizeof host_title, "a longer title");
  host_squares[1500] = -1;
}

HOSTRPC(no_wait) static void count_slowly() {
  usleep(2000);
  ++host_totals.calls;
}

static FILE *groups() {
  static char text[] = "red:x:10:ann,bob\nblue:x:11:cy\n";
  return fmemopen(text, sizeof text - 1, "r");
}

static void say(Log log, int item) {
  fprintf(log.file, "item %d", item);
  fflush(log.file);
}
static void adopt(FILE *file) { host_log = file; }
static int scan() {
  int number = 0;
  return fscanf(host_log, "%d", &number) == 1 ? number : -1;
}
static void finish() {
  fputs("kept and closed", host_log);
  fclose(host_log);
}

static void divert() {
  host_console = stdout;
  stdout = tmpfile();
}
static void restore() {
  const long size = ftell(stdout);
  fclose(stdout);
  stdout = host_console;
  printf("%ld bytes were diverted\n", size);
}

inline void between_launches() { host_totals.calls = 40; }
END_HOST

// Each result is used only after a later call has overwritten the host's buffer.
ON_DEVICE inline void reused_results() {
  const char *addresses[] = {inet_ntoa({0x0100000a}), inet_ntoa({0x0200000a})};
  const char *errors[] = {strerror(1001), strerror(1002), strsignal(201), strsignal(202)};
  int point = 0;
  int is_negative = 0;
  const char *digits[] = {ecvt(1.5, 3, &point, &is_negative), ecvt(-25, 3, &point, &is_negative)};
  printf("%s %s %s %s %d %d\n", addresses[0], addresses[1], digits[0], digits[1], point,
         is_negative);
  for (const char *error : errors) puts(error);

  FILE *file = groups();
  const group *red = fgetgrent(file);
  const group *blue = fgetgrent(file);
  fclose(file);
  printf("%s %s %s, %s %c %d\n", red->gr_name, red->gr_mem[0], red->gr_mem[1], blue->gr_name,
         blue->gr_mem[0][0], blue->gr_mem[1] == nullptr);

  // A numeric name is not looked up.
  const hostent *hosts[] = {gethostbyname("127.0.0.7"), gethostbyname("127.0.0.8")};
  for (const hostent *host : hosts) printf("%s %d\n", host->h_name, host->h_addr_list[0][3]);

  const wchar_t wide[] = {'o', 'k', 0};
  wchar_t *own = wcsdup(wide);
  printf("%ls\n", own);
  free(own);
}

ON_DEVICE inline void changed_results() {
  const Totals *now = totals();
  const char *text = title();
  const int *table = squares(2000);
  long sum = 0;
  for (const int *at = table; at != table + 2000; ++at) sum += *at;
  const int before = now->calls;
  advance();
  printf("%d then %d, %c; %zu; %ld then %d\n", before, now->calls, now->state[0], strlen(text), sum,
         table[1500]);
}

ON_DEVICE inline void unnamed_streams() {
  char local[32] = "empty";
  const Log log{fmemopen(local, sizeof local, "w")};
  say(log, 3);
  puts(local);
  fclose(log.file);

  char numbers[] = "17 18";
  FILE *file = fmemopen(numbers, sizeof numbers - 1, "r");
  adopt(file);
  printf("%d\n", scan());
  fclose(file);

  char *text = nullptr;
  size_t size = 0;
  adopt(open_memstream(&text, &size));
  finish();
  printf("%s %zu\n", text, size);
  free(text);
}

ON_DEVICE inline void first_launch(Kept *kept) {
  reused_results();
  changed_results();
  unnamed_streams();
  divert();
  fprintf(stdout, "%d is not for the console\n", 1);
  restore();
  *kept = {realpath("/.", nullptr), totals()};
}

ON_DEVICE inline void second_launch(const Kept *kept) {
  const int before = kept->totals->calls;
  advance();
  const int after = kept->totals->calls;
  count_slowly();
  printf("%s %d %d %d\n", kept->folder, before, after, kept->totals->calls);
  free(kept->folder);
}
