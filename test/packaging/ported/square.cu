#include "parts.h"

__device__ int square(int value) { return value * value; }
