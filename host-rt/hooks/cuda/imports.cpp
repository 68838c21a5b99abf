// Binds a self-contained object to the libraries that its link has not named. The tables come from
// compiler/link/cuda/imports.cpp.
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

namespace hostrpc::hooks {

struct Library;

struct Import {
  void *target;  // Where the function's thunk jumps: at first, to code that calls __hostrpc_bind.
  const char *name;
  const Library *library;
  void *linked;  // The function, if the link has supplied it after all.
};

struct Library {
  const char *path;   // Where it was at build time.
  const char *file;   // For the loader's search, if it is there no more.
  const char *title;  // For messages.
  Import *imports;
  size_t count;
};

namespace {

// The status is the loader's for a missing library or symbol.
[[noreturn]] void give_up() {
  fflush(nullptr);
  _exit(127);
}

void *open_library(const Library &library) {
  // The process may have the library already, from elsewhere, and must not get a second copy.
  void *handle = dlopen(library.file, RTLD_NOW | RTLD_NOLOAD);
  if (handle == nullptr)
    handle = dlopen(access(library.path, F_OK) == 0 ? library.path : library.file, RTLD_NOW);
  if (handle != nullptr) return handle;
  fprintf(stderr, "hostrpc: cannot load %s: %s\n", library.title, dlerror());
  give_up();
}

}  // namespace

// Binds all of the library's functions at once. A service thread must not wait for the loader's
// lock, which a constructor may hold while it waits for a kernel.
extern "C" [[gnu::visibility("hidden")]] void *__hostrpc_bind(Import *wanted) {
  if (wanted->linked != nullptr) {
    __atomic_store_n(&wanted->target, wanted->linked, __ATOMIC_RELEASE);
    return wanted->linked;
  }
  const int users_errno = errno;
  const Library &library = *wanted->library;
  void *handle = open_library(library);
  void *found = nullptr;
  for (Import *import = library.imports; import != library.imports + library.count; ++import) {
    void *function = dlsym(handle, import->name);
    if (function != nullptr) __atomic_store_n(&import->target, function, __ATOMIC_RELEASE);
    if (import == wanted) found = function;
  }
  dlerror();
  errno = users_errno;
  if (found != nullptr) return found;
  fprintf(stderr, "hostrpc: the program calls %s, which %s lacks\n", wanted->name, library.title);
  give_up();
}

}  // namespace hostrpc::hooks
