// The HIP calls that the hooks make for themselves. A stream is a void *, and an enumeration an
// int.
#pragma once

// CALL(name, parameters). Each returns an int.
#define HOSTRPC_HIP_HOOK_CALLS(CALL)                                                    \
  CALL(hipGetDevice, (int *))                                                           \
  CALL(hipSetDevice, (int))                                                             \
  CALL(hipGetStreamDeviceId, (void *))                                                  \
  CALL(hipDeviceGetAttribute, (int *, int, int))                                        \
  CALL(hipGetSymbolAddress, (void **, const void *))                                    \
  CALL(hipStreamIsCapturing, (void *, int *))                                           \
  CALL(hipStreamAddCallback, (void *, void (*)(void *, int, void *), void *, unsigned)) \
  CALL(hipPeekAtLastError, ())                                                          \
  CALL(hipGetLastError, ())
