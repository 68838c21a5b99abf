// What the environment asks of the library.
#pragma once

#include <cstdint>
#include <string>

namespace hostrpc::cpu {

inline constexpr int kMaxDevices = 8;

// As in CUDA, these are read at their first use, so a program may set them itself before that.
int device_count();
bool launches_block();
bool loads_lazily();
// 0 if each stream has its own.
size_t hardware_queues();
bool has_pageable_access();

uint32_t worker_count();

// A setting that is 0 or 1, and 0 by default.
bool read_switch(const char *name);

void print_line(const std::string &text);
// Without exit handlers, which would wait for running kernels.
[[noreturn]] void end_process(const std::string &problem);

}  // namespace hostrpc::cpu
