// The dynamic loader: libraries that are opened at run time, and the objects that are loaded.
// C programs link code that includes this header, so it must not need the C++ runtime.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include <span>
#include <string_view>

namespace hostrpc {

// A library that is never closed. Opening one takes the loader's lock, so no service thread may.
struct SharedLibrary {
  static SharedLibrary open(const char *name) { return {dlopen(name, RTLD_NOW | RTLD_LOCAL)}; }
  static SharedLibrary if_loaded(const char *name) {
    return {dlopen(name, RTLD_LAZY | RTLD_NOLOAD)};
  }

  explicit operator bool() const { return handle != nullptr; }

  // Points `slot` to the function. Returns false if there is no such function, or no library.
  template <typename Function>
  bool find(Function *&slot, const char *name) const {
    slot = handle != nullptr ? reinterpret_cast<Function *>(dlsym(handle, name)) : nullptr;
    return slot != nullptr;
  }

  void *handle;
};

// The base of a table of a vendor's functions, in which each member names its symbol:
//
//   int (*synchronize)() = required("cuCtxSynchronize");
//
// Without a library every member is null, for a test to fill in.
struct VendorTable {
  struct Symbol {
    template <typename Function>
    operator Function *() const {
      return reinterpret_cast<Function *>(address);
    }
    void (*address)() = nullptr;
  };

  Symbol if_present(const char *name) const;
  // Ends the process if the library lacks the function.
  Symbol required(const char *name) const;

  SharedLibrary library = {};
  const char *library_name = "";  // Read only while the table is constructed.
  const char *advice = "";        // Ends the message about a missing function.
};

// The program, or one of its libraries.
struct LoadedObject {
  std::string_view file() const { return basename(path); }

  // Returns the loadable segment that holds `address`, or null.
  const ElfW(Phdr) * segment_at(uintptr_t address) const {
    for (const auto &segment : segments) {
      if (segment.p_type == PT_LOAD && address - base - segment.p_vaddr < segment.p_memsz)
        return &segment;
    }
    return nullptr;
  }

  std::span<const ElfW(Dyn)> dynamic_section() const {
    for (const auto &segment : segments) {
      if (segment.p_type != PT_DYNAMIC) continue;
      const auto *entries = reinterpret_cast<const ElfW(Dyn) *>(base + segment.p_vaddr);
      size_t count = 0;
      while (entries[count].d_tag != DT_NULL) ++count;
      return {entries, count};
    }
    return {};
  }

  // Returns 0 if the dynamic section has no such entry.
  uintptr_t dynamic_value(ElfW(Sxword) tag) const {
    for (const auto &entry : dynamic_section()) {
      if (entry.d_tag == tag) return entry.d_un.d_val;
    }
    return 0;
  }

  // The loader has made a table's address absolute, unless the dynamic section is read-only.
  template <typename T>
  const T *dynamic_table(ElfW(Sxword) tag) const {
    const uintptr_t address = dynamic_value(tag);
    return reinterpret_cast<const T *>(address != 0 && address < base ? base + address : address);
  }

  const char *path;  // Empty for the program.
  uintptr_t base;
  std::span<const ElfW(Phdr)> segments;
};

// Visits the program and then its libraries. `visit` must not call the loader.
template <typename Visit>
void for_each_loaded_object(Visit visit) {
  const auto step = [](dl_phdr_info *info, size_t /*size*/, void *state) {
    (*static_cast<Visit *>(state))(
        LoadedObject{info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}});
    return 0;
  };
  dl_iterate_phdr(step, &visit);
}

}  // namespace hostrpc
