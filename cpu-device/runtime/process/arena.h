// Allocates addresses in one window.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace hostrpc::cpu {

class Arena {
 public:
  // Allocations are aligned to `granule` bytes.
  Arena(uint64_t start, uint64_t bytes, uint64_t granule);
  ~Arena();

  uint64_t allocate(uint64_t bytes);
  void free(uint64_t address);

  // The size of the allocation that starts at `address`.
  uint64_t size_at(uint64_t address) const;
  bool is_allocated(uint64_t address, uint64_t bytes) const;
  uint64_t total_bytes() const { return bytes_; }
  uint64_t free_bytes() const;

 private:
  struct Model;

  const uint64_t start_;
  const uint64_t bytes_;
  const uint64_t scale_;
  const std::unique_ptr<Model> model_;
  mutable std::mutex mutex_;
  std::map<uint64_t, uint64_t> sizes_;
};

}  // namespace hostrpc::cpu
