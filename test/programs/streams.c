// Random calls on streams of every kind. After each, what could be seen from outside is printed
// too: the descriptor's offset and the file's size.
// run: ./app 1 | cksum
// run: ./app 2 > log; tail -n 3 log
// run: ./app order 2>&1 | cksum
// run: ./app line 2>&1 < text | cksum
// run: { ./app first; head -c 40; } < text
// run: ./app many
// run: ./app memory
// run: exec 2>/dev/null; ./app abort | wc -c; echo "${PIPESTATUS[0]}"
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned long long state;

static int roll(int sides) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)((state >> 33) % (unsigned)sides);
}

static long sum_of(const char *bytes, long size) {
  unsigned long sum = size;
  for (long i = 0; i < size; ++i) sum = sum * 31 + bytes[i];
  return (long)(sum % 1000003);
}

static long read_somehow(FILE *stream) {
  static char bytes[12000], *line;
  static size_t capacity;
  long total = 0;
  int c = 0;
  switch (roll(8)) {
    case 0: return sum_of(bytes, (long)fread(bytes, 1, roll(2) ? roll(40) : roll(12000), stream));
    case 1: return (long)fread(bytes, 7, roll(30), stream);
    case 2: return fgets(bytes, 2 + roll(90), stream) ? sum_of(bytes, (long)strlen(bytes)) : -1;
    case 3: total = getdelim(&line, &capacity, "\na"[roll(2)], stream); return sum_of(line, total);
    case 4: return fscanf(stream, "%9s", bytes) == 1 ? bytes[0] : -1;
    case 5: c = getc(stream); return c != EOF ? ungetc(c, stream) : EOF;
    case 6:
      if (getc(stream) == EOF) return EOF;
      ungetc('?', stream);
      return getc(stream);
    default:
      for (int i = roll(3) ? roll(4) : roll(6000); i > 0; --i) total += getc(stream);
      return total;
  }
}

static long write_somehow(FILE *stream) {
  static const char zeros[12000];
  long total = 0;
  switch (roll(5)) {
    case 0: return (long)fwrite(zeros, 3, roll(2) ? roll(9) : roll(4000), stream);
    case 1: return fputs(roll(2) ? "one line\nand a half" : "word ", stream);
    case 2: return fprintf(stream, "<%d>", roll(1000));
    default:
      for (int i = roll(3) ? roll(4) : roll(6000); i > 0; --i)
        total += putc(roll(30) ? 'a' + roll(26) : '\n', stream);
      return total;
  }
}

static void show_state(FILE *stream) {
  if (roll(3) == 0) printf(" %d %d", feof(stream), ferror(stream));
  if (roll(5) == 0) printf(" at %ld", ftell(stream));
  if (roll(9) == 0) clearerr(stream);
  struct stat status;
  if (fileno(stream) >= 0 && roll(2) && fstat(fileno(stream), &status) == 0)
    printf(" %ld of %ld", lseek(fileno(stream), 0, SEEK_CUR), status.st_size);
  putchar('\n');
}

static void exercise(FILE *stream, int buffering) {
  static char own[700];
  if (buffering != 0) setvbuf(stream, own, (int[]){_IOFBF, _IOLBF, _IONBF}[buffering - 1], 700);
  for (int round = 0; round < 24; ++round) {
    long (*const act)(FILE *) = round % 2 ? read_somehow : write_somehow;
    for (int i = roll(12); i > 0; --i) {
      errno = 0;
      const long result = act(stream);
      printf("%ld %d", result, result < 0 ? errno : 0);
      show_state(stream);
    }
    const int whence = roll(2) ? SEEK_SET : SEEK_CUR;
    printf("seek %d\n", fseek(stream, whence == SEEK_SET ? roll(9000) : 0, whence));
  }
  printf("close %d\n", fclose(stream));
}

static void exercise_all(void) {
  static char memory[20000];
  for (int buffering = 0; buffering < 4; ++buffering) {
    exercise(fopen("scratch", "w+"), buffering);
    exercise(fopen("scratch", "a+"), buffering);
    exercise(fopen("text", "r"), buffering);
    exercise(fopen("/dev/full", "w"), buffering);
    exercise(fmemopen(memory, sizeof memory, "r+"), buffering);
    printf("%ld\n", sum_of(memory, sizeof memory));
  }
}

// Both streams go to one pipe, so each flush must come where it does natively.
static void interleave(void) {
  for (int i = 0; i < 30000; ++i) {
    putchar(roll(40) ? 'o' : '\n');
    if (roll(500) == 0) putc('e', stderr);
    if (roll(900) == 0) puts("line");
    if (roll(2000) == 0 && write(1, "raw", 3) != 3) abort();
    if (roll(3000) == 0) fflush(roll(2) ? NULL : stdout);
    if (roll(700) == 0 && getchar() == 'a') fputs("read", stderr);
  }
}

static void use_many(void) {
  FILE *files[50];
  for (int i = 0; i < 50; ++i) files[i] = fopen((char[]){'f', (char)('A' + i), 0}, "w");
  printf("descriptors %d to %d\n", fileno(files[0]), fileno(files[49]));
  for (int i = 0; i < 9000; ++i) putc(i, files[roll(50)]);
}

static void write_to_memory(void) {
  char *text = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  for (int i = 0; i < 30; ++i) {
    write_somehow(stream);
    if (roll(3) != 0 || fflush(stream) != 0) continue;
    printf("%zu %ld\n", size, sum_of(text, (long)size + 1));
    if (size != 0) text[roll((int)size)] = '#';
  }
  fclose(stream);
  printf("%zu %ld\n", size, sum_of(text, (long)size + 1));
  free(text);
}

int main(int argc, char **argv) {
  const char *mode = argv[argc - 1];
  state = strtoul(mode, NULL, 10);
  if (state != 0) exercise_all();
  if (strcmp(mode, "line") == 0) {
    setvbuf(stdin, NULL, _IONBF, 0);
    setlinebuf(stdout);
  }
  if (strcmp(mode, "order") == 0 || strcmp(mode, "line") == 0) interleave();
  // exit leaves the descriptor just after what was read.
  for (int i = 0; strcmp(mode, "first") == 0 && i < 300; ++i) putchar(getchar());
  if (strcmp(mode, "many") == 0) use_many();
  if (strcmp(mode, "memory") == 0) write_to_memory();
  if (strcmp(mode, "abort") != 0) return 0;
  for (int i = 0; i < 5000; ++i) putchar('x');
  abort();
}
