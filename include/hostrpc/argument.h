/* How a call describes its arguments to the device runtime. */
#pragma once

#include <hostrpc/portability.h>

#ifdef __CUDACC_RTC__
namespace hostrpc { /* It has int64_t. */
#endif

enum hostrpc_arg_kind {
  HOSTRPC_ARG_SCALAR = 0,
  HOSTRPC_ARG_POINTER = 1, /* Alone: passed as it is. */
  HOSTRPC_ARG_TO_HOST = 2,
  HOSTRPC_ARG_FROM_HOST = 4,
  HOSTRPC_ARG_TEXT = 8,   /* Probably a string, so the bytes up to its terminator are sent first. */
  HOSTRPC_ARG_SIZED = 16, /* The high half is the most bytes, from the pointer on, to send first. */
  HOSTRPC_ARG_EXACT = 32, /* The size or the terminator is the contract's, and no guess. */
  HOSTRPC_ARG_NAMES_CALLER = 64, /* The call says who makes it, and since when. */
  HOSTRPC_ARG_OR_OBJECT = 128,   /* With a size: all of the object is sent instead, if it fits. */
  HOSTRPC_ARG_LEADS_ON = 256, /* The host may ask about other pointers, which this list serves. */
  HOSTRPC_ARG_VOUCHED = 512,  /* In a wire::Request: the host knows that the bytes exist. */
};

/* One of the objects that an argument may point into. `arg_info` holds one list of these for each
 * argument. The first entry's kind is the argument's; a null base stands for no object. */
struct hostrpc_arg_object {
  int64_t base;
  int64_t kind;
  int64_t size;
  const struct hostrpc_arg_object *next;
};

#ifdef __CUDACC_RTC__
}
#endif
