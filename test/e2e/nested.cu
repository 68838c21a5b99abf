// Pointers inside arguments are followed, by functions whose code the link reads and by those that
// it does not. Each line is what the same code gives on the host.
// flags: -std=c++20
#include <hostrpc/collective.h>
#include <hostrpc/contract.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

// Another definition could replace a weak one, so the link does not read its code.
#define UNSEEN [[gnu::weak]]

struct Field {
  float *values;
  int count;
};
float sum_of(Field field) {
  float sum = 0;
  for (int i = 0; i < field.count; ++i) sum += field.values[i];
  return sum;
}
UNSEEN void scale(const Field &field, float by) {
  for (int i = 0; i < field.count; ++i) field.values[i] *= by;
}
Field tail_of(Field field) { return {field.values + 1, field.count - 1}; }

__device__ float variable[3] = {1, 2, 3};
__constant__ float constant[3] = {4, 5, 6};

struct Named {
  const char *name;
};
struct [[gnu::packed]] Packed {
  char tag;
  const char *text;
};
struct Bundle : Named {
  Field fields[5];
  Packed packed;
  std::optional<std::string_view> note;
  void *bytes;
};
UNSEEN void describe(Bundle bundle) {
  const std::string_view note = bundle.note.value_or("");
  printf("%s:", bundle.name);
  for (const Field &field : bundle.fields) printf(" %g", sum_of(field));
  printf(" %s %.*s %d\n", bundle.packed.text, static_cast<int>(note.size()), note.data(),
         *static_cast<int *>(bundle.bytes));
}
size_t length_of(Packed packed) { return strlen(packed.text); }

__global__ void memories(float *allocation) {
  __shared__ float shared[3];
  float local[3] = {7, 8, 9};
  auto *heap = static_cast<float *>(malloc(3 * sizeof(float)));
  for (int i = 0; i < 3; ++i) shared[i] = heap[i] = allocation[i] = static_cast<float>(10 + i);
  char text[] = "packed";
  int number = 42;
  Bundle bundle{{"bundle"},
                {{local, 3}, {shared, 3}, {heap + 1, 2}, {variable, 3}, {constant, 3}},
                {'p', text},
                std::string_view(text + 1, 3),
                &number};
  describe(bundle);
  for (float *values : {local, shared, heap, variable, allocation}) {
    scale({values, 3}, 2);
    const Field tail = tail_of({values, 3});
    printf("%g %g %d\n", values[2], sum_of(tail), tail.values == values + 1 ? 1 : 0);
  }
  printf("packed: %zu\n", length_of({'p', text}));
  free(heap);
}

struct Node {
  int value;
  Node *left;
  Node *right;
};
long total(const Node *node) {
  return node != nullptr ? node->value + total(node->left) + total(node->right) : 0;
}
void mirror(Node *node) {
  if (node == nullptr) return;
  std::swap(node->left, node->right);
  mirror(node->left);
  mirror(node->right);
}
void add_to_all(Node *node, int more) {
  for (; node != nullptr; node = node->right) {
    node->value += more;
    add_to_all(node->left, more);
  }
}
Node *leftmost(Node *node) { return node->left != nullptr ? leftmost(node->left) : node; }
UNSEEN bool is_diamond(const Node *top) { return top->left->right == top->right->left; }

__global__ void trees() {
  constexpr int kNodes = 255;
  auto **nodes = static_cast<Node **>(malloc(kNodes * sizeof(Node *)));
  for (int i = kNodes - 1; i >= 0; --i) {
    const bool is_leaf = 2 * i + 1 >= kNodes;
    nodes[i] =
        new Node{i, is_leaf ? nullptr : nodes[2 * i + 1], is_leaf ? nullptr : nodes[2 * i + 2]};
  }
  add_to_all(nodes[0], 1);
  printf("tree: %ld, from %d", total(nodes[0]), leftmost(nodes[0])->value);
  mirror(nodes[0]);
  printf(" to %d, %d\n", leftmost(nodes[0])->value, nodes[5]->left == nodes[12] ? 1 : 0);
  Node bottom{};
  Node left{0, nullptr, &bottom};
  Node right{0, &bottom, nullptr};
  Node top{0, &left, &right};
  printf("diamond: %d\n", is_diamond(&top) ? 1 : 0);
}

