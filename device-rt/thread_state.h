// What the C library keeps for each thread. The pass puts one, zeroed, in the frame of each kernel
// that needs it, since a GPU has no thread-local storage.
#pragma once

namespace hostrpc::device {

struct ThreadState {
  int error_number;  // First, so that the state's address is errno's.
  char *next_token;  // strtok's.
};

}  // namespace hostrpc::device

extern "C" hostrpc::device::ThreadState *__hostrpc_thread_state();
