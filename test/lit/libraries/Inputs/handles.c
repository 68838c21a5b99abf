#include "handles.h"

#include <stdio.h>

struct type {
  const char *name;
  int size;
};
struct predefined_type {
  struct type type;
  char padding[496];
} predefined_int = {{"int", 4}}, predefined_double = {{"double", 8}};

void describe(Type type) {
  if (type == TYPE_INT || type == TYPE_DOUBLE) printf("%s %d\n", type->name, type->size);
  else puts("a copy of a handle");
}

long native_id = -1;

int open_library(void) {
  native_id = 42;
  return 0;
}
