// An interpreter that handles its errors with longjmp, and a library that does.
// host: parts/visitor.c
// run: printf '%s\n' '(+ 1 (* 2 3))' '(/ 1 0)' '(try (+ 1 (raise 5)) 100)' '(+ 1' '(fly 2)' | ./app
// run: printf '%s\n' '(try (try (raise 1) (raise 2)) 40)' '(deep 100000)' '(sort 3)' | ./app
// run: printf '%s\n' '(try (host 2) 7)' '(host 9)' '(try (host 1) (host 0))' '(retry 20000)' | ./app
#include <alloca.h>
#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Decoder;
struct Decoder *new_decoder(void);
jmp_buf *place_of(struct Decoder *decoder, void (*jump)(jmp_buf, int));
int decode(struct Decoder *decoder, int input);
int visit(int count, int (*each)(int));

struct Handler {
  struct Handler *outer;
  jmp_buf place;
};

static struct Handler *innermost;
static char message[100];
static const char *next;
static int bad_item;

static _Noreturn void fail(int code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  longjmp(innermost->place, code);
}

static long evaluate(void);

static void skip(void) {
  while (*next == ' ') ++next;
  for (int depth = 0; *next != 0 && (depth != 0 || (*next != ' ' && *next != ')')); ++next)
    depth += (*next == '(') - (*next == ')');
}

static long add(void) {
  const long left = evaluate();
  return left + evaluate();
}

static long multiply(void) {
  const long left = evaluate();
  return left * evaluate();
}

static long divide(void) {
  const long left = evaluate(), right = evaluate();
  if (right == 0) fail(0, "%ld divided by zero", left);
  return left / right;
}

static long raise_error(void) { fail((int)evaluate(), "raised"); }

static long try_first(void) {
  struct Handler handler = {innermost};
  const char *const start = next;
  volatile long result = -1;
  innermost = &handler;
  const int code = setjmp(handler.place);
  if (code == 0) result = evaluate();
  innermost = handler.outer;
  next = start;
  skip();
  if (code != 0) return code + result + evaluate();
  skip();
  return result;
}

static long descend(long depth) {
  volatile char frame[24] = {1};
  if (depth == 0) fail(3, "at the bottom");
  return descend(depth - 1) + frame[0];
}

static long deep(void) { return descend(evaluate()); }

static int compare(const void *left, const void *right) {
  if (*(const int *)left == bad_item) fail(4, "cannot compare %d", bad_item);
  return *(const int *)left - *(const int *)right;
}

static long sort(void) {
  int items[] = {5, 3, 8, 1};
  bad_item = (int)evaluate();
  qsort(items, 4, sizeof *items, compare);
  return items[0];
}

static int inner_item(int item) {
  if (item == bad_item) fail(6, "the host visited %d", item);
  return item;
}

static int outer_item(int item) { return item + visit(3, inner_item); }

static long host(void) {
  bad_item = (int)evaluate();
  return visit(2, outer_item);
}

// Each jump must give back the stack, on both sides.
static long retry(void) {
  const long times = evaluate();
  struct Handler handler = {innermost};
  volatile long tries = 0;
  innermost = &handler;
  bad_item = 0;
  _setjmp(handler.place);
  if (++tries < times) {
    *(volatile char *)alloca(10000 + tries % 2) = 0;
    visit(1, inner_item);
  }
  innermost = handler.outer;
  return tries;
}

static long evaluate(void) {
  static const struct {
    const char *name;
    long (*run)(void);
  } forms[] = {{"+", add},      {"*", multiply}, {"/", divide},  {"raise", raise_error},
               {"deep", deep},  {"sort", sort},  {"host", host}, {"try", try_first},
               {"retry", retry}};
  while (*next == ' ') ++next;
  if (isdigit(*next)) return strtol(next, (char **)&next, 10);
  if (*next++ != '(') fail(2, "an expression is missing");
  const size_t length = strcspn(next, " )");
  for (size_t i = 0; i < sizeof forms / sizeof *forms; ++i) {
    if (strlen(forms[i].name) != length || memcmp(forms[i].name, next, length) != 0) continue;
    next += length;
    const long result = forms[i].run();
    ++next;
    return result;
  }
  fail(2, "unknown form %.*s", (int)length, next);
}

static void use_decoder(void) {
  struct Decoder *decoder = new_decoder();
  for (volatile int input = 2; input > -3; --input) {
    const int code = setjmp(*place_of(decoder, longjmp));
    printf(code == 0 ? "decoded %d\n" : "decoder's error %d\n",
           code ? code : decode(decoder, input));
  }
  free(decoder);
}

int main(void) {
  struct Handler top = {NULL};
  char line[200];
  for (int number = 1; fgets(line, sizeof line, stdin) != NULL; ++number) {
    next = line;
    innermost = &top;
    switch (setjmp(top.place)) {
      case 0: printf("%d: %ld\n", number, evaluate()); break;
      case 2: printf("%d: syntax: %s\n", number, message); break;
      default: printf("%d: error: %s\n", number, message);
    }
  }
  use_decoder();
}
