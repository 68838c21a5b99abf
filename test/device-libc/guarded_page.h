// Memory in which an access outside a buffer faults.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>

namespace hostrpc::test {

enum class Edge { kStart, kEnd };

// One page between two inaccessible ones.
class GuardedPage {
 public:
  GuardedPage() {
    void *mapping = mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    page_ = static_cast<char *>(mapping) + size_;
    if (mprotect(page_, size_, PROT_READ | PROT_WRITE) != 0) {
      throw std::system_error(errno, std::generic_category(), "mprotect");
    }
  }
  GuardedPage(const GuardedPage &) = delete;
  GuardedPage &operator=(const GuardedPage &) = delete;
  ~GuardedPage() { munmap(page_ - size_, 3 * size_); }

  // Copies `contents`, without adding a terminator, so that it touches a guard.
  template <typename Char>
  Char *place(const std::basic_string<Char> &contents, Edge edge) {
    const size_t bytes = contents.size() * sizeof(Char);
    auto *at = reinterpret_cast<Char *>(edge == Edge::kStart ? page_ : page_ + size_ - bytes);
    std::ranges::copy(contents, at);
    return at;
  }

 private:
  size_t size_ = sysconf(_SC_PAGESIZE);
  char *page_;
};

}  // namespace hostrpc::test
