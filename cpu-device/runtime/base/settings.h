// What the environment asks of the library.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace hostrpc::cpu {

inline constexpr int kMaxDevices = 8;

// As in CUDA, a setting is read at its first use, so a program may set it itself before that.
int device_count();
bool launches_block();
bool loads_lazily();
// 0 if each stream has its own.
size_t hardware_queues();
bool has_pageable_access();

uint32_t worker_count();
uint32_t multiprocessor_count();

// HOSTRPC_HOSTILE, which turns on hostile mode in every device process that the program starts.
std::optional<uint64_t> hostile_seed();
// Call note_if_hostile as an image is registered, and the check before an image is loaded. The
// check ends the process if the setting would leave all memory as it is, and a test pass for no
// reason.
void note_if_hostile(const void *image);
void require_hostile_image_if_set();

// A setting that is 0 or 1, and 0 by default.
bool read_switch(const char *name);

void print_line(const std::string &text);
// Runs no exit handlers, which would wait for running kernels.
[[noreturn]] void end_process(const std::string &problem);

}  // namespace hostrpc::cpu
