// Lowers inline PTX. Each distinct asm statement becomes a function, which is inlined where the
// statement stood. So one that has an unknown instruction leaves nothing behind.
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/link/cpu/ptx_instruction.h"
#include "compiler/pass/ir/names.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

const PtxRule *find_rule(const PtxInstruction &ptx) {
  for (const ArrayRef<PtxRule> rules :
       {ptx_memory_rules(), ptx_thread_rules(), ptx_comparison_rules(), ptx_packed_rules(),
        ptx_texture_rules(), ptx.has_float_type() ? ptx_floating_rules() : ptx_integer_rules()}) {
    for (const PtxRule &rule : rules) {
      if (is_contained(split(rule.names, ' '), ptx.name())) return &rule;
    }
  }
  return nullptr;
}

class AsmTranslator {
 public:
  AsmTranslator(const InlineAsm &code, Function &function)
      : code_(code), function_(function), builder_(new_block()), registers_(builder_) {}

  // Returns the first statement that cannot be lowered.
  std::optional<std::string> run() {
    const std::string text = tidy_ptx(code_.getAsmString());
    const std::vector<PtxStatement> statements = parse_ptx(text);
    if (!declare_operands() && !statements.empty()) return StringRef(text).trim().str();
    for (const PtxStatement &statement : statements) {
      if (statement.kind != PtxStatement::kLabel) continue;
      if (!labels_.try_emplace(statement.name, new_block()).second) return statement.text.str();
    }
    for (const PtxStatement &statement : statements) {
      if (!lower(statement)) return statement.text.str();
    }
    if (code_.hasSideEffects()) {
      builder_.CreateFence(AtomicOrdering::AcquireRelease, SyncScope::SingleThread);
    }
    return_outputs();
    // The rules do not check each type that ptxas would refuse.
    if (verifyFunction(function_)) return StringRef(text).trim().str();
    promote_registers();
    return std::nullopt;
  }

 private:
  BasicBlock *new_block() { return BasicBlock::Create(function_.getContext(), "", &function_); }

  // The outputs are numbered first. Returns false if an operand is in memory, as PTX has no such.
  bool declare_operands() {
    Type *result = function_.getReturnType();
    const InlineAsm::ConstraintInfoVector constraints = code_.ParseConstraints();
    SmallVector<Value *> values;
    Argument *argument = function_.arg_begin();
    for (const InlineAsm::ConstraintInfo &constraint : constraints) {
      if (constraint.hasArg()) {
        // An immediate stands for its digits, which suit a type of any width.
        const bool is_immediate = argument->getType()->isIntegerTy() &&
                                  (constraint.Codes[0] == "n" || constraint.Codes[0] == "i");
        values.push_back(is_immediate ? builder_.CreateSExtOrTrunc(argument, builder_.getInt64Ty())
                                      : argument);
        ++argument;
      } else if (constraint.Type == InlineAsm::isOutput) {
        const size_t output = values.size() - (argument - function_.arg_begin());
        values.push_back(Constant::getNullValue(
            result->isStructTy() ? result->getStructElementType(output) : result));
      }
    }
    for (const auto [number, value] : enumerate(values)) {
      const InlineAsm::ConstraintInfo &constraint = constraints[number];
      AllocaInst *slot = registers_.declare("$" + Twine(number), value);
      if (!constraint.hasArg()) outputs_.push_back(slot);
      if (constraint.hasMatchingInput()) {
        registers_.write(("$" + Twine(number)).str(), values[constraint.MatchingInput], false);
      }
    }
    return none_of(constraints, [](const auto &constraint) { return constraint.isIndirect; });
  }

  void return_outputs() {
    SmallVector<Value *> values;
    for (AllocaInst *slot : outputs_) {
      values.push_back(builder_.CreateLoad(slot->getAllocatedType(), slot));
    }
    if (values.size() > 1) {
      builder_.CreateAggregateRet(values.data(), values.size());
    } else {
      builder_.CreateRet(values.empty() ? nullptr : values[0]);
    }
  }

