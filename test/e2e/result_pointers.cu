// A kernel follows the pointers inside what the host gives it, and hands them back.
// flags: -std=c++20
#include <arpa/inet.h>
#include <dirent.h>
#include <glob.h>
#include <grp.h>
#include <hostrpc/contract.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <wordexp.h>

#include <span>
#include <string_view>

namespace {

struct Node {
  int value;
  const char *name;
  Node *next;
};

struct Catalogue {
  HOSTRPC(in(count)) const Node *nodes;
  int count;
  HOSTRPC(list) const char *const *tags;
  void *cookie;
};

struct Status {
  const char *name;
  int code;
};

struct Name {
  const char *text;
};

struct Between {
  const char *begin;
  const char *end;
};

struct Report {
  std::string_view title;
  Status *status;
};

constexpr int kRingNodes = 1000;
Node ring_nodes[kRingNodes];
float samples[] = {1, 2, 3, 4};
char motto[] = "first words";

HOSTRPC(host) const Node *ring() {
  for (int i = 0; i < kRingNodes; ++i)
    ring_nodes[i] = {i, i % 2 != 0 ? "odd" : "even", &ring_nodes[(i + 1) % kRingNodes]};
  return ring_nodes;
}

HOSTRPC(host) const Catalogue *catalogue() {
  static const char *const tags[] = {"red", "green", nullptr};
  static const Catalogue all{ring_nodes + 10, 3, tags, samples};
  return &all;
}

HOSTRPC(host reused) const Node *pair_of(int value) {
  static char name[16];
  static Node second;
  static Node first;
  snprintf(name, sizeof name, "%d", value);
  second = {value + 1, name, nullptr};
  first = {value, name, &second};
  return &first;
}

std::string_view name_of(int index) { return std::string_view(motto).substr(index, 5); }
std::span<const float> table() { return samples; }
Status status_of(int code) { return {code != 0 ? "failed" : "done", code}; }
Name own_name() { return {motto}; }
Between between() { return {motto, motto + 5}; }
const Status *last_status() {
  static const Status last{"last", 9};
  return &last;
}
void describe(Report &report) {
  report.title = "summary";
  report.status->name = "nested";
}
void list_statuses(Status *statuses, int count) {
  for (int i = 0; i < count; ++i) statuses[i] = status_of(i);
}
void find_node(int index, HOSTRPC(host) const Node **found) { *found = &ring_nodes[index]; }
void change() {
  samples[3] = 40;
  motto[0] = 'F';
}

long index_of(const Node *node) { return node - ring_nodes; }
long place_of(std::string_view view) { return view.data() - motto; }
bool is_samples(HOSTRPC(handle) const void *pointer) { return pointer == samples; }
int port_of(const addrinfo *info) {
  return ntohs(reinterpret_cast<const sockaddr_in *>(info->ai_addr)->sin_port);
}
int is_shown(const dirent *entry) { return entry->d_name[0] != '.' ? 1 : 0; }
int backwards(const void *left, const void *right) {
  return strcmp(*static_cast<char *const *>(right), *static_cast<char *const *>(left));
}

// What the host finds when it walks the same list.
unsigned own_interfaces_sum();

__host__ __device__ unsigned sum_of(const ifaddrs *list) {
  unsigned sum = 0;
  for (; list != nullptr; list = list->ifa_next) {
    sum = sum * 31 + list->ifa_name[0];
    if (list->ifa_addr == nullptr) continue;
    sum += list->ifa_addr->sa_family;
    if (list->ifa_broadaddr != nullptr) sum += list->ifa_broadaddr->sa_family;
    if (list->ifa_addr->sa_family == AF_INET6)
      sum += reinterpret_cast<const sockaddr_in6 *>(list->ifa_addr)->sin6_addr.s6_addr[15];
  }
  return sum;
}

unsigned own_interfaces_sum() {
  ifaddrs *list = nullptr;
  if (getifaddrs(&list) != 0) return 0;
  const unsigned sum = sum_of(list);
  freeifaddrs(list);
  return sum;
}

void make_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  if (file == nullptr) abort();
  fputs(text, file);
  fclose(file);
}

__global__ void host_results() {
  const Node *head = ring();
  long sum = 0;
  const Node *node = head;
  for (int i = 0; i < kRingNodes; ++i, node = node->next) sum += node->value;
  printf("ring: %ld %d %c %ld\n", sum, node == head, head->next->name[0],
         index_of(head->next->next));

  const Catalogue *all = catalogue();
  printf("catalogue: %d %d %c %d %d\n", all->nodes[all->count - 1].value, all->nodes[2].next->value,
         all->tags[1][0], all->tags[2] == nullptr, is_samples(all->cookie));

  const Node *pairs[] = {pair_of(10), pair_of(20)};
  for (const Node *pair : pairs) printf("reused: %d %c\n", pair->next->value, pair->next->name[0]);
}

