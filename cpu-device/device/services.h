// The functions that images import.
#pragma once

#include <array>
#include <cstdint>

#include "cpu-device/common/lane_abi.h"
#include "cpu-device/common/texture.h"

namespace hostrpc::cpu {

// The addresses in the order of kImports. An import that this system's libraries lack is zero.
std::array<uint64_t, kImports.size()> import_addresses();

// bus_counting.cpp
void count_bus_event(BusEvent event, uint64_t address, uint64_t bytes);

// hostile_accesses.cpp
uint64_t hostile_load(uint64_t address, uint64_t scratch, uint64_t bytes, uint64_t is_strong);
uint64_t hostile_store(uint64_t address, uint64_t scratch, uint64_t bytes, uint64_t is_strong);
uint64_t hostile_copy(uint64_t to, uint64_t from, uint64_t bytes, uint64_t is_strong);
uint64_t hostile_fill(uint64_t to, uint64_t value, uint64_t bytes);
void hostile_settle(uint64_t address, uint64_t bytes);
void hostile_release(Scope scope);
void hostile_acquire(Scope scope);
void hostile_step(uint64_t may_switch);

// textures.cpp
void fetch_texel(const Texture *texture, Geometry geometry, const Texel *coordinates, Texel *texel);
uint64_t find_in_surface(const Texture *surface, Geometry geometry, const Texel *coordinates,
                         Boundary boundary, uint64_t bytes);

// heap.cpp
void *heap_allocate(uint64_t bytes, uint64_t limit);
bool heap_free(void *address);  // False if the address is not the heap's.

// rounding.cpp
uint64_t compute_rounded(RoundedOp operation, Rounding rounding, uint64_t is_double, uint64_t a,
                         uint64_t b, uint64_t c);

}  // namespace hostrpc::cpu
