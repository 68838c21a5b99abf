// A host library that calls the program back, and reports errors as libpng and libjpeg do.
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

int visit(int count, int (*each)(int)) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += each(i);
  return sum;
}

struct Decoder {
  jmp_buf place;
  void (*jump)(jmp_buf, int);
};

struct Decoder *new_decoder(void) { return calloc(1, sizeof(struct Decoder)); }

jmp_buf *place_of(struct Decoder *decoder, void (*jump)(jmp_buf, int)) {
  decoder->jump = jump;
  return &decoder->place;
}

int decode(struct Decoder *decoder, int input) {
  if (input < 0) decoder->jump(decoder->place, -input);
  return input * 2;
}

void handle_for_program(int number, void (*handler)(int)) { signal(number, handler); }

int omp_like_name(void) { return 12; }
