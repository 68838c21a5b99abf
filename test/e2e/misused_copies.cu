// A function that uses a copy after its call, frees it or goes outside it ends the process with the
// function, the argument and the line. The output so far is kept.
// levels: 2
// processes: 15
#include <hostrpc/contract.h>
#include <hostrpc/hostrpc.h>
#include <search.h>

#include <cstring>
#include <new>

#include "parts/scenarios.h"

// Another definition could replace a weak one, so the link does not read its code.
#define UNSEEN [[gnu::weak]]

const char *name = nullptr;
void set_name(const char *text) { name = text; }
UNSEEN void set_unseen_name(const char *text) { name = text; }
int check_and_set_name(HOSTRPC(string) const char *text) { return *(name = text); }
UNSEEN size_t length_of(const char *text) { return strlen(text); }
void show_name() { printf("%s\n", name); }
long write_name() { return write(STDOUT_FILENO, name, 1); }
int compare(const void *left, const void *right) {
  return strcmp(static_cast<const char *>(left), static_cast<const char *>(right));
}
void *tree = nullptr;
void **root() { return &tree; }

void finish(int *job) { delete job; }
UNSEEN void *enlarge(void *block) { return realloc(block, 1000); }

int peek(HOSTRPC(in(4)) const int *values, int index) { return values[index]; }
UNSEEN void poke(HOSTRPC(inout(4)) int *values, int index) { values[index] = 1; }
int byte_at(const char *bytes, int index) { return bytes[index]; }
void fill_half(HOSTRPC(out(64, 64)) char *bytes) { memset(bytes, 0, 32); }

enum Mistake : int {
  kKept,
  kKeptUnseen,
  kKeptAgainstContract,
  kKeptByHeader,
  kKeptByLibrary,
  kKeptForSystemCall,
  kKeptForMain,
  kDeleted,
  kReallocated,
  kReadNear,
  kWrittenFar,
  kPastTerminator,
  kHalfWritten,
  kDeviceVariable,
};

__device__ char first_name[8] = "alpha";
__device__ char second_name[8] = "BRAVO";
__device__ int values[1 << 16];

int read_variable() { return values[0]; }
int (*volatile reader)() = read_variable;
int call_reader() { return reader(); }

__global__ void make(Mistake mistake, const char *key) {
  char bytes[64] = {'a', 0, 'b'};
  puts("before");
  switch (mistake) {
    case kKept: set_name(first_name); break;
    case kKeptUnseen:
    case kKeptForSystemCall:
    case kKeptForMain: set_unseen_name(first_name); break;
    case kKeptAgainstContract: check_and_set_name(first_name); break;
    case kKeptByHeader: hostrpc::call<set_name>(first_name); break;
    case kKeptByLibrary:
      tsearch(key, root(), compare);
      tsearch("literal", root(), compare);
      break;
    case kDeleted: finish(new int(1)); break;
    case kReallocated: enlarge(malloc(16)); break;
    case kReadNear: peek(values, 4); break;
    case kWrittenFar: poke(values, 60'000); break;
    case kPastTerminator: hostrpc::call<byte_at>(&bytes[0], 2); break;
    case kDeviceVariable: call_reader(); break;
    case kHalfWritten: fill_half(bytes); break;
  }
  length_of(second_name);
  if (mistake == kKeptForSystemCall) write_name();
  if (mistake < kKeptByLibrary) show_name();
}

template <Mistake kMistake>
int with() {
  hostrpc::init();
  void *key = nullptr;
  cudaGetSymbolAddress(&key, first_name);
  make<<<1, 1>>>(kMistake, static_cast<const char *>(key));
  if (cudaDeviceSynchronize() != cudaSuccess) return 3;
  return kMistake == kKeptForMain ? *name : 0;
}

#define AT_CALL(name) "misused_copies.cu:[0-9:]+ host call to '" name "': "
#define KEPT(name) \
  AT_CALL(name) "argument 1 pointed to device memory, and the host kept the pointer"
#define FREED(name) AT_CALL(name) "argument 1 .*free"

int main(int argc, char **argv) {
  return run_scenarios(
      argc, argv,
      {{"kept", with<kKept>, "", KEPT("set_name") ".* in 'show_name'"},
       {"kept by unseen code", with<kKeptUnseen>, "", KEPT("set_unseen_name") ".* in 'show_name'"},
       {"kept against a contract", with<kKeptAgainstContract>, "", KEPT("check_and_set_name")},
       {"kept through the header", with<kKeptByHeader>, "", KEPT("set_name")},
       {"kept by a library", with<kKeptByLibrary>, "", AT_CALL("tsearch") "argument 1 .*kee?p"},
       {"kept for a system call", with<kKeptForSystemCall>, "", AT_CALL("write_name") ".*EFAULT"},
       {"kept for main", with<kKeptForMain>, "", KEPT("set_unseen_name")},
       {"deleted", with<kDeleted>, "", FREED("finish")},
       {"deleted, with statistics", with<kDeleted>, "HOSTRPC_STATS=1", FREED("finish") ".*puts"},
       {"reallocated", with<kReallocated>, "", FREED("enlarge")},
       {"read just outside", with<kReadNear>, "", AT_CALL("peek") "argument 1 was read outside"},
       {"written far outside", with<kWrittenFar>, "",
        AT_CALL("poke") "argument 1 was written outside"},
       {"past the terminator", with<kPastTerminator>, "",
        AT_CALL("byte_at") "argument 1 .*past its terminator"},
       {"device variable", with<kDeviceVariable>, "",
        AT_CALL("call_reader") "it uses device variable 'values'"},
       {"half written", with<kHalfWritten>, "",
        AT_CALL("fill_half") "argument 1 was not written as far"}});
}
