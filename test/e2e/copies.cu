// A function cannot tell its copy from the original: not by its address, its alignment or its ends.
#include <hostrpc/collective.h>
#include <hostrpc/contract.h>
#include <hostrpc/hostrpc.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cwchar>
#include <map>
#include <string>

#include "parts/require.h"

#define SHOW(condition) printf("%s: %d\n", #condition, static_cast<int>(condition))
// Another definition could replace a weak one, so the link does not read its code.
#define UNSEEN [[gnu::weak]]

// ---- Addresses ----

std::map<const int *, int> uses;
int count_use(const int *key) { return ++uses[key]; }
int uses_of(const int *key) { return uses.count(key) != 0 ? uses.at(key) : 0; }
UNSEEN int count_unseen_use(const int *key) { return ++uses[key]; }

int *kept = nullptr;
UNSEEN void keep(int *pointer) { kept = pointer; }
UNSEEN bool is_kept(const int *pointer) { return pointer == kept; }
UNSEEN int add_through_kept(int * /*same_object*/) { return ++*kept; }
int *recall() { return kept; }
void recall_into(int **place) { *place = kept; }
uintptr_t address_of(const int *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

__device__ int first[4];
__device__ int second[4];

UNSEEN void count_both(const int *one, const int *other) { uses[one] += uses[other] += 1; }
__device__ const int *volatile hidden_pointer;

// Neighbours keep their own addresses, however the kernel comes by them.
__global__ void use_neighbours(int **pinned) {
  const int one = 0;
  int other = 0;
  count_both(&one, &other);
  SHOW(count_use(&one) == 2 && count_use(&other) == 2);
  hidden_pointer = &one;
  SHOW(count_use(hidden_pointer) == 3);
  hidden_pointer = &other;
  SHOW(count_use(hidden_pointer) == 3);
  keep(&other);
  recall_into(pinned);
  SHOW(*pinned == &other);
}

__global__ void use_addresses(int *allocated) {
  int local[2] = {5, 6};
  count_use(first);
  count_use(&second[1]);
  count_use(local);
  count_use(allocated);
  SHOW(count_use(first) == 2 && count_use(local) == 2 && count_use(allocated) == 2);
  SHOW(uses_of(&second[1]) == 1 && uses_of(second) == 0);
  SHOW(count_unseen_use(first) == 3);
  SHOW(hostrpc::call<count_use>(first) == hostrpc::call<count_use>(first) - 1);

  keep(&local[1]);
  SHOW(is_kept(&local[1]) && !is_kept(local) && !is_kept(first));
  SHOW(add_through_kept(local) == 7 && local[1] == 7);
  int *again = nullptr;
  recall_into(&again);
  SHOW(recall() == &local[1] && again == &local[1]);
  SHOW(address_of(&second[2]) == reinterpret_cast<uintptr_t>(&second[2]));
}

// Each thread's variable is another key, though a GPU gives them all one address.
__global__ void use_own_keys(int *counter) {
  const int mine = 0;
  count_unseen_use(&mine);
  __syncthreads();
  if (count_unseen_use(&mine) == 2) atomicAdd(counter, 1);
}

// ---- Alignment ----

int misalignment(const char *bytes) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(bytes) % 4096) + bytes[0];
}
int counted_misalignment(HOSTRPC(in(100)) const char *bytes) { return misalignment(bytes); }
UNSEEN int unseen_misalignment(HOSTRPC(out(100, 0)) char *bytes) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(bytes) % 4096);
}

alignas(4096) __device__ char page[8192];

__global__ void keep_alignment() {
  SHOW(misalignment(page) == 0 && misalignment(page + 1000) == 1000);
  SHOW(counted_misalignment(page + 4096) == 0 && counted_misalignment(page + 1000) == 1000);
  SHOW(unseen_misalignment(page) == 0);
  SHOW(hostrpc::call<misalignment>(hostrpc::span(page, 100)) == 0);
  SHOW(hostrpc::call<misalignment>(hostrpc::borrowed(page, 100)) == 0);
}

