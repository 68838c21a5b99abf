// Starts the device process from the executable that this library holds.
#pragma once

#include <optional>

#include "cpu-device/runtime/base/system.h"

namespace hostrpc::cpu {

// Returns the host's end of the socket. The process is no child of the caller, which gets no
// SIGCHLD and has nothing to wait for.
Descriptor spawn_device_process(int memory_file, int common_memory_file,
                                std::optional<int> pageable_socket);

}  // namespace hostrpc::cpu
