// A library whose results point to its own variables.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int verbosity = 1;

static char name[9000] = "start";
static _Thread_local char per_thread[16];
static int counts[3000];
static char *early;

__attribute__((constructor)) static void allocate_early(void) { early = strdup("early"); }

const char *current_name(void) { return name; }
char *name_buffer(void) { return name; }
int is_name(const char *text) { return text == name; }
void fill_name(int letter, int count) { memset(name, letter, count); }
int name_length(void) { return (int)strlen(name); }

const char *number_text(int number) {
  snprintf(per_thread, sizeof per_thread, "%d", number);
  return per_thread;
}

int *all_counts(void) { return counts; }
int count_up(int which) { return ++counts[which]; }
char *take_early(void) { return early; }

void rename_and_call(void (*callback)(void)) {
  strcpy(name, "during");
  callback();
  printf("%s\n", name);
}

int greeting(void) { return 1; }
int greet(void) { return greeting() * 10 + verbosity++; }
void give_up(int status) { exit(status); }
