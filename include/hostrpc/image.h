// The tables that the compiler generates for each executable or shared library, and the entry
// points of libhostrpc that generated code and the CUDA hooks call.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace hostrpc {

// Covers this file and wire.h.
constexpr uint32_t kImageVersion = 1;

enum class Passing : uint8_t {
  kValue,     // A scalar or a handle.
  kConstant,  // Points into a string that the host image holds too.
  kLocated,   // A pointer that comes with a wire::Location.
};

// Which bytes a function uses through a pointer.
enum class Extent : uint8_t {
  kObject,     // Not known, so all of the object pointed into.
  kBytes,      // As many as the size says.
  kText,       // Up to the terminator, or the size if there is one.
  kWideText,   // Likewise for wchar_t.
  kFormatted,  // As the call's format says.
  kNone,       // Only the address matters.
};

// A size in bytes: `unit`, times the arguments named by `factors`.
struct Contract {
  static constexpr uint8_t kNoFactor = 0xFF;

  Extent extent = Extent::kObject;
  bool writes = true;
  uint8_t factors[2] = {kNoFactor, kNoFactor};
  uint32_t unit = 0;  // 0: no size.
};

struct CallArgument {
  Contract contract;
  uint32_t constant = 0;  // With Passing::kConstant: which one, and where in it.
  uint32_t offset = 0;
  Passing passing = Passing::kValue;
  uint8_t unused[3] = {};
};
static_assert(sizeof(CallArgument) == 20);

enum class Format : uint8_t { kNone, kPrintf, kScanf };

enum class Result : uint8_t {
  kValue,
  kPointer,      // May point into an argument.
  kReadPointer,  // Likewise, and the kernel follows it.
};

struct CallShape {
  uint32_t num_arguments = 0;
  uint32_t num_located = 0;
  uint32_t format_argument = 0;
  uint32_t first_formatted = 0;
  Format format = Format::kNone;
  Result result = Result::kValue;
  bool direct = false;  // No pointer needs more than a constant's address put in its place.
  uint8_t unused[5] = {};
};

struct CallSite {
  const char *function;
  const char *location;  // file:line:column
  const CallArgument *arguments;
  CallShape shape;
};
static_assert(sizeof(CallSite) == 48);

struct ConstantBytes {
  const char *bytes;
  uint64_t size;
};

// What only the image's own copy of the CUDA runtime can answer, about the current device.
struct RuntimeHooks {
  // Returns 0 on failure. Creates the context if there is none.
  uint64_t (*variable_address)(const void *shadow);
  bool (*reads_pageable_memory)();
};

struct Image {
  uint32_t version;
  uint32_t num_sites;
  const CallSite *sites;
  const ConstantBytes *constants;
  void (*invoke)(int32_t call_no, void *desc);
  const char *driver_library;
  const RuntimeHooks *hooks;
  const void *binding;  // The host shadows of the wire::Binding and the wire::GlobalTable.
  const void *globals;
};
static_assert(sizeof(Image) == 64);

}  // namespace hostrpc

extern "C" {

void __hostrpc_register_image(const hostrpc::Image *image);
void __hostrpc_unregister_image(const hostrpc::Image *image);

// Ends the process if a host function is making this CUDA call, which could then wait forever.
void __hostrpc_before_wait(const char *call);

// Binds every image to the calling thread's context. Does nothing if the context is unusable, so
// that the launch reports that in CUDA's own way.
void __hostrpc_before_launch();
}
