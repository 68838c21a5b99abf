// hostrpc::call with the standard library's views and libcu++'s, as parameters and as results.
// levels: 2
// nvcc: --expt-relaxed-constexpr
// flags: -std=c++20
#include <hostrpc/hostrpc.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <numeric>
#include <span>
#include <string>
#include <string_view>

#include "parts/require.h"

namespace cs = cuda::std;
using hostrpc::call;

int total(std::span<const int> values) { return std::accumulate(values.begin(), values.end(), 0); }
int total_of_list(std::initializer_list<int> values) { return total(values); }
size_t longest(const std::initializer_list<size_t> &sizes) { return std::max(sizes); }
void count_up(const cs::span<int> &values) { std::iota(values.begin(), values.end(), 1); }
void swap_pair(std::span<int, 2> pair) { std::swap(pair[0], pair[1]); }
std::span<int> inside(std::span<int> values) { return values.subspan(1, values.size() - 2); }
std::span<int, 1> last(std::span<int> values) { return values.last<1>(); }
void show(std::string_view text) { printf("[%s]\n", std::string(text).c_str()); }
std::string_view after_space(const std::string_view &text) {
  return text.substr(text.find(' ') + 1);
}

template <typename Character>
unsigned ends(std::basic_string_view<Character> text) {
  return text.size() * 1'000'000 + text.back();
}

std::string_view label(int number) {
  static std::string reused;
  reused = number == 0 ? "" : "label " + std::to_string(number);
  return reused;
}

__global__ void spans(int *global) {
  int local[5] = {};
  __shared__ int shared[2];
  call<count_up>(cs::span(local + 1, 3));
  call<count_up>(shared);
  call<swap_pair>(shared);
  call<swap_pair>(cs::span<int, 2>(local, 2));
  call<count_up>({global + 100, 1024});
  hostrpc::printf("%d %d %d %d %d, %d %d, %d %d %d\n", local[0], local[1], local[2], local[3],
                  local[4], shared[0], shared[1], global[99], global[1123], global[1124]);
  const std::initializer_list<int> list = {local[3], 40};
  hostrpc::printf("%d %d %d, %d %d %d %zu\n", call<total>(std::span(global + 100, 1024)),
                  call<total>({}), call<total>(list), call<total_of_list>({1, local[3], 5}),
                  call<total_of_list>(list), call<total_of_list>({}), call<longest>({2, 9}));

  const std::span<int> middle = call<inside>(local);
  hostrpc::printf("%d %zu %d\n", middle.data() == local + 1, middle.size(),
                  call<last>(shared).data() == shared + 1);
}

__global__ void strings(std::string_view on_host) {
  char line[16] = "two words";
  const char *pointer = line + 4;
  call<show>("literal");
  call<show>(line);
  call<show>(pointer);
  call<show>(std::string_view(line + 1, 4));
  call<show>({line, 0});
  call<show>(hostrpc::in_place(on_host));
  hostrpc::printf("%u %u %u %u\n", call<ends<wchar_t>>(L"a\u20ac"), call<ends<char8_t>>(u8"abc"),
                  call<ends<char16_t>>(std::u16string_view(u"x\u03a9y", 2)),
                  call<ends<char32_t>>(U"\U0001F600"));

  const std::string_view second = call<after_space>(line);
  const std::string_view one = call<label>(1);
  const std::string_view other = call<label>(22);
  hostrpc::printf("%d %zu, %c %c %zu, %.*s\n", second.data() == pointer, second.size(), one.back(),
                  other.back(), call<label>(0).size(), static_cast<int>(one.size()), one);
  hostrpc::fwrite(second, stdout);
  hostrpc::putchar('\n');
}

using Extents = cs::dextents<int, 2>;
template <typename T, typename Layout = cs::layout_right>
using Matrix = cs::mdspan<T, Extents, Layout>;
using Strided = Matrix<int, cs::layout_stride>;

// A symmetric matrix, of which one triangle is stored.
struct Packed {
  template <typename Sizes>
  struct mapping {
    using extents_type = Sizes;
    using index_type = int;
    using size_type = unsigned;
    using rank_type = size_t;
    using layout_type = Packed;

    __host__ __device__ const Sizes &extents() const { return sizes; }
    __host__ __device__ int operator()(int row, int column) const {
      return row < column ? (*this)(column, row) : row * (row + 1) / 2 + column;
    }
    __host__ __device__ int required_span_size() const { return (*this)(sizes.extent(0), 0); }
    __host__ __device__ static constexpr bool is_always_unique() { return false; }
    __host__ __device__ static constexpr bool is_always_exhaustive() { return true; }
    __host__ __device__ static constexpr bool is_always_strided() { return false; }
    bool operator==(const mapping &) const = default;

    Sizes sizes;
  };
};

template <typename Layout>
void print(const Matrix<const int, Layout> &matrix) {
  for (int row = 0; row < matrix.extent(0); ++row) {
    for (int column = 0; column < matrix.extent(1); ++column) printf(" %d", matrix(row, column));
    printf(row + 1 < matrix.extent(0) ? " |" : "\n");
  }
}

void negate_corner(Strided matrix) { matrix(matrix.extent(0) - 1, matrix.extent(1) - 1) *= -1; }
int trace(cs::mdspan<const int, cs::extents<int, 2, 2>> fixed) { return fixed(0, 0) + fixed(1, 1); }

