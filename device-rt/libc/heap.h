// The device's malloc and free, with a record of each block's bounds.
#pragma once

#include <stddef.h>
#include <stdint.h>

extern "C" {

void *__hostrpc_tracked_malloc(size_t size);
void __hostrpc_tracked_free(void *block);

// `pointer` may be inside the block or just past it. On failure, nothing is written.
bool __hostrpc_find_heap_block(uint64_t pointer, uint64_t *base, uint64_t *size);

}  // extern "C"