__global__ void values() {
  const std::string_view word = name_of(6);
  const std::span<const float> floats = table();
  float sum = 0;
  for (const float sample : floats) sum += sample;
  printf("views: %c%c %ld %g %d\n", word[0], word.back(), place_of(word), sum,
         is_samples(floats.data()));

  const Name name = own_name();
  const char before = name.text[0];
  change();
  printf("changes: %c %c %g\n", before, name.text[0], floats[3]);

  const Between range = between();
  int letters = 0;
  for (const char *at = range.begin; at != range.end; ++at) letters += *at >= 'a' ? 1 : 0;
  printf("structs: %c %td %d %c\n", status_of(1).name[0], range.end - range.begin, letters,
         last_status()->name[1]);

  Status inner{};
  Report report{{}, &inner};
  describe(report);
  Status statuses[3];
  list_statuses(statuses, 3);
  const Node *found = nullptr;
  find_node(998, &found);
  printf("arguments: %c %c %c%c %d\n", report.title[2], report.status->name[0], statuses[0].name[0],
         statuses[2].name[0], found->next->next->value);
}

__global__ void store(std::string_view *views) {
  views[threadIdx.x] = name_of(static_cast<int>(threadIdx.x));
}
__global__ void read_stored(const std::string_view *views) {
  printf("stored: %c%c %ld\n", views[0][0], views[3][1], place_of(views[2]));
}

__device__ void paths(glob_t &matches) {
  glob("files/*.txt", 0, nullptr, &matches);
  glob("files/*.dat", GLOB_APPEND, nullptr, &matches);
  qsort(static_cast<void *>(matches.gl_pathv), matches.gl_pathc, sizeof(char *), backwards);
  for (char **path = matches.gl_pathv; *path != nullptr; ++path) printf("%c ", (*path)[6]);
  globfree(&matches);
  printf("%d\n", glob("files/*.none", 0, nullptr, &matches) == GLOB_NOMATCH);

  wordexp_t words;
  words.we_offs = 2;
  wordexp("one 'two three' files/c*", &words, WRDE_DOOFFS | WRDE_NOCMD);
  printf("%zu %c %s\n", words.we_wordc, words.we_wordv[3][4], words.we_wordv[4]);
  wordfree(&words);

  dirent **entries = nullptr;
  const int count = scandir("files", &entries, is_shown, alphasort);
  for (int i = 0; i < count; ++i) {
    printf("%c ", entries[i]->d_name[0]);
    free(entries[i]);
  }
  free(static_cast<void *>(entries));
  printf("%d\n", count);
}

__global__ void in_local_memory() {
  glob_t matches;
  paths(matches);
}
__global__ void in_managed_memory(glob_t *matches) { paths(*matches); }

__global__ void addresses(int *wrong) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  char name[32];
  snprintf(name, sizeof name, "127.0.0.%u", threadIdx.x + 1);
  addrinfo *list = nullptr;
  if (getaddrinfo(name, "80", &hints, &list) != 0) return void(atomicAdd(wrong, 1));
  int count = 0;
  for (const addrinfo *info = list; info != nullptr; info = info->ai_next, ++count) {
    auto *address = reinterpret_cast<sockaddr_in *>(info->ai_addr);
    address->sin_port = (threadIdx.x + 1) << 8;
    if (address->sin_addr.s_addr >> 24 != threadIdx.x + 1 ||
        port_of(info) != static_cast<int>(threadIdx.x) + 1)
      atomicAdd(wrong, 1);
  }
  if (count < 2) atomicAdd(wrong, 1);
  freeaddrinfo(list);
}

__global__ void databases() {
  ifaddrs *list = nullptr;
  const bool has_list = getifaddrs(&list) == 0;
  printf("interfaces: %d\n", (has_list ? sum_of(list) : 0) == own_interfaces_sum());
  if (has_list) freeifaddrs(list);

  alignas(char *) char buffer[256];
  FILE *file = fopen("users", "r");
  passwd user;
  passwd *found_user = nullptr;
  fgetpwent_r(file, &user, buffer, sizeof buffer, &found_user);
  printf("user: %d %c %s\n", found_user == &user, user.pw_name[0], user.pw_shell);
  fclose(file);

  file = fopen("groups", "r");
  group team;
  group *found_team = nullptr;
  fgetgrent_r(file, &team, buffer, sizeof buffer, &found_team);
  printf("group: %c %d\n", found_team->gr_mem[1][0], team.gr_mem[2] == nullptr);
  fclose(file);

  hostent host;
  hostent *found_host = nullptr;
  int error = 0;
  gethostbyname_r("127.0.0.9", &host, buffer, sizeof buffer, &found_host, &error);
  printf("host: %d\n", found_host->h_addr_list[0][3]);
}

}  // namespace

int main() {
  mkdir("files", S_IRWXU);
  for (const char *path : {"files/a.txt", "files/b.txt", "files/c.dat"}) make_file(path, "");
  make_file("users", "ann:x:5:6:Ann:/home/ann:/bin/sh\n");
  make_file("groups", "red:x:10:ann,bob\n");
  std::string_view *views = nullptr;
  int *wrong = nullptr;
  cudaMalloc(&views, 4 * sizeof(std::string_view));
  cudaMallocManaged(&wrong, sizeof *wrong);
  *wrong = 0;
  glob_t *matches = nullptr;
  cudaMallocManaged(&matches, sizeof *matches);

  host_results<<<1, 1>>>();
  values<<<1, 1>>>();
  store<<<1, 4>>>(views);
  read_stored<<<1, 1>>>(views);
  in_local_memory<<<1, 1>>>();
  in_managed_memory<<<1, 1>>>(matches);
  addresses<<<1, 40>>>(wrong);
  databases<<<1, 1>>>();
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  printf("%d wrong addresses\n", *wrong);
}
