// One instruction of inline PTX, as the rule that lowers it sees it. A rule takes the modifiers and
// operands that it knows. The instruction is refused if any is left, so none is ignored by mistake.
#pragma once

#include <llvm/ADT/SmallBitVector.h>
#include <llvm/ADT/StringMap.h>

#include <optional>

#include "compiler/link/cpu/ptx_parser.h"
#include "compiler/link/cpu/steps.h"

namespace hostrpc::cpu {

struct PtxType {
  enum Kind { kBits, kUnsigned, kSigned, kFloat, kPredicate };
  Kind kind;
  unsigned bits;  // Of one element.
  unsigned elements = 1;

  static std::optional<PtxType> named(llvm::StringRef name);
  bool is_signed() const { return kind == kSigned; }
  bool is_float() const { return kind == kFloat; }
  bool is_half() const { return is_float() && bits == 16; }
  llvm::Type *in_ir(llvm::LLVMContext &context) const;
};

inline constexpr PtxType kPtxPredicate{PtxType::kPredicate, 1};
inline constexpr PtxType kPtxU32{PtxType::kUnsigned, 32};
inline constexpr PtxType kPtxU64{PtxType::kUnsigned, 64};

// The operands of an asm statement, as "$0" and so on, and the registers that it declares.
class PtxRegisters {
 public:
  explicit PtxRegisters(LaneBuilder &builder) : builder_(builder), scopes_(1) {}

  void open_scope() { scopes_.emplace_back(); }
  void close_scope();
  llvm::AllocaInst *declare(const llvm::Twine &name, llvm::Value *first_value);

  // Also reads literals and special registers. Null for an unknown name.
  llvm::Value *read(llvm::StringRef name, llvm::Type *type);
  bool write(llvm::StringRef name, llvm::Value *value, bool is_signed);

 private:
  llvm::AllocaInst *find(llvm::StringRef name) const;
  llvm::Value *literal(llvm::StringRef text, llvm::Type *type);
  llvm::Value *reinterpret(llvm::Value *value, llvm::Type *type, bool is_signed);

  LaneBuilder &builder_;
  std::vector<llvm::StringMap<llvm::AllocaInst *>> scopes_;
};

// After a refusal each function still gives a value of the right type, so a rule need not check.
class PtxInstruction {
 public:
  PtxInstruction(const PtxStatement &statement, LaneBuilder &builder, PtxRegisters &registers);

  llvm::StringRef name() const { return opcode_[0]; }
  const Opcode &opcode() const { return opcode_; }
  bool has_float_type() const;

  bool take(llvm::StringRef modifier);
  llvm::StringRef take_any(llvm::ArrayRef<llvm::StringRef> modifiers);  // Empty if none is there.
  void take_all_starting(llvm::StringRef prefix);
  PtxType take_type();  // The first that is left.

  bool has_operand(size_t index) const { return index < statement_.operands.size(); }
  // An operand in braces is the concatenation of its parts, the first of them lowest.
  llvm::Value *read(size_t index, PtxType type);
  llvm::Value *read_address(size_t index);
  // The object, then `count` coordinates as 32-bit integers.
  llvm::SmallVector<llvm::Value *> read_texture(size_t index, size_t count);
  void write(size_t index, llvm::Value *value, bool is_signed = false);
  // For "a|p". The second part is optional.
  void write_pair(size_t index, llvm::Value *first, llvm::Value *second);

  void require(bool condition) { is_refused_ |= !condition; }
  bool is_lowered() const { return !is_refused_ && modifiers_.empty() && used_.all(); }

 private:
  const PtxOperand *use(size_t index, std::initializer_list<PtxOperand::Form> forms);
  llvm::Value *read_part(llvm::StringRef text, llvm::Type *type);

  const PtxStatement &statement_;
  LaneBuilder &builder_;
  PtxRegisters &registers_;
  Opcode opcode_;
  llvm::SmallVector<llvm::StringRef, 8> modifiers_;  // Those not taken yet.
  llvm::SmallBitVector used_;
  bool is_refused_ = false;
};

struct PtxRule {
  llvm::StringRef names;  // With a space between them.
  void (*lower)(LaneBuilder &builder, PtxInstruction &ptx);
};

// Each is in the file of its name. The last two share names, and the type chooses between them.
llvm::ArrayRef<PtxRule> ptx_memory_rules();
llvm::ArrayRef<PtxRule> ptx_thread_rules();
llvm::ArrayRef<PtxRule> ptx_comparison_rules();
llvm::ArrayRef<PtxRule> ptx_packed_rules();
llvm::ArrayRef<PtxRule> ptx_texture_rules();
llvm::ArrayRef<PtxRule> ptx_integer_rules();
llvm::ArrayRef<PtxRule> ptx_floating_rules();

// ptx_comparison.cpp. Takes the modifier that names the relation.
llvm::Value *lower_relation(LaneBuilder &builder, PtxInstruction &ptx, llvm::Value *left,
                            llvm::Value *right, bool is_signed);

}  // namespace hostrpc::cpu
