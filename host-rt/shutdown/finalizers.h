// Does the loader's part of exit, for a process that cannot let exit get that far.
#pragma once

#include <optional>
#include <vector>

namespace hostrpc {

using Finalizer = void (*)();

// The destructors that the loaded objects have yet to run, in order, once exit has reached CUDA's
// teardown in the object that holds `address`. Those of CUDA's libraries are left out. Nothing if
// they would miss the program's own exit handlers.
std::optional<std::vector<Finalizer>> remaining_finalizers(const void *address);

// The destructors that remain once the loader has come to the object that holds `address`.
std::vector<Finalizer> finalizers_after(const void *address);

// A handler's dlclose would run a library's destructors out of turn, and CUDA's with them.
void keep_all_loaded();

}  // namespace hostrpc
