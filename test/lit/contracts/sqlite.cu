// REQUIRES: sqlite
// RUN: %python %S/Inputs/use_every_entry.py %build/share/hostrpc/contracts/sqlite.contracts sqlite3.h > %t.cu
// RUN: %check-device --hostrpc-contracts=sqlite -Werror %sqlite-cflags %t.cu
// RUN: rm -rf %t && mkdir %t && cd %t

// The sample, and what another program finds in its database.
// RUN: %cxx-cpu --hostrpc-contracts=sqlite %sqlite-cflags %s %sqlite-libs -o main
// RUN: %run ./main | diff - %S/../../../samples/sqlite/log.out
// RUN: %python -c "import sqlite3; print(*sqlite3.connect('log.db').execute( \
// RUN:   'SELECT count(*), sum(start), (SELECT note || hex(path) FROM orbits WHERE start = 4) FROM orbits'))" \
// RUN:   | grep -Fx "(64, 2080, '2 steps0200000001000000')"

// RUN: %run ./main bind | FileCheck %s --match-full-lines
// RUN: not %run ./main static 2>&1 | FileCheck %s --check-prefix=STATIC
#define main run_sample
#include "../../../samples/sqlite/log.cu"
#undef main

#include <cstring>

// No call could copy the whole of `huge`.
__global__ void bind(char *huge, char *pinned, bool is_static) {
  sqlite3_open(":memory:", &database);
  strcpy(huge, "SELECT ?, ?, ?, ?; rest");
  sqlite3_stmt *query;
  const char *tail;
  sqlite3_prepare_v2(database, huge, 100, &query, &tail);
  // CHECK: the tail is at 18
  printf("the tail is at %d\n", int(tail - huge));

  char local[] = "local";
  memcpy(huge, "a\0b", 3);
  sqlite3_bind_text(query, 1, "literal", -1, SQLITE_STATIC);
  sqlite3_bind_text(query, 2, pinned, -1, SQLITE_STATIC);
  // STATIC: sqlite.cu:[[#@LINE+1]]{{.*}} 'sqlite3_bind_text': argument 3 is refused by its contract: SQLite keeps
  sqlite3_bind_text(query, 3, local, -1, is_static ? SQLITE_STATIC : SQLITE_TRANSIENT);
  sqlite3_bind_text(query, 4, huge, 3, SQLITE_TRANSIENT);
  *local = *huge = 'x', *pinned = 'P';
  sqlite3_step(query);
  // CHECK-NEXT: literal Pinned local b ?
  printf("%s %s %s %c %c\n", sqlite3_column_text(query, 0), sqlite3_column_text(query, 1),
         sqlite3_column_text(query, 2), sqlite3_column_text(query, 3)[2], *sqlite3_column_name(query, 0));

  char *message;
  sqlite3_exec(database, "SELECT nothing_here", nullptr, nullptr, &message);
  // CHECK-NEXT: no such column: nothing_here
  puts(message);
  sqlite3_free(message);
}

int main(int argc, char **argv) {
  if (argc == 1) return run_sample();
  char *huge, *pinned;
  cudaMalloc(&huge, 65 << 20);
  cudaMallocHost(&pinned, 8);
  bind<<<1, 1>>>(huge, strcpy(pinned, "pinned"), *argv[1] == 's');
  return cudaDeviceSynchronize();
}
