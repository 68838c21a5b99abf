// A system call that is given a device pointer which was not followed is an error, even if the
// function then restores errno. A function that leaves such a pointer alone runs as ever.
//
// REQUIRES: syscall-dispatch
// RUN: %cxx-cpu -O2 %s -o %t
// RUN: %run %t unused | FileCheck %s --check-prefix=UNUSED --match-full-lines
// RUN: not %run %t value 2>&1 | FileCheck %s -DNAME=log_value
// RUN: not %run %t pointer 2>&1 | FileCheck %s -DNAME=log_pointer
// RUN: not %run %t managed 2>&1 | FileCheck %s -DNAME=log_pointer
// RUN: not %run %t opaque 2>&1 | FileCheck %s -DNAME=log_context
// RUN: not %run %t big 2>&1 | FileCheck %s -DNAME=log_record
// RUN: not %run %t seen 2>&1 | FileCheck %s -DNAME=log_all
// RUN: not %run %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %run %t load 2>&1 | FileCheck %s -DNAME=first_letter
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

// Another definition could replace a weak one, so the link does not read its code.
#define UNSEEN [[gnu::weak]]

struct Variant {
  bool is_text;
  union {
    long number;
    const char *text;
  };
};
struct Record {
  long numbers[100];
  Variant variant;
};
struct Buffer {
  const char *bytes;
};

static void log_text(const char *text) {
  const int kept = errno;
  write(STDOUT_FILENO, text, 5);
  errno = kept;
}
UNSEEN void log_value(Variant variant) { log_text(variant.is_text ? variant.text : "none\n"); }
UNSEEN void log_pointer(const Variant *variant) { log_value(*variant); }
UNSEEN void log_context(void *context) { log_text(*static_cast<const char **>(context)); }
UNSEEN void log_buffer(const Buffer *buffer) { log_text(buffer->bytes); }
UNSEEN void log_record(Record record) { log_value(record.variant); }
// The link reads this, but finds no fixed place from which it takes its pointers.
void log_all(const Variant *variants) {
  for (; variants->is_text; ++variants) log_text(variants->text);
}
UNSEEN int first_letter(Variant variant) { return *variant.text; }

// CHECK: host call to '[[NAME]]': argument 1 holds a device pointer that its type does not show
// CHECK-NOT: after
// FREED: host call to 'log_buffer': 'bytes' in argument 1 is dangling
// UNUSED: none
// UNUSED-NEXT: none
// UNUSED-NEXT: after 33
__global__ void kernel(char scenario, char *memory, Variant *managed) {
  Variant variant{scenario != 'u'};
  variant.text = memory;
  *managed = variant;
  const Buffer buffer{memory};
  errno = EDOM;
  if (scenario == 'v' || scenario == 'u') log_value(variant);
  if (scenario == 'p' || scenario == 'u') log_pointer(&variant);
  if (scenario == 'm') log_pointer(managed);
  if (scenario == 'o') log_context(&memory);
  if (scenario == 'b') log_record({{}, variant});
  const Variant variants[3] = {variant, variant, {}};
  if (scenario == 's') log_all(variants);
  if (scenario == 'f') log_buffer(&buffer);
  if (scenario == 'l') first_letter(variant);
  printf("after %d\n", errno);
}

int main(int, char **argv) {
  // libhostrpc's handler takes this one's mask.
  struct sigaction action{};
  action.sa_handler = [](int) { _exit(0); };
  sigfillset(&action.sa_mask);
  sigaction(SIGSEGV, &action, nullptr);

  char *memory = nullptr;
  Variant *managed = nullptr;
  cudaMallocManaged(&managed, sizeof(Variant));
  cudaMalloc(&memory, 1 << 20);
  if (*argv[1] == 'f') cudaFree(memory);
  kernel<<<1, 1>>>(*argv[1], memory, managed);
  return cudaDeviceSynchronize();
}
