// Lets the device read and write characters without a host call for each.
//
// A window is a loan of part of a host stream's own buffer: input that is already there, or room
// for output. Nothing can tell what has happened within it but another call on the stream, and the
// window is given back before each of those. So files are read and written just when they would be.
#pragma once

#include "device-rt/program/library.h"

namespace hostrpc::program {

struct Window {
  static constexpr size_t kBytes = 8192;
  static constexpr int kNotAsked = -1;

  FILE *stream;  // Null if it is not in use.
  char *next;
  char *input_end;   // Null in a window for output,
  char *output_end;  // and this in one for input.
  int flusher;       // The character that output must go to the host with, or EOF.
  // The host's answers to feof and ferror, which cannot change during a loan.
  int has_ended;
  int has_failed;
  char *bytes;

  size_t input_left() const { return input_end != nullptr ? input_end - next : 0; }
  size_t room() const { return output_end != nullptr ? output_end - next : 0; }
};

// Never null. Most programs use one stream of each kind at a time.
extern Window *last_input;
extern Window *last_output;

// Whether the program may be changing the text of a stream from open_memstream.
extern bool has_published_text;

// Null if the stream has none.
Window *find_window(FILE *stream);

// One with input left; or null, at the end of the file or on an error.
Window *input_window(FILE *stream);

// Returns how many bytes the stream took, as fwrite would.
size_t write_through_window(FILE *stream, const void *bytes, size_t size);

}  // namespace hostrpc::program
