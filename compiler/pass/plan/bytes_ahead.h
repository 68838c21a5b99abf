// Bytes that the host would otherwise ask for, and that the device can find by itself: a pointer's
// pieces, and the elements of a view behind a reference. They go with the first message.
#pragma once

#include "compiler/pass/plan/lending.h"

namespace hostrpc::pass {

class BytesAhead {
 public:
  // `object` is null unless it is known. `layout` is that of what the pointer points to.
  void add_pieces(llvm::Value &pointer, llvm::Value *object,
                  llvm::ArrayRef<contracts::Piece> pieces, Layout layout);
  // For the pointer at `offset` in the struct at `holder`, which the device can read.
  void add_member(llvm::Value &holder, uint64_t offset, const Loan &loan);

  struct Bytes {
    llvm::Value *start;
    llvm::Value *size;
    llvm::Value *object;
  };
  // `on_wire` turns parameters into words of the message, and `word_of` gives those.
  std::vector<Bytes> emit(llvm::IRBuilder<> &builder,
                          llvm::function_ref<contracts::Terms(contracts::Terms)> on_wire,
                          llvm::function_ref<llvm::Value *(const Term &)> word_of) const;

 private:
  struct Wanted {
    llvm::Value *pointer;  // Or the struct that has it at `member`.
    std::optional<uint64_t> member;
    llvm::Value *object;
    contracts::Piece piece;
  };

  void add(const Wanted &wanted);

  std::vector<Wanted> wanted_;
};

}  // namespace hostrpc::pass
