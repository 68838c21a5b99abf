// A pointer inside an argument that cannot be followed ends the process once it is used, even by a
// system call, with the function, the argument and the line. So does a structure past a limit.
// levels: 2
// processes: 14
// flags: -std=c++20
#include <cerrno>
#include <cstring>
#include <span>
#include <string_view>

#include "parts/scenarios.h"

// Another definition could replace a weak one, so the link does not read its code.
#define UNSEEN [[gnu::weak]]

struct Variant {
  bool is_text;
  union {
    long number;
    const char *text;
  };
};
UNSEEN int first_letter(Variant variant) { return variant.is_text ? *variant.text : 0; }
UNSEEN void save(const Variant *variant) {
  FILE *file = tmpfile();
  fwrite(variant->text, 1, 1 << 20, file);
  fclose(file);
}
long write_from_nowhere() { return write(STDOUT_FILENO, reinterpret_cast<void *>(1), 1); }

struct Buffer {
  const char *bytes;
};
UNSEEN int first_byte(const Buffer *buffer) { return *buffer->bytes; }
UNSEEN long send(Buffer buffer) { return write(STDOUT_FILENO, buffer.bytes, 1); }
Buffer kept;
int keep(const Buffer *buffer) { return *(kept = *buffer).bytes; }
int use_kept() { return *kept.bytes; }
long send_kept() { return write(STDOUT_FILENO, kept.bytes, 1); }
// NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): this is the mistake.
UNSEEN size_t length_of(std::string_view text) { return strlen(text.data()); }

// The link sees that these views are neither kept nor written.
size_t last_length(const std::string_view *texts, int count) {
  size_t length = 0;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): this is the mistake.
  for (int i = 0; i < count; ++i) length = strlen(texts[i].data());
  return length;
}

struct Node {
  Node *next;
};
long count_nodes(const Node *node) {
  long count = 0;
  for (; node != nullptr; node = node->next) ++count;
  return count;
}
UNSEEN long count_all(std::span<const Buffer> buffers) { return std::ssize(buffers); }

enum Mistake : int {
  kUnion,
  kUnionForSystemCall,
  kDangling,
  kLarge,
  kLargeForSystemCall,
  kKept,
  kPastView,
  kPastOneOfManyViews,
  kDeep,
  kWide,
  kLargeCopy,
};

__device__ Node *make_list(int length) {
  Node *first = nullptr;
  for (int i = 0; i < length; ++i) first = new Node{first};
  return first;
}

__global__ void make(Mistake mistake, char *memory, Variant *managed) {
  constexpr int kMostPointers = 250'000;
  const Buffer buffer{memory};
  char text[4096] = "a longer text";
  memset(text + 13, '.', 4000);
  puts("before");
  switch (mistake) {
    case kUnion: printf("%d\n", first_letter({true, {.text = memory}})); break;
    case kUnionForSystemCall:
      *managed = {true, {.text = memory}};
      save(managed);
      break;
    case kDangling:
    case kLarge: printf("%d\n", first_byte(&buffer)); break;
    case kLargeForSystemCall: printf("%ld\n", send(buffer)); break;
    case kKept: printf("%d\n", keep(&buffer) * 0 + use_kept()); break;
    case kPastView: printf("%zu\n", length_of({text, 8})); break;
    case kPastOneOfManyViews: {
      // Only the last leaves out its terminator.
      constexpr int kViews = 40;
      std::string_view texts[kViews];
      for (int i = 0; i < kViews; ++i) {
        char *start = text + 32 + ptrdiff_t{64} * i;
        start[i + 1 < kViews ? 7 : 20] = 0;
        texts[i] = {start, 8};
      }
      printf("%zu\n", last_length(texts, kViews));
      break;
    }
    case kDeep: printf("%ld\n", count_nodes(make_list(100'002))); break;
    case kWide: {
      auto *buffers = reinterpret_cast<Buffer *>(memory);
      for (int i = 0; i <= kMostPointers; ++i) buffers[i] = {text};
      printf("%ld\n", count_all({buffers, kMostPointers + 1}));
      break;
    }
    case kLargeCopy:
      *memory = 7;
      for (int i = 0; i < 2; ++i) printf("%d\n", first_byte(&buffer));
      break;
  }
  puts("after");
}

template <Mistake kMistake, size_t kMebibytes = 1>
int with() {
  char *memory = nullptr;
  Variant *managed = nullptr;
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, size_t{32} << 20);
  cudaMallocManaged(&managed, sizeof(Variant));
  cudaMalloc(&memory, kMebibytes << 20);
  if (kMistake == kDangling) cudaFree(memory);
  make<<<1, 1>>>(kMistake, memory, managed);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}

// The program's own EFAULT is no error, and does not hide a later one.
template <bool kCarriesErrno>
__global__ void write_after_failure(char *memory, Variant *managed) {
  printf("%ld\n", write_from_nowhere());
  if constexpr (kCarriesErrno) {
    printf("%d\n", errno == EFAULT);
    *managed = {true, {.text = memory}};
    save(managed);
  } else {
    const Buffer buffer{memory};
    keep(&buffer);
    send_kept();
  }
  puts("after");
}

template <bool kCarriesErrno>
int after_failure() {
  char *memory = nullptr;
  Variant *managed = nullptr;
  cudaMallocManaged(&managed, sizeof(Variant));
  cudaMalloc(&memory, 1 << 20);
  write_after_failure<kCarriesErrno><<<1, 1>>>(memory, managed);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}

#define AT_CALL(name) "nested_refusals.cu:[0-9:]+ host call to '" name "': "
#define HIDDEN(name) AT_CALL(name) "argument 1 holds a device pointer that its type does not show"
#define LARGE(name) AT_CALL(name) "'bytes' in argument 1 points into an object of over 64 MiB"

int main(int argc, char **argv) {
  return run_scenarios(
      argc, argv,
      {{"in a union", with<kUnion>, "", HIDDEN("first_letter")},
       {"in a union, for a system call", with<kUnionForSystemCall>, "", HIDDEN("save")},
       {"after a failed system call", after_failure<false>, "", AT_CALL("send_kept") ".*EFAULT"},
       {"after a failed system call, with errno", after_failure<true>, "", HIDDEN("save")},
       {"dangling", with<kDangling>, "", AT_CALL("first_byte") "'bytes' in argument 1 is dangling"},
       {"too large", with<kLarge, 65>, "", LARGE("first_byte")},
       {"too large, for a system call", with<kLargeForSystemCall, 65>, "", LARGE("send")},
       {"kept", with<kKept>, "", AT_CALL("keep") ".*argument 1 .*the host kept the pointer"},
       {"past a view", with<kPastView>, "", AT_CALL("length_of") "argument 1 was read outside"},
       {"past one of many views", with<kPastOneOfManyViews>, "",
        AT_CALL("last_length") "argument 1 was read outside"},
       {"too deep", with<kDeep>, "", AT_CALL("count_nodes") "'next' in argument 1 .*100000 levels"},
       {"too wide", with<kWide, 2>, "",
        AT_CALL("count_all") "'bytes' in argument 1 .*250000 pointers"},
       {"large copy", with<kLargeCopy, 2>, "",
        "^hostrpc: warning: [^\n]*" AT_CALL(
            "first_byte") "'bytes' in argument 1 points into an object of 2097152 "
                          "bytes[^\n]*HOSTRPC[(]inout[(]count[)][)][^\n]*\n$"}});
}