Strided without_first_column(Matrix<int> matrix) {
  const Extents sizes(matrix.extent(0), matrix.extent(1) - 1);
  return {&matrix(0, 1), {sizes, cs::array{matrix.stride(0), 1}}};
}

__global__ void matrices() {
  int cells[6] = {1, 2, 3, 4, 5, 6};
  const Matrix<int> rows(cells, 2, 3);
  call<print<cs::layout_right>>(rows);
  call<print<cs::layout_left>>(Matrix<int, cs::layout_left>(cells, 2, 3));
  call<print<Packed>>(Matrix<int, Packed>(cells, Packed::mapping<Extents>{Extents(3, 3)}));
  const Strided part = call<without_first_column>(rows);
  call<negate_corner>(part);
  call<print<cs::layout_stride>>(part);
  hostrpc::printf("%d %d %d\n", part.data_handle() == cells + 1, cells[5],
                  call<trace>(cs::mdspan<int, cs::extents<int, 2, 2>>(cells)));
}

void join(std::initializer_list<std::string_view> words, std::initializer_list<const char *> more) {
  for (const std::string_view word : words) printf("%s,", std::string(word).c_str());
  for (const char *text : more) printf("%s;", text != nullptr ? text : "null");
  printf("\n");
}

std::string_view take_word(std::string_view &rest) {
  const std::string_view word = rest.substr(0, rest.find(' '));
  rest.remove_prefix(word.size() + 1);
  return word;
}

void split(std::string_view text, std::span<std::string_view> halves) {
  halves[0] = take_word(text);
  halves[1] = text;
}

void add_rows(std::span<const cs::span<const std::span<int, 2>>> tables, int amount) {
  for (const auto &table : tables) {
    for (const std::span<int, 2> row : table) row[1] += row[0] + amount;
  }
}

int ends_of(std::span<const int> part, std::span<const std::span<int>> rows) {
  return part[0] + rows[0].back();
}

int first_byte(iovec piece) { return *static_cast<char *>(piece.iov_base); }

__global__ void nested(const char *on_host) {
  char line[] = "one two three";
  call<join>({"literal", {line + 4, 3}, {}}, {line + 8, "text", nullptr, on_host});
  std::string_view rest(line, 13);
  const std::string_view word = call<take_word>(rest);
  std::string_view halves[2];
  call<split>(rest, halves);
  hostrpc::printf("%d %d %zu, %d %d %zu, %c\n", word.data() == line, rest.data() == line + 4,
                  rest.size(), halves[0].data() == line + 4, halves[1].data() == line + 8,
                  halves[1].size(), call<first_byte>(iovec{line + 1, 1}));

  // A row starts inside another argument, and is longer.
  int cells[] = {10, 2, 3, 4};
  const std::span<int> rows[] = {{cells + 1, 3}};
  hostrpc::printf("%d\n", call<ends_of>({cells, 2}, rows));
}

// Each thread has its own row at one address, and all update another.
__global__ void crowd(int *common) {
  const int id = static_cast<int>(threadIdx.x);
  int own[2] = {id, 5};
  const std::span<int, 2> rows[] = {own, std::span<int, 2>(common, 2), own};
  const cs::span<const std::span<int, 2>> tables[] = {{rows, 1}, {rows + 1, 2}};
  call<add_rows>(tables, 1);
  if (own[1] != 7 + 2 * id) atomicAdd(common + 2, 1);
  __syncthreads();
  if (id == 0) hostrpc::printf("%d, %d wrong\n", common[1], common[2]);
}

__constant__ char greeting[] = "hello ";

__global__ void gather_and_scatter(int from, int to, char *global) {
  using Transfer = long(int, const iovec *, int);
  __shared__ char shared[4];
  char local[] = "World";
  iovec out[] = {{greeting, 6}, {local, 5}};
  const long written = hostrpc::call_by_name<Transfer>("writev", to, out, 2);
  const iovec in[] = {{shared, 4}, {nullptr, 0}, {global, 3}, {local, 4}};
  const long read = call<readv>(from, in, 4);
  hostrpc::printf("%ld %ld %.4s|%.3s|%s\n", written, read, shared, global, local);

  msghdr message{.msg_iov = out, .msg_iovlen = 2};
  hostrpc::call_by_name<long(int, const msghdr *, int)>("sendmsg", to, &message, 0);
  const iovec *const only = in + 2;
  const long again = hostrpc::call_by_name<Transfer>("readv", from, only, 2);
  hostrpc::printf("%ld %.3s|%s\n", again, global, local);
}

int main() {
  REQUIRE(hostrpc_register_library("libc.so.6", nullptr) == HOSTRPC_SUCCESS);
  REQUIRE(hostrpc::init() == HOSTRPC_SUCCESS);
  int *global = nullptr;
  REQUIRE_CUDA(cudaMalloc(&global, 2048 * sizeof *global));
  REQUIRE_CUDA(cudaMemset(global, 0, 2048 * sizeof *global));
  spans<<<1, 1>>>(global);
  strings<<<1, 1>>>("on the host");
  matrices<<<1, 1>>>();
  nested<<<1, 1>>>("host");
  crowd<<<1, 40>>>(global);
  int ends[2];
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  gather_and_scatter<<<1, 1>>>(ends[0], ends[1], reinterpret_cast<char *>(global));
  return cudaDeviceSynchronize();
}
