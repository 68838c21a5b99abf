// Keeps a program's mappings of files in step with the files. A program that maps none gets no
// code.
#pragma once

#include <llvm/IR/Instructions.h>

namespace hostrpc::program {

// What the program's calls of mmap may ask for.
struct Mappings {
  static Mappings of(const llvm::Module &program);

  bool of_files = false;
  bool shared = false;
  bool shared_and_writable = false;
};

// Needs the atomic accesses to be what they were.
void watch_volatile_accesses(llvm::Module &program);
// Needs the device's library to be linked, whose stores count too.
void watch_stores(llvm::Module &program);
void watch_file_call(llvm::CallInst &call);

}  // namespace hostrpc::program
