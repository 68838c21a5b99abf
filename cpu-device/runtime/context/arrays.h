// A context's CUDA arrays. Each is plain device memory, with rows that have no padding.
#pragma once

#include <map>
#include <mutex>

#include "cpu-device/common/texture.h"
#include "cpu-device/runtime/base/failure.h"

namespace hostrpc::cpu {

struct Array {
  Texture layout;
  bool allows_surfaces;
};

class Arrays {
 public:
  void add(cudaArray_const_t handle, const Array &array) {
    const std::lock_guard lock(mutex_);
    arrays_.emplace(handle, array);
  }

  Array find(cudaArray_const_t handle) {
    const std::lock_guard lock(mutex_);
    const auto found = arrays_.find(handle);
    require(found != arrays_.end(), cudaErrorInvalidResourceHandle);
    return found->second;
  }

  void remove(cudaArray_const_t handle) {
    const std::lock_guard lock(mutex_);
    arrays_.erase(handle);
  }

 private:
  std::mutex mutex_;
  std::map<cudaArray_const_t, Array> arrays_;
};

}  // namespace hostrpc::cpu
