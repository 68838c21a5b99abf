/* The functions that generated wrappers call, on the device and on the host.
 * Integers travel sign-extended to 64 bits, and floating-point values as their bits. */
#pragma once

#include <hostrpc/argument.h>

#ifdef __cplusplus
extern "C" {
#endif

enum hostrpc_team {
  HOSTRPC_TEAM_WARP = 1,
  HOSTRPC_TEAM_BLOCK = 2,
};

/* Device. Arguments are added in order, each once. */
void *__kmpc_host_rpc_get_desc(int32_t call_no, int32_t num_args, void *arg_info);
void __kmpc_host_rpc_add_arg(void *desc, int64_t value, int32_t index);
/* Adds the thread's errno as the last argument, and has the call update it. */
void __kmpc_host_rpc_add_errno(void *desc, int *error_number, int32_t index);
/* After that, if the thread has a receipt: its errno is the one which that call left. */
void __kmpc_host_rpc_add_receipt(void *desc, uint32_t receipt);
/* The call needs no fence for pinned or managed memory, unless an argument points to such. */
void __kmpc_host_rpc_set_self_contained(void *desc);

/* Device. One of these three ends a call. */
int64_t __kmpc_host_rpc_send_and_wait(void *desc);
/* For all the threads of a hostrpc_team, with the arguments of the first. */
int64_t __kmpc_host_rpc_send_together(void *desc, int32_t team);
/* For a call with no outputs. Returns a receipt, or 0 if it had to wait after all. Before it ends,
 * a thread must wait for its last receipt. */
uint32_t __kmpc_host_rpc_send(void *desc);

/* Device. These return once that call has run, and once all that were sent so far have. */
void __hostrpc_wait_for(uint32_t receipt);
void __hostrpc_wait_for_all(void);
/* Device. Waits unless only the device can see `address`. Returns whether that call has run. */
int32_t __hostrpc_wait_if_host_sees(uint32_t receipt, const void *address);

/* Device. The fences before and after a call whose function finds pinned memory by itself. */
void __hostrpc_release(void);
void __hostrpc_acquire(void);

/* Host. Pointer arguments are already translated. */
#pragma GCC visibility push(default)
int64_t __kmpc_host_rpc_get_arg(void *desc, int32_t index);
void __kmpc_host_rpc_set_ret_val(void *desc, int64_t value);
/* Host. Returns what a wrapper is to call in place of `function`: a faster function with the same
 * type and effect if that is one of glibc's printing functions, and otherwise `function` itself. */
void *__hostrpc_substitute_for(void *function);
#pragma GCC visibility pop

/* Host, generated for each image and hidden in it. */
void __kmpc_host_rpc_invoke_host_wrapper(int32_t call_no, void *desc);

#ifdef __cplusplus
}
#endif