// Each call sees the links that the calls before it made.
struct Stack {
  Node *top;
};
void push(Stack *stack, Node *node) {
  node->right = stack->top;
  node->value = stack->top != nullptr ? stack->top->value + 1 : 1;
  stack->top = node;
}
__global__ void push_all(Stack *stack) { push(stack, new Node{}); }
__global__ void count(const char *title, const Stack *stack) {
  int links = 0;
  for (const Node *node = stack->top; node != nullptr; node = node->right) ++links;
  printf("%s: %d links, top %d\n", title, links, stack->top->value);
}

int sum_of(std::initializer_list<int> values) {
  int sum = 0;
  for (const int value : values) sum += value;
  return sum;
}
void sort_words(std::span<std::string_view> words) { std::ranges::sort(words); }
UNSEEN long distance(std::string_view from, std::string_view to) { return to.data() - from.data(); }
void show(const std::string_view &text) {
  printf("[%.*s]", static_cast<int>(text.size()), text.data());
}
UNSEEN void negate(cuda::std::span<int, 2> pair) { pair[0] = -pair[0], pair[1] = -pair[1]; }
using Extents = cuda::std::extents<int, cuda::std::dynamic_extent, 2>;
UNSEEN int corner(cuda::std::mdspan<const int, Extents> rows) {
  return rows(rows.extent(0) - 1, 1);
}
UNSEEN void clear(cuda::std::mdspan<int, Extents, cuda::std::layout_stride> rows) {
  for (int row = 0; row < rows.extent(0); ++row) rows(row, 0) = rows(row, 1) = 0;
}
struct Counted {
  HOSTRPC(in(count)) const int *values;
  HOSTRPC(string) const char *name;
  HOSTRPC(handle) const int *key;
  int count;
};
UNSEEN void show(const Counted *counted, const void *key_bits) {
  printf("%s: %d %d\n", counted->name, counted->values[counted->count - 1],
         memcmp(static_cast<const void *>(&counted->key), key_bits, sizeof(void *)));
}

// `large` is more than is copied whole.
__global__ void views(int *large) {
  printf("list: %d\n", sum_of({1, 2, static_cast<int>(blockDim.x)}));
  char text[] = "pear fig apple";
  std::string_view words[] = {{text, 4}, {text + 5, 3}, {"kiwi", 4}, {text + 9, 5}};
  sort_words(words);
  for (const std::string_view &word : words) show(word);
  printf(" %d %ld\n", words[0].data() == text + 9 ? 1 : 0, distance({text, 2}, {text + 9, 2}));
  for (int i = 0; i < 12; ++i) large[i] = i;
  negate(cuda::std::span<int, 2>(large + 1, 2));
  const int last = corner(cuda::std::mdspan<const int, Extents>(large, 5));
  clear({large + 4, {Extents(2), cuda::std::array<int, 2>{4, 2}}});
  for (int i = 0; i < 12; ++i) printf("%d ", large[i]);
  printf("corner %d\n", last);
  const Counted counted{large, text + 5, large, 4};
  const auto key_bits = reinterpret_cast<uintptr_t>(large);
  show(&counted, &key_bits);
}

struct Partly {
  int *used;
  Node *dangling;
  std::span<int> garbage;
  int *large;
  union {
    long number;
    int *pointer;
  };
};
int first_of(const Partly *partly) { return *partly->used; }
UNSEEN long unseen_first_of(Partly partly) { return *partly.used + (partly.number == 0 ? 0 : 1); }
UNSEEN void reset(Counted *counted) { *counted = {}; }

// The link sees where this function takes its pointer from.
union Word {
  long number;
  const int *pointer;
};
int through(Word word) { return *word.pointer; }

