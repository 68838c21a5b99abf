// A pointer to a library's own memory shows what later calls put there, and the library sees the
// program's changes.
// host: parts/static_library.c
// flags: -rdynamic
// run: TZ=EST5EDT ./app
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <dlfcn.h>
#include <grp.h>
#include <locale.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const char *current_name(void);
char *name_buffer(void);
int is_name(const char *text);
void fill_name(int letter, int count);
int name_length(void);
const char *number_text(int number);
int *all_counts(void);
int count_up(int which);
char *take_early(void);
void rename_and_call(void (*callback)(void));
int greet(void);
void give_up(int status);

// The library has these two as well.
int verbosity = 5;
int greeting(void) { return 2; }

int found_by_name(void) { return 3; }

// NOLINTBEGIN(bugprone-unsafe-functions): their static results are the subject.
static void use_calendar(void) {
  const time_t winter = 86400L * 10, summer = 86400L * 200;
  struct tm *first = localtime(&winter);
  printf("%d %s ", first->tm_yday, first->tm_zone);
  const int is_same = localtime(&summer) == first;
  printf("%d %d %c ", is_same, first->tm_yday, first->tm_zone[1]);
  first->tm_mday += 40;
  printf("%ld %s", (long)mktime(first), asctime(first));
  const char *text = ctime(&summer);
  printf("%d %s", first->tm_yday, text);
  asctime(gmtime(&winter));
  printf("%s %s", first->tm_zone, text);
}
// NOLINTEND(bugprone-unsafe-functions)

static void use_databases(void) {
  const struct passwd *user = getpwuid(0);
  printf("%s ", user->pw_name);
  if (getpwuid(1) != NULL) printf("%s %d ", user->pw_name, (int)user->pw_uid);
  const struct group *group = getgrgid(0);
  if (getgrgid(1) != NULL) printf("%c %d ", group->gr_name[0], group->gr_mem[0] != NULL);
  const char *address = inet_ntoa((struct in_addr){0});
  inet_ntoa((struct in_addr){0xF1F2F3F4});
  const void *message = strerror(2), *conventions = localeconv();
  printf("%s %d %d ", address, strerror(2) == message, localeconv() == conventions);
  const char *digits = l64a(1);
  l64a(1 << 30);
  DIR *folder = opendir(".");
  size_t letters = 0;
  for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
    letters += strlen(entry->d_name);
  printf("%s %zu %d\n", digits, letters, closedir(folder));
}

static void use_environment(void) {
  static char setting[] = "SHAPE=round";
  putenv(setting);
  const char *shape = getenv("SHAPE");
  setting[6] = 'b';
  char *colour = getenv("COLOUR");
  colour[0] = 'g';
  printf("%s %d %s ", shape, shape == setting + 6, getenv("COLOUR"));
  colour[3] = 'm';
  fflush(stdout);
  // NOLINTNEXTLINE(bugprone-command-processor)
  if (system("echo $COLOUR $SHAPE") != 0) abort();

  char **entry = environ;
  while (strncmp(*entry, "COLOUR=", 7) != 0) ++entry;
  printf("%d ", *entry + 7 == colour);
  *entry = "COLOUR=red";
  setenv("SIZE", "small", 1);
  printf("%s ", getenv("COLOUR"));
  setting[6] = 'f';
  for (entry = environ; *entry != NULL; ++entry) {
    if (strncmp(*entry, "SHAPE", 5) == 0 || strncmp(*entry, "SIZE", 4) == 0) puts(*entry);
  }
}

static const char *kept_name;

static void during_call(void) {
  printf("%s ", kept_name);
  name_buffer()[0] = 'D';
}

static void use_library(void) {
  kept_name = current_name();
  printf("%s %d ", kept_name, is_name(kept_name));
  fill_name('x', 8000);
  char *buffer = name_buffer();
  printf("%zu %d ", strlen(kept_name), buffer == kept_name);
  buffer[5000] = 0;
  printf("%d ", name_length());
  rename_and_call(during_call);
  const char *number = number_text(1);
  number_text(1234567);
  int *counts = all_counts();
  counts[2999] = 40;
  const int counted = count_up(2999);
  char *early = take_early();
  printf("%s %d %d %c ", number, counted, counts[2999], early[0]);
  char *moved = realloc(early, 100);
  puts(moved);
  free(moved);
}

static void show_status(int status, void *label) { printf("%s %d\n", (char *)label, status); }

int main(void) {
  use_calendar();
  use_databases();
  use_environment();
  use_library();
  const int greeted = greet();
  int (*const found)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "found_by_name");
  printf("%d %d %d\n", greeted, verbosity, found != NULL ? found() : 0);
  on_exit(show_status, "status");
  give_up(256);
}