// ---- Ends ----

int sum_before(const int *end, int count) {
  int sum = 0;
  while (count-- != 0) sum += *--end;
  return sum;
}
long distance(const int *begin, const int *end) { return *begin * (end - begin); }
const int *last_end = nullptr;
long kept_distance(const int *begin, const int *end) { return *begin * ((last_end = end) - begin); }
int first_of(HOSTRPC(in(count / step)) const int *values, int count, int step) {
  return values[0] + 0 * (count + step);
}
const int *far_from(HOSTRPC(in) const int *values, int index) { return values + index; }
void store_far(HOSTRPC(in) const int *values, int index, HOSTRPC(out) const int **place) {
  *place = values + index;
}

constexpr int kLong = 4096;
__device__ int left[kLong];
__device__ int right[kLong];

__global__ void find_ends(const int **ends) {
  for (int i = 0; i < kLong; ++i) left[i] = right[i] = 1;
  ends[0] = left + kLong;
  ends[1] = right + kLong;
}

__global__ void use_ends(const int **ends, int zero) {
  SHOW(sum_before(ends[0], kLong) == kLong && sum_before(ends[1], kLong) == kLong);
  SHOW(distance(left, ends[0]) == kLong && kept_distance(right, ends[1]) == kLong);
  SHOW(first_of(left, 4, zero) == 1 && first_of(ends[1] - 1, 4, zero) == 1);
  const int *far = nullptr;
  store_far(left, 4000, &far);
  SHOW(far_from(left, 4000) == left + 4000 && far == left + 4000);
  SHOW(hostrpc::call<far_from>(hostrpc::span(right, 1), 4000) == right + 4000);
}

// ---- Outputs with gaps ----

struct Record {
  int id;
  int untouched;
  double values[40];
  char flag;  // Padding follows.
};

void fill(Record *records, int count) {
  for (int i = 0; i < count; ++i) {
    records[i].id = i;
    for (double &value : records[i].values) value = 1;
    records[i].flag = 'y';
  }
}
void fill_all(HOSTRPC(out(count)) Record *records, int count) { fill(records, count); }
int fill_some(HOSTRPC(out(room, result)) Record *records, int room) {
  fill(records, room);
  return room;
}
void fill_evens(HOSTRPC(out(count)) int *values, int count) {
  for (int i = 0; i < count; i += 2) values[i] = 0;
}
void name(HOSTRPC(out_string(size)) char *text, int size) {
  text[size - 1] = 0;
  std::memcpy(text, "ab", 3);
}

__global__ void leave_gaps() {
  Record records[2] = {{9, 11, {}, 'n'}, {9, 22, {}, 'n'}};
  const auto has_gaps = [&] {
    const bool is_right = records[0].untouched == 11 && records[1].untouched == 22 &&
                          records[1].id == 1 && records[1].flag == 'y';
    records[1].id = 9;
    return is_right;
  };
  SHOW((fill_all(records, 2), has_gaps()));
  SHOW((fill_some(records, 2), has_gaps()));
  SHOW((hostrpc::call<fill>(hostrpc::out(records), 2), has_gaps()));
  SHOW((fill_evens(left, kLong), left[kLong - 2] == 0 && left[kLong - 1] == 1));
  char text[8] = "zzzzzzz";
  SHOW((name(text, sizeof text), text[2] == 0 && text[3] == 'z'));

  // The "C" locale cannot encode this, so snprintf fails after the first letters.
  const wchar_t wide[] = {0x20AC, 0};
  SHOW(snprintf(text, sizeof text, "cd%ls", wide) == -1 && strcmp(text, "cd") == 0);
}

// ---- Pointers among untyped bytes ----

void point_to_self(HOSTRPC(out(16, 16)) void *bytes) {
  void *const words[] = {bytes, nullptr};
  std::memcpy(bytes, static_cast<const void *>(words), sizeof words);
}

