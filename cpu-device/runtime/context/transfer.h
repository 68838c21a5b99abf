// Copies and fills of boxes of bytes. A plain range is a box of one row.
#pragma once

#include <driver_types.h>

#include <cstring>

#include "cpu-device/runtime/process/memory.h"

namespace hostrpc::cpu {

// Where a box's first row is, and how far apart its rows and slices are.
struct Rows {
  Memory::View view;
  uint64_t pitch = 0;
  uint64_t slice_pitch = 0;

  char *at(size_t y, size_t z) const { return view.data + y * pitch + z * slice_pitch; }
  bool is_pageable() const { return view.kind == Memory::Kind::kPageable; }
};

inline cudaExtent one_row(size_t bytes) { return {bytes, 1, 1}; }

inline bool is_empty(const cudaExtent &extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

struct Copy {
  Rows to;
  Rows from;
  cudaExtent extent;

  void operator()() const {
    for (size_t z = 0; z < extent.depth; ++z) {
      for (size_t y = 0; y < extent.height; ++y)
        std::memmove(to.at(y, z), from.at(y, z), extent.width);
    }
  }
};

struct Fill {
  Rows to;
  cudaExtent extent;
  uint32_t value;
  size_t element_bytes = 1;

  void operator()() const {
    for (size_t z = 0; z < extent.depth; ++z) {
      for (size_t y = 0; y < extent.height; ++y) fill_row(to.at(y, z));
    }
  }

  void fill_row(char *row) const {
    if (element_bytes == 1) {
      std::memset(row, static_cast<int>(value), extent.width);
      return;
    }
    for (size_t x = 0; x < extent.width; x += element_bytes)
      std::memcpy(row + x, &value, element_bytes);
  }
};

}  // namespace hostrpc::cpu
