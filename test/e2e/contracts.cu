// With a contract, a call works on a piece of an object that is far too large to copy.
#include <hostrpc/contract.h>

#include <cstdio>
#include <cstring>
#include <string>

struct Point {
  int x, y;
  const char *label;
};

long sum(HOSTRPC(in(count)) const int *values, int count);
long sum(const int *items, int size) {
  long total = 0;
  for (int i = 0; i < size; ++i) total += items[i];
  return total;
}

const int *largest(HOSTRPC(in(end - begin)) const int *begin, HOSTRPC(in(0)) const int *end) {
  const int *best = begin;
  for (; begin != end; ++begin) best = *begin > *best ? begin : best;
  return best;
}

void count_up(HOSTRPC(out(rows *columns)) int *to, unsigned char rows, short columns) {
  for (int i = 0; i < rows * columns; ++i) to[i] = i;
}

int receive(HOSTRPC(out(room, result)) int *to, int room, int available) {
  for (int i = 0; i < room; ++i) to[i] = 50 + i;  // What lies past the result is scratch.
  return available;
}

void shrink(HOSTRPC(out(*size, *size)) int *to, HOSTRPC(inout) size_t *size) {
  to[0] = static_cast<int>(*size);
  *size = 1;
}

void shift(HOSTRPC(out(count)) int *to, HOSTRPC(in(count)) const int *from, int count) {
  for (int i = 0; i < count; ++i) to[i] = from[i];
}

template <typename T>
__host__ void increment(HOSTRPC(inout) T &value) {
  ++value;
}

void find_end(HOSTRPC(string) const char *text, HOSTRPC(out) const char **end) {
  *end = text + strlen(text);
}
void greet(HOSTRPC(out_string) char *to, int length) {
  strcpy(to, std::string(length, 'h').c_str());
}
bool is_same(HOSTRPC(handle) const void *address, size_t expected) {
  return reinterpret_cast<size_t>(address) == expected;
}

const Point kCorners[] = {{1, 2, "first"}, {3, 4, "second"}};
HOSTRPC(host(count)) const Point *corners(int count) { return count <= 2 ? kCorners : nullptr; }
HOSTRPC(host with_strings) const Point &corner(int index) { return kCorners[index]; }
HOSTRPC(host_string) const char *label(int index) { return kCorners[index].label; }
bool is_original(const char *text) { return text == kCorners[1].label + 1; }

void find_middle(const char *text, const char **middle) { *middle = text + 1; }

__global__ void into_managed(const char **places) {
  const char text[] = {'a', static_cast<char>('b' + threadIdx.x), 0};
  find_end(text, &places[0]);
  find_middle(text, &places[1]);
  printf("%d %d\n", places[0] == text + 2, places[1] == text + 1);
}

struct Header {
  int size;
};
struct __attribute__((packed)) Found {
  char tag;
  const char *place;
};
struct Job {
  int *data;
  int count;
};

const char *payload(HOSTRPC(in) const Header *header) {
  return reinterpret_cast<const char *>(header) + header->size;
}
Found find_second(const char *text) { return {'f', text + 1}; }
void store(HOSTRPC(out(8)) void *to, HOSTRPC(string) const char *text) {
  memcpy(to, static_cast<const void *>(&text), sizeof text);
}
void set(int &count) { count = 5; }
int top(const int *end) { return end[-1]; }
HOSTRPC(host) int *counter() {
  static int count = 1;
  return &count;
}
void advance(int *count) { ++*count; }

__device__ int first[4] = {1, 2, 3, 4};
__device__ int second[4] = {5, 6, 7, 8};
__device__ __noinline__ int pop(const int *end) { return top(end); }

// Pointers that stand outside the bytes that were copied, or in odd places.
__global__ void at_the_edges(int *huge) {
  const Header headers[8] = {{16}};
  const char text[] = {'a', static_cast<char>('b' + threadIdx.x), 0};
  const char *stored = "literal";
  store(static_cast<void *>(&stored), text);
  Job job{huge, 0};
  set(job.count);
  printf("%d %d %d %d, ", payload(headers) == reinterpret_cast<const char *>(headers + 4),
         find_second(text).place == text + 1, stored == text, job.count);
  const int low[4] = {0, 0, 0, job.count};
  const int high[4] = {0, 0, 0, job.count + 1};
  int *count = counter();
  advance(count);
  advance(count);
  printf("%d %d %d %d, %d\n", pop(low + 4), pop(high + 4), pop(first + 4), pop(second + 4), *count);
}

__global__ void kernel(int *huge) {
  int *piece = huge + 1001;
  count_up(piece, 200, 100);
  printf("%ld %d %d, largest at %d\n", sum(piece + 1, 19'999), piece[-1], piece[20'000],
         static_cast<int>(largest(piece, piece + 77) - piece));
  printf("%d %d, ", receive(piece, 9, 2), receive(piece + 2, 9, -1));
  size_t size = 8;
  shrink(piece + 4, &size);
  increment(piece[6]);
  printf("%d %d %d %d %d %d %d, %zu\n", piece[0], piece[1], piece[2], piece[3], piece[4], piece[5],
         piece[6], size);
  shift(piece + 1, piece, 1000);
  printf("aliased %d %d\n", piece[1000], piece[1001]);

  char *text = reinterpret_cast<char *>(huge + 100'000) + 1;
  for (const int length : {0, 16'383, 16'384, 16'385, 70'000}) {
    const char *end = nullptr;
    greet(text, length);
    find_end(text, &end);
    printf("%d%c ", static_cast<int>(end - text), end[1]);
  }
  printf("%d\n", is_same(huge, reinterpret_cast<size_t>(huge)));
  printf("%d %c %c %d %d\n", corners(2)[1].y, corner(0).label[0], label(1)[1],
         corners(3) == nullptr, is_original(label(1) + 1));
}

int main() {
  int *huge = nullptr;
  cudaMalloc(&huge, 65 << 20);
  cudaMemset(huge, '.', 1 << 20);
  kernel<<<1, 1>>>(huge);
  const char **places = nullptr;
  cudaMallocManaged(&places, 2 * sizeof *places);
  into_managed<<<1, 1>>>(places);
  at_the_edges<<<1, 1>>>(huge);
  return cudaDeviceSynchronize();
}
