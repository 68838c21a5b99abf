#include "compiler/pass/plan/bytes_ahead.h"

#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/formula.h"

namespace hostrpc::pass {

using namespace llvm;

void BytesAhead::add(const Wanted &wanted) {
  constexpr size_t kMostWanted = 8;  // Each adds four words to the message.
  const auto can_evaluate = [](contracts::Terms terms) {
    erase_if(terms, [](const Term &term) { return term.op == Term::kMember; });
    return device_can_evaluate(terms);
  };
  if (wanted_.size() < kMostWanted && !wanted.piece.size.empty() &&
      can_evaluate(wanted.piece.start) && can_evaluate(wanted.piece.size))
    wanted_.push_back(wanted);
}

void BytesAhead::add_pieces(Value &pointer, Value *object, ArrayRef<contracts::Piece> pieces,
                            Layout layout) {
  if (layout.count != 0) add({&pointer, {}, object, {{}, contracts::constant(layout.size)}});
  for (const contracts::Piece &piece : pieces) {
    const bool is_in_element = piece.start.empty() && piece.size.size() == 1 &&
                               piece.size.front().op == Term::kConstant &&
                               piece.size.front().operand <= layout.size;
    if (!is_in_element) add({&pointer, {}, object, piece});
  }
}

void BytesAhead::add_member(Value &holder, uint64_t offset, const Loan &loan) {
  if (loan.use.extent == Extent::kBytes) add({&holder, offset, nullptr, {{}, loan.use.size}});
  for (const contracts::Piece &piece : loan.pieces) add({&holder, offset, nullptr, piece});
}

std::vector<BytesAhead::Bytes> BytesAhead::emit(
    IRBuilder<> &builder, function_ref<contracts::Terms(contracts::Terms)> on_wire,
    function_ref<Value *(const Term &)> word_of) const {
  std::vector<Bytes> all;
  for (const auto &[pointer, member, object, piece] : wanted_) {
    // A member may be uninitialised, or packed.
    const auto load = [&](Type *type, uint64_t offset) {
      return builder.CreateFreeze(builder.CreateAlignedLoad(
          type, builder.CreateConstGEP1_64(builder.getInt8Ty(), pointer, offset),
          commonAlignment(pointer->getPointerAlignment(builder.GetInsertBlock()->getDataLayout()),
                          offset)));
    };
    const auto evaluate = [&](const contracts::Terms &terms) {
      return emit_formula(
          builder, on_wire(terms), Arithmetic::kWrapping, [&](const Term &term) -> Value * {
            if (term.op != Term::kMember) return word_of(term);
            return builder.CreateZExt(load(builder.getIntNTy(8 * term.bytes), term.offset),
                                      builder.getInt64Ty());
          });
    };
    Value *start = member ? load(builder.getPtrTy(), *member) : to_generic(builder, pointer);
    if (!piece.start.empty()) start = builder.CreatePtrAdd(start, evaluate(piece.start));
    all.push_back({start, evaluate(piece.size), object});
  }
  return all;
}

}  // namespace hostrpc::pass
