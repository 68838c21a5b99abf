// The services that an image linked for hostile mode calls. lane_abi.h says what each does.
#pragma once

#include <cstdint>

#include "cpu-device/common/lane_abi.h"

namespace hostrpc::cpu {

uint64_t hostile_load(uint64_t address, uint64_t scratch, uint64_t bytes, uint64_t is_strong);
uint64_t hostile_store(uint64_t address, uint64_t scratch, uint64_t bytes, uint64_t is_strong);
uint64_t hostile_copy(uint64_t to, uint64_t from, uint64_t bytes, uint64_t is_strong);
uint64_t hostile_fill(uint64_t to, uint64_t value, uint64_t bytes);
void hostile_settle(uint64_t address, uint64_t bytes);
void hostile_release(Scope scope);
void hostile_acquire(Scope scope);
void hostile_step(uint64_t may_switch);

}  // namespace hostrpc::cpu
