// Lets kernels reach the host's pageable memory, which this process does not map. An instruction
// that faults on such a page gets a copy of it, and is single-stepped. What it has changed then
// goes back to the host, and the copy is unmapped. There must be only one worker, as another would
// use the copy unnoticed.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace hostrpc::cpu {

// Set before any worker starts.
inline bool accesses_pageable_memory = false;

// Handles a fault at an unmapped address. False if the host cannot read that address either.
bool borrow_host_page(uint64_t address, ucontext_t &context);

// Handles a trap. False if the trap does not come from the single step.
bool finish_single_step(ucontext_t &context);

}  // namespace hostrpc::cpu