__device__ void *self[2];

__global__ void store_untyped() {
  hostrpc::warp_call<point_to_self>(static_cast<void *>(self));
  SHOW(self[0] == static_cast<void *>(self));
}

// ---- Results in a static buffer ----

const char *from_array(int number) {
  thread_local char text[16];
  snprintf(text, sizeof text, "%d", number);
  return text;
}
const char *from_string(int number) {
  static std::string text;
  text = std::to_string(number);
  return text.c_str();
}
// These bytes are no string, so the kernel must get the host's own pointer.
const char *packed(int number) {
  static char bytes[2];
  bytes[1] = static_cast<char>(number);
  return bytes;
}
int second_byte(const char *bytes) { return bytes[1]; }
char *from_library(int number) { return l64a(number); }

__global__ void use_static_buffers(int *wrong) {
  const int number = static_cast<int>(threadIdx.x);
  if (strtol(from_array(number), nullptr, 10) != number ||
      strtol(from_string(number), nullptr, 10) != number || a64l(from_library(number)) != number)
    atomicAdd(wrong, 1);
  if (number == 7 && second_byte(packed(number)) != number) atomicAdd(wrong, 1);
}

// A copy of the result would miss the later text, or be another pointer.
char line[16];
const char *start_line() { return strcpy(line, ""), line; }
void add_to_line(const char *text) { strcat(line, text); }
const char *extended(const char *more) {
  static char text[16];
  strcat(text, more);
  return text;
}
const char *named(int number) {
  static char text[16];
  snprintf(text, sizeof text, "%d", number);
  return text;
}

__global__ void share_static_buffers() {
  const char *started = start_line();
  add_to_line("12");
  SHOW(strtol(started, nullptr, 10) == 12);
  const char *text = extended("3");
  extended("4");
  SHOW(strtol(text, nullptr, 10) == 34);
  const char *one = named(5);
  const char *other = named(6);
  SHOW(one == other && strtol(one, nullptr, 10) == strtol(other, nullptr, 10));
}

// ---- Markers ----

using Destructor = void (*)(void *);
long marker_of(Destructor destructor) { return reinterpret_cast<long>(destructor); }

__global__ void pass_markers(long eight) {
  SHOW(marker_of(reinterpret_cast<Destructor>(-1)) == -1);
  SHOW(marker_of(reinterpret_cast<Destructor>(eight)) == 8);
}

int main() {
  hostrpc::init();
  int *counter = nullptr;
  REQUIRE_CUDA(cudaMalloc(&counter, sizeof *counter));
  REQUIRE_CUDA(cudaMemset(counter, 0, sizeof *counter));
  int **pinned = nullptr;
  REQUIRE_CUDA(cudaMallocHost(&pinned, sizeof *pinned));
  const int **ends = nullptr;
  REQUIRE_CUDA(cudaMalloc(&ends, 2 * sizeof *ends));

  use_addresses<<<1, 1>>>(counter);
  use_neighbours<<<1, 1>>>(pinned);
  use_own_keys<<<2, 40>>>(counter);
  int count = 0;
  REQUIRE_CUDA(cudaMemcpy(&count, counter, sizeof count, cudaMemcpyDeviceToHost));
  printf("%d threads had a key of their own\n", count);
  keep_alignment<<<1, 1>>>();
  find_ends<<<1, 1>>>(ends);
  use_ends<<<1, 1>>>(ends, 0);
  leave_gaps<<<1, 1>>>();
  store_untyped<<<1, 1>>>();
  REQUIRE_CUDA(cudaMemset(counter, 0, sizeof *counter));
  use_static_buffers<<<1, 40>>>(counter);
  REQUIRE_CUDA(cudaMemcpy(&count, counter, sizeof count, cudaMemcpyDeviceToHost));
  printf("%d threads got another's result\n", count);
  share_static_buffers<<<1, 1>>>();
  pass_markers<<<1, 1>>>(8);
  return cudaDeviceSynchronize();
}
