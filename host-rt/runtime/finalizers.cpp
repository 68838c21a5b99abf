#include "host-rt/runtime/finalizers.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

namespace hostrpc {
namespace {

struct LoadedObject {
  bool needs(const LoadedObject &other) const {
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
bool is_left_out(const LoadedObject &object) {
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

void read_dynamic_section(const ElfW(Dyn) * entries, uintptr_t base, LoadedObject &object) {
  const auto value_of = [entries](ElfW(Sxword) tag) -> uintptr_t {
    const ElfW(Dyn) *entry = entries;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  };
  // The loader has made this address absolute, unless the section is read-only.
  const uintptr_t table = value_of(DT_STRTAB);
  const auto *strings = reinterpret_cast<const char *>(table < base ? base + table : table);
  for (const ElfW(Dyn) *entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) object.needed.emplace_back(strings + entry->d_un.d_val);
    if (entry->d_tag == DT_SONAME) object.soname = strings + entry->d_un.d_val;
  }
  const std::span array(reinterpret_cast<const Finalizer *>(base + value_of(DT_FINI_ARRAY)),
                        value_of(DT_FINI_ARRAYSZ) / sizeof(Finalizer));
  object.finalizers.assign(array.rbegin(), array.rend());
  if (const uintptr_t last = value_of(DT_FINI))
    object.finalizers.push_back(reinterpret_cast<Finalizer>(base + last));
}

// The program comes first.
std::vector<LoadedObject> loaded_objects(uintptr_t address) {
  struct Search {
    uintptr_t address;
    std::vector<LoadedObject> objects = {};
  } search{address};
  const auto add = [](dl_phdr_info *info, size_t /*size*/, void *state) {
    auto &[address, objects] = *static_cast<Search *>(state);
    LoadedObject &object = objects.emplace_back(
        LoadedObject{info->dlpi_name, basename(info->dlpi_name), info->dlpi_addr});
    for (const auto &segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
      const uintptr_t begin = info->dlpi_addr + segment.p_vaddr;
      object.holds_address |= segment.p_type == PT_LOAD && address - begin < segment.p_memsz;
      if (segment.p_type == PT_DYNAMIC)
        read_dynamic_section(reinterpret_cast<const ElfW(Dyn) *>(begin), info->dlpi_addr, object);
    }
    return 0;
  };
  dl_iterate_phdr(add, &search);
  return search.objects;
}

// Puts each object ahead of those that it needs, and otherwise keeps the order.
void sort_by_need(std::span<LoadedObject> objects) {
  for (; !objects.empty(); objects = objects.subspan(1)) {
    const auto next = std::ranges::find_if(objects, [&](const LoadedObject &object) {
      return std::ranges::none_of(objects, [&](const auto &other) { return other.needs(object); });
    });
    if (next != objects.end()) std::rotate(objects.begin(), next, next + 1);
  }
}

// Whether the last of these sorted objects is one that the program was linked with.
bool is_needed_by_first(std::span<const LoadedObject> objects) {
  std::vector<const LoadedObject *> linked{&objects.front()};
  for (const LoadedObject &object : objects.subspan(1)) {
    if (std::ranges::any_of(linked, [&](const auto *other) { return other->needs(object); }))
      linked.push_back(&object);
  }
  return objects.size() > 1 && linked.back() == &objects.back();
}

std::vector<Finalizer> finalizers_of(std::span<const LoadedObject> objects) {
  std::vector<Finalizer> all;
  for (const LoadedObject &object : objects) {
    if (!is_left_out(object)) std::ranges::copy(object.finalizers, std::back_inserter(all));
  }
  return all;
}

// Of the objects up to the one that holds the address.
size_t count_reached(std::span<const LoadedObject> objects) {
  const auto reached = std::ranges::find_if(objects, &LoadedObject::holds_address);
  return reached == objects.end() ? objects.size() : reached - objects.begin() + 1;
}

}  // namespace

std::optional<std::vector<Finalizer>> remaining_finalizers(const void *address) {
  std::vector<LoadedObject> objects = loaded_objects(reinterpret_cast<uintptr_t>(address));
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
  std::vector<LoadedObject> objects = loaded_objects(reinterpret_cast<uintptr_t>(address));
  sort_by_need(objects);
  return finalizers_of(std::span(objects).subspan(count_reached(objects)));
}

void keep_all_loaded() {
  for (const LoadedObject &object : loaded_objects(0)) {
    if (*object.path != 0) dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

}  // namespace hostrpc
