// The calls of libomptarget that the back end makes. It is loaded at run time, so that libhostrpc
// builds and starts without OpenMP.
#pragma once

#include <cstddef>
#include <optional>

namespace hostrpc::openmp {

struct Library {
  // Nothing if it is not installed.
  static std::optional<Library> load(const char *name);

  int (*get_initial_device)();
  const char *(*get_uid_from_device)(int device);
  void *(*get_mapped_ptr)(const void *host, int device);
  void *(*target_alloc)(size_t size, int device);
  void *(*target_alloc_host)(size_t size, int device);
  int (*target_memcpy)(void *to, const void *from, size_t size, size_t to_offset,
                       size_t from_offset, int to_device, int from_device);
};

}  // namespace hostrpc::openmp
