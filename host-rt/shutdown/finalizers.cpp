#include "host-rt/shutdown/finalizers.h"

#include <algorithm>

#include "host-rt/base/loader.h"

namespace hostrpc {
namespace {

struct ExitingObject {
  bool needs(const ExitingObject &other) const {
    return std::ranges::any_of(needed, [&](const char *wanted) {
      return wanted == other.soname || basename(wanted) == other.file;
    });
  }

  const char *path;
  std::string_view file;
  uintptr_t base;
  std::string_view soname = {};
  std::vector<const char *> needed = {};
  std::vector<Finalizer> finalizers = {};
  bool holds_address = false;
};

// The vendors' libraries and ours would wait for the kernel, or have nothing to do. Names are
// whole, as a user's library may well start like one of these.
bool is_left_out(const ExitingObject &object) {
  constexpr std::string_view kNames[] = {
      // clang-format off
      "hostrpc", "hostrpc-cpu-device", "omp", "omptarget",
      "cuda", "cudart", "cudadebugger", "nvidia-gpucomp", "nvidia-ml", "nvidia-nvvm",
      "nvidia-ptxjitcompiler", "nvrtc", "nvrtc-builtins", "nvJitLink", "cublas", "cublasLt", "cufft",
      "cufftw", "curand", "cusolver", "cusolverMg", "cusparse", "cusparseLt", "cutensor",
      "cutensorMg", "nccl", "cudnn", "cudnn_adv", "cudnn_cnn", "cudnn_engines_precompiled",
      "cudnn_engines_runtime_compiled", "cudnn_graph", "cudnn_heuristic", "cudnn_ops", "nppc",
      "nppial", "nppicc", "nppidei", "nppif", "nppig", "nppim", "nppist", "nppisu", "nppitc", "npps",
      "hsa-runtime64", "amdhip64", "amd_comgr", "hiprtc", "hiprtc-builtins", "hipblas", "hipblaslt",
      "hipfft", "hiprand", "hipsolver", "hipsparse", "hipsparselt", "rocblas", "rocfft", "rocrand",
      "rocsolver", "rocsparse", "rccl", "MIOpen",
      // clang-format on
  };
  const std::string_view stem = object.file.substr(0, object.file.find(".so"));
  return stem.starts_with("lib") && std::ranges::count(kNames, stem.substr(3)) != 0;
}

// The program comes first.
std::vector<ExitingObject> loaded_objects(const void *address) {
  std::vector<ExitingObject> objects;
  for_each_loaded_object([&](const LoadedObject &loaded) {
    ExitingObject &object =
        objects.emplace_back(ExitingObject{loaded.path, loaded.file(), loaded.base});
    object.holds_address = loaded.segment_at(reinterpret_cast<uintptr_t>(address)) != nullptr;
    const char *strings = loaded.dynamic_table<char>(DT_STRTAB);
    for (const auto &entry : loaded.dynamic_section()) {
      if (entry.d_tag == DT_NEEDED) object.needed.emplace_back(strings + entry.d_un.d_val);
      if (entry.d_tag == DT_SONAME) object.soname = strings + entry.d_un.d_val;
    }
    const std::span array(
        reinterpret_cast<const Finalizer *>(loaded.base + loaded.dynamic_value(DT_FINI_ARRAY)),
        loaded.dynamic_value(DT_FINI_ARRAYSZ) / sizeof(Finalizer));
    object.finalizers.assign(array.rbegin(), array.rend());
    if (const uintptr_t last = loaded.dynamic_value(DT_FINI))
      object.finalizers.push_back(reinterpret_cast<Finalizer>(loaded.base + last));
  });
  return objects;
}

// Puts each object ahead of those that it needs, and otherwise keeps the order.
void sort_by_need(std::span<ExitingObject> objects) {
  for (; !objects.empty(); objects = objects.subspan(1)) {
    const auto next = std::ranges::find_if(objects, [&](const ExitingObject &object) {
      return std::ranges::none_of(objects, [&](const auto &other) { return other.needs(object); });
    });
    if (next != objects.end()) std::rotate(objects.begin(), next, next + 1);
  }
}

// Whether the last of these sorted objects is one that the program was linked with.
bool is_needed_by_first(std::span<const ExitingObject> objects) {
  std::vector<const ExitingObject *> linked{&objects.front()};
  for (const ExitingObject &object : objects.subspan(1)) {
    if (std::ranges::any_of(linked, [&](const auto *other) { return other->needs(object); }))
      linked.push_back(&object);
  }
  return objects.size() > 1 && linked.back() == &objects.back();
}

std::vector<Finalizer> finalizers_of(std::span<const ExitingObject> objects) {
  std::vector<Finalizer> all;
  for (const ExitingObject &object : objects) {
    if (!is_left_out(object)) std::ranges::copy(object.finalizers, std::back_inserter(all));
  }
  return all;
}

// Counts the objects up to the one that holds the address.
size_t count_reached(std::span<const ExitingObject> objects) {
  const auto reached = std::ranges::find_if(objects, &ExitingObject::holds_address);
  return reached == objects.end() ? objects.size() : reached - objects.begin() + 1;
}

}  // namespace

std::optional<std::vector<Finalizer>> remaining_finalizers(const void *address) {
  std::vector<ExitingObject> objects = loaded_objects(address);
  sort_by_need(objects);
  const size_t reached = count_reached(objects);
  // Exit reaches such a library's handlers only through the loader, which is done with those ahead.
  if (is_needed_by_first(std::span(objects).first(reached)))
    return finalizers_of(std::span(objects).subspan(reached));
  // Only a position-independent program has a finalizer that runs its handlers.
  if (!objects.front().holds_address && objects.front().base == 0) return std::nullopt;
  return finalizers_of(objects);
}

std::vector<Finalizer> finalizers_after(const void *address) {
  std::vector<ExitingObject> objects = loaded_objects(address);
  sort_by_need(objects);
  return finalizers_of(std::span(objects).subspan(count_reached(objects)));
}

void keep_all_loaded() {
  for (const ExitingObject &object : loaded_objects(nullptr)) {
    if (*object.path != 0) dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

}  // namespace hostrpc