  // Bus counting and hostile mode would take a register in memory for an access of the program's.
  void promote_registers() {
    SmallVector<AllocaInst *> slots;
    for (Instruction &instruction : function_.getEntryBlock()) {
      auto *slot = dyn_cast<AllocaInst>(&instruction);
      if (slot && isAllocaPromotable(slot)) slots.push_back(slot);
    }
    DominatorTree dominators(function_);
    PromoteMemToReg(slots, dominators);
  }

  bool lower(const PtxStatement &statement) {
    switch (statement.kind) {
      case PtxStatement::kOpenScope: registers_.open_scope(); return true;
      case PtxStatement::kCloseScope: registers_.close_scope(); return true;
      case PtxStatement::kLabel: continue_in(labels_[statement.name]); return true;
      case PtxStatement::kDeclaration: return declare(statement);
      case PtxStatement::kInstruction: break;
    }
    return statement.guard.empty() ? lower_instruction(statement) : lower_guarded(statement);
  }

  void continue_in(BasicBlock *block) {
    builder_.CreateBr(block);
    builder_.SetInsertPoint(block);
  }

  // "r<3>" declares r0, r1 and r2.
  bool declare(const PtxStatement &statement) {
    const std::optional<PtxType> type = PtxType::named(statement.name.substr(1));
    if (!type) return false;
    Value *zero = Constant::getNullValue(type->in_ir(function_.getContext()));
    for (const PtxOperand &operand : statement.operands) {
      if (operand.form != PtxOperand::kPlain || operand.parts.empty()) return false;
      const auto [name, range] = operand.parts[0].split('<');
      uint16_t count = 0;
      if (range.empty()) {
        registers_.declare(name, zero);
      } else if (range.drop_back().getAsInteger(10, count)) {
        return false;
      }
      for (const unsigned index : seq<unsigned>(count))
        registers_.declare(name + Twine(index), zero);
    }
    return true;
  }

  bool lower_guarded(const PtxStatement &statement) {
    Value *condition = registers_.read(statement.guard, builder_.getInt1Ty());
    if (!condition) return false;
    BasicBlock *guarded = new_block();
    BasicBlock *after = new_block();
    builder_.CreateCondBr(condition, guarded, after);
    builder_.SetInsertPoint(guarded);
    if (!lower_instruction(statement)) return false;
    continue_in(after);
    return true;
  }

  bool lower_branch(const PtxStatement &statement) {
    if (statement.operands.size() != 1 || statement.operands[0].parts.size() != 1) return false;
    BasicBlock *target = labels_.lookup(statement.operands[0].parts[0]);
    if (!target) return false;
    builder_.CreateBr(target);
    builder_.SetInsertPoint(new_block());
    return true;
  }

  bool lower_instruction(const PtxStatement &statement) {
    if (statement.name == "bra" || statement.name == "bra.uni") return lower_branch(statement);
    PtxInstruction ptx(statement, builder_, registers_);
    const PtxRule *rule = find_rule(ptx);
    if (rule) rule->lower(builder_, ptx);
    return rule && ptx.is_lowered();
  }

  const InlineAsm &code_;
  Function &function_;
  LaneBuilder builder_;
  PtxRegisters registers_;
  SmallVector<AllocaInst *> outputs_;
  StringMap<BasicBlock *> labels_;
};

void lower_uses(Module &program, const InlineAsm &code, ArrayRef<CallInst *> calls) {
  Function *function =
      Function::Create(code.getFunctionType(), GlobalValue::InternalLinkage, "asm", program);
  const std::optional<std::string> unknown = AsmTranslator(code, *function).run();
  for (CallInst *call : calls) {
    if (unknown) {
      pass::add_attribute(*call, kUnknownPtxAttribute, *unknown);
      continue;
    }
    call->setCalledFunction(function);
    call->setAttributes({});
    InlineFunctionInfo unused;
    InlineFunction(*call, unused);
  }
  function->eraseFromParent();
}

}  // namespace

void lower_inline_ptx(Module &program) {
  MapVector<const InlineAsm *, SmallVector<CallInst *>> uses;
  for (Function &function : program) {
    hoist_locals(function);
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (call && call->isInlineAsm())
        uses[cast<InlineAsm>(call->getCalledOperand())].push_back(call);
    }
  }
  for (const auto &[code, calls] : uses) lower_uses(program, *code, calls);
}

}  // namespace hostrpc::cpu