__global__ void unused_members(int *large, Node *freed) {
  int value = 5;
  Node *block = new Node{};
  delete block;
  for (Node *dangling : {freed, block, reinterpret_cast<Node *>(0xDEAD'BEEF'0000'1230)}) {
    const Partly partly{&value, dangling, {reinterpret_cast<int *>(dangling), 1000}, large, {1}};
    printf("unused: %d %ld\n", first_of(&partly), unseen_first_of(partly));
  }
  printf("union: %d\n", through({.pointer = &value}));
  Counted garbage{reinterpret_cast<int *>(freed), reinterpret_cast<char *>(&value), nullptr,
                  1 << 30};
  reset(&garbage);
  printf("reset: %d\n", garbage.values == nullptr ? 1 : 0);
}

struct Job {
  Field input;
  Job *next;
  const char *label;
  int (*combine)(int, int);
  int result;
};
int add(int left, int right) { return left + right; }
int multiply(int left, int right) { return left * right; }
void run_jobs(Job *job) {
  for (; job != nullptr; job = job->next) {
    if (job->combine == nullptr) continue;
    job->result =
        job->combine(static_cast<int>(sum_of(job->input)), static_cast<int>(strlen(job->label)));
    job->input = tail_of(job->input);
  }
}

// Only the second job leads to device memory.
__global__ void jobs(Job *managed, Job *pinned) {
  float local[] = {1, 2, 4};
  *managed = {{}, pinned, nullptr, nullptr, 0};
  *pinned = {{local, 3}, nullptr, "four", multiply, 0};
  run_jobs(managed);
  pinned->combine = add;
  const int product = pinned->result;
  run_jobs(managed);
  printf("jobs: %d %d, %d %d\n", product, pinned->result, pinned->input.values == local + 2 ? 1 : 0,
         managed->next == pinned ? 1 : 0);
}

// The host keeps an address that it does not follow then, and hands it back inside a result.
Field remembered;
UNSEEN void remember(Field field) { remembered = field; }
const Field *recall() { return &remembered; }

__global__ void keeping() {
  remember({variable, 3});
  printf("recalled: %d\n", recall()->values == variable ? 1 : 0);
}

__global__ void system_calls() {
  __shared__ char second[4];
  int ends[2];
  char first[4] = {};
  char digits[] = "12345";
  if (threadIdx.x == 0) {
    const iovec sent[] = {{digits, 5}, {const_cast<char *>("6"), 1}};
    const iovec received[] = {{first, 3}, {second, 3}};
    second[3] = 0;
    if (pipe(ends) != 0 || writev(ends[1], sent, 2) != 6 || readv(ends[0], received, 2) != 6)
      perror("pipe");
    printf("pipe: %s %s\n", first, second);
  }
  __syncthreads();
  float local[2] = {1, 2};
  const Field field{local, 2};
  hostrpc::block_call<scale>(field, 3.0F);
  if (threadIdx.x == 0) printf("block: %g\n", local[1]);
}

template <typename T>
T *allocate(size_t count = 1) {
  T *memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, sizeof(T));
  return memory;
}

int main() {
  int *large = allocate<int>(17 << 20);
  memories<<<1, 1>>>(allocate<float>(3));
  trees<<<1, 1>>>();
  views<<<1, 1>>>(large);

  Stack *stacks[2] = {allocate<Stack>()};
  Job *managed = nullptr;
  Job *pinned = nullptr;
  cudaMallocManaged(&stacks[1], sizeof(Stack));
  cudaMallocManaged(&managed, sizeof(Job));
  cudaMallocHost(&pinned, sizeof(Job));
  cudaMemset(stacks[1], 0, sizeof(Stack));
  for (Stack *stack : stacks) {
    push_all<<<2, 20>>>(stack);
    count<<<1, 1>>>("stack", stack);
  }
  jobs<<<1, 1>>>(managed, pinned);
  keeping<<<1, 1>>>();
  system_calls<<<1, 64>>>();

  Node *freed = allocate<Node>(1 << 18);
  cudaFree(freed);
  unused_members<<<1, 1>>>(large, freed);
  return cudaDeviceSynchronize();
}
