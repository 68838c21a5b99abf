// All the hooks in one file, for the bitcode that goes into self-contained objects.
#include "host-rt/hooks/cuda/cuda_hook.h"

#include "common/hooked_calls/cuda.def"
