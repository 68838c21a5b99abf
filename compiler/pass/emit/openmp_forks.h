// Carries the list of a thread's objects (compiler/pass/emit/object_lists.h) into the parallel and
// teams regions that it starts, as one more captured variable. Such a region ends before those
// objects do. A task need not, so it gets no list.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

namespace hostrpc::openmp {

// Rewrites the regions from which one of `users` is reached, and adds the functions that start
// them.
void hand_objects_to_regions(llvm::Module &program, llvm::SetVector<llvm::Function *> &users);

// The list that such a region's entry receives. Null for any other function.
llvm::Value *inherited_objects(llvm::Function &function);

// Completes the calls that start them, once each function's list is known.
void pass_objects(llvm::Module &program,
                  const llvm::DenseMap<const llvm::Function *, llvm::Value *> &lists);

}  // namespace hostrpc::openmp
