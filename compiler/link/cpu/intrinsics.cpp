// Replaces NVVM's intrinsics and CUDA's system calls with plain IR and calls of services.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <optional>

#include "compiler/link/cpu/steps.h"
#include "compiler/pass/ir/building.h"
#include "cpu-device/common/limits.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

std::optional<size_t> register_offset(StringRef name) {
  const auto [base, axis] = name.split('.');
  const auto offset = StringSwitch<std::optional<size_t>>(base)
                          .Case("tid", offsetof(Registers, tid))
                          .Case("ntid", offsetof(Registers, ntid))
                          .Case("ctaid", offsetof(Registers, ctaid))
                          .Case("nctaid", offsetof(Registers, nctaid))
                          .Case("laneid", offsetof(Registers, laneid))
                          .Case("warpid", offsetof(Registers, warpid))
                          .Case("smid", offsetof(Registers, smid))
                          .Case("gridid", offsetof(Registers, gridid))
                          .Case("dynamic_smem_size", offsetof(Registers, dynamic_smem_size))
                          .Case("envreg1", offsetof(Registers, workspace) + sizeof(uint32_t))
                          .Case("envreg2", offsetof(Registers, workspace))
                          .Default(std::nullopt);
  const size_t index = StringRef("xyz").find(axis);
  if (!offset || index == StringRef::npos) return std::nullopt;
  return *offset + index * sizeof(uint32_t);
}

Value *lower_lane_mask(LaneBuilder &builder, StringRef relation) {
  Value *equal = builder.CreateShl(builder.getInt32(1), lower_special_register(builder, "laneid"));
  Value *less = builder.CreateSub(equal, builder.getInt32(1));
  if (relation == "eq") return equal;
  if (relation == "lt") return less;
  if (relation == "le") return builder.CreateOr(less, equal);
  if (relation == "ge") return builder.CreateNot(less);
  return relation == "gt" ? builder.CreateNot(builder.CreateOr(less, equal)) : nullptr;
}

std::optional<WarpOp> warp_operation(StringRef name) {
  return StringSwitch<std::optional<WarpOp>>(name)
      .Case("bar.warp.sync", WarpOp::kSync)
      .StartsWith("shfl.sync.idx.", WarpOp::kShuffleIndex)
      .StartsWith("shfl.sync.up.", WarpOp::kShuffleUp)
      .StartsWith("shfl.sync.down.", WarpOp::kShuffleDown)
      .StartsWith("shfl.sync.bfly.", WarpOp::kShuffleXor)
      .Case("vote.ballot.sync", WarpOp::kBallot)
      .Case("vote.all.sync", WarpOp::kAll)
      .Case("vote.any.sync", WarpOp::kAny)
      .Case("vote.uni.sync", WarpOp::kUniform)
      .StartsWith("match.any.sync.", WarpOp::kMatchAny)
      .StartsWith("match.all.sync.", WarpOp::kMatchAll)
      .Default(std::nullopt);
}

// Knows only barriers for the whole block. One with a count of threads ends in ".count".
std::optional<BarrierOp> barrier_operation(StringRef name) {
  if (!name.consume_front("barrier.cta.") || !name.ends_with(".all")) return std::nullopt;
  return StringSwitch<std::optional<BarrierOp>>(name)
      .StartsWith("sync.", BarrierOp::kSync)
      .StartsWith("red.popc.", BarrierOp::kCount)
      .StartsWith("red.and.", BarrierOp::kAnd)
      .StartsWith("red.or.", BarrierOp::kOr)
      .Default(std::nullopt);
}

// Calls `service` with `operation`, then the operands, then zeros up to `count` arguments.
Value *forward(LaneBuilder &builder, Service service, Value *operation, Operands operands,
               size_t count, Type *result) {
  SmallVector<Value *> arguments{operation};
  append_range(arguments, operands);
  arguments.resize(count, builder.getInt64(0));
  return builder.from_word(builder.call_service(service, arguments), result);
}

// The result for a mask of just the caller; null where it is not worth knowing.
Value *result_for_own_mask(LaneBuilder &builder, WarpOp operation, Operands operands,
                           Type *result) {
  // A shuffle may read a lane that its mask leaves out.
  if (result->isStructTy() || is_shuffle(operation)) return nullptr;
  switch (operation) {
    case WarpOp::kSync:
    case WarpOp::kMatchAny: return operands[0];
    case WarpOp::kBallot:
      return builder.CreateSelect(operands[1], operands[0], builder.getInt32(0));
    case WarpOp::kUniform: return builder.getTrue();
    default: return operands[1];
  }
}

// A lane that acts alone calls nothing.
Value *lower_warp_operation(LaneBuilder &builder, WarpOp operation, Operands operands,
                            Type *result) {
  const auto call = [&] {
    return forward(builder, Service::kWarp, builder.word(operation), operands, 5, result);
  };
  Value *if_alone = result_for_own_mask(builder, operation, operands, result);
  if (!if_alone) return call();
  Instruction *original = &*builder.GetInsertPoint();
  BasicBlock *start = original->getParent();
  Value *has_others = builder.CreateICmpNE(operands[0], lower_lane_mask(builder, "eq"));
  Instruction *with_others = SplitBlockAndInsertIfThen(has_others, original->getIterator(), false);
  builder.SetInsertPoint(with_others);
  Value *if_not_alone = call();
  if (result->isVoidTy()) return if_not_alone;
  builder.SetInsertPoint(original);
  PHINode *either = builder.CreatePHI(result, 2);
  either->addIncoming(if_alone, start);
  either->addIncoming(if_not_alone, with_others->getParent());
  return either;
}

Value *lower_nvvm(LaneBuilder &builder, StringRef name, Operands operands, Type *result) {
  if (name.consume_front("read.ptx.sreg.")) {
    Value *value = lower_special_register(builder, name);
    return value ? builder.CreateZExtOrTrunc(value, result) : nullptr;
  }
  if (const auto operation = warp_operation(name)) {
    return lower_warp_operation(builder, *operation, operands, result);
  }
  if (const auto operation = barrier_operation(name)) {
    return forward(builder, Service::kBarrier, builder.word(*operation), operands, 3, result);
  }
  if (name == "activemask") {
    return builder.from_word(builder.call_service(Service::kActiveMask), result);
  }
  if (name == "exit") return builder.call_service(Service::kExit);
  // PTX allows a sleep of any length from zero to twice the request.
  if (name == "nanosleep") return builder.call_service(Service::kYield);
  if (name.consume_front("isspacep.")) return lower_is_in_space(builder, name, operands[0]);
  const Opcode opcode(name);
  if (opcode[0] == "membar") return lower_fence(builder, opcode);
  // The scoped intrinsics do not say whether they are signed; the NVPTX back end takes them to be.
  if (opcode[0] == "atomic" && opcode[2] == "gen") {
    return lower_atomic(builder, opcode, opcode[1], /*is_unsigned=*/false, operands);
  }
  return lower_math(builder, opcode, operands, result);
}

// Gives a system call a body, as its address may be taken.
void define_system_call(Module &program, StringRef name, Service service, size_t arguments) {
  Function *function = program.getFunction(name);
  if (!function || !function->isDeclaration() || function->arg_size() < arguments) return;
  function->setLinkage(GlobalValue::InternalLinkage);
  LLVMContext &context = program.getContext();
  Instruction *end = new UnreachableInst(context, BasicBlock::Create(context, "", function));
  LaneBuilder builder(end);
  SmallVector<Value *> operands(make_pointer_range(function->args()));
  operands.resize(arguments);
  Type *type = function->getReturnType();
  Value *result = builder.from_word(builder.call_service(service, operands), type);
  builder.CreateRet(type->isVoidTy() ? nullptr : result);
  end->eraseFromParent();
}

}  // namespace

Value *lower_special_register(LaneBuilder &builder, StringRef name) {
  if (const auto offset = register_offset(name)) {
    return builder.read_register(*offset, builder.getInt32Ty());
  }
  if (name == "warpsize") return builder.getInt32(kWarpLanes);
  if (name == "nwarpid") return builder.getInt32(kMaxBlockLanes / kWarpLanes);
  if (is_contained({"clock", "clock64", "globaltimer", "globaltimer.lo", "globaltimer_lo"}, name)) {
    return builder.call_service(Service::kClock);
  }
  if (name == "clock_hi" || name == "globaltimer_hi") {
    return builder.CreateLShr(builder.call_service(Service::kClock), 32);
  }
  if (name.consume_front("lanemask.") || name.consume_front("lanemask_")) {
    return lower_lane_mask(builder, name);
  }
  return nullptr;
}

Value *lower_fence(LaneBuilder &builder, const Opcode &opcode) {
  if (opcode.has("proxy")) return nullptr;
  const bool is_sequential = opcode[0] == "membar" || opcode.has("sc");
  // A block never leaves its worker's thread.
  FenceInst *fence = builder.CreateFence(
      is_sequential ? AtomicOrdering::SequentiallyConsistent : AtomicOrdering::AcquireRelease,
      opcode.has("cta") ? SyncScope::SingleThread : SyncScope::System);
  note_ptx_ordering(*fence, opcode);
  return fence;
}

Value *lower_atomic(LaneBuilder &builder, const Opcode &opcode, StringRef operation,
                    bool is_unsigned, Operands operands) {
  constexpr AtomicOrdering kOrder = AtomicOrdering::SequentiallyConsistent;
  const auto noted = [&](Instruction *atomic) {
    note_ptx_ordering(*atomic, opcode);
    return atomic;
  };
  if (operation == "cas" && operands.size() == 3) {
    return builder.CreateExtractValue(
        noted(
            builder.CreateAtomicCmpXchg(operands[0], operands[1], operands[2], {}, kOrder, kOrder)),
        0);
  }
  if (operands.size() != 2) return nullptr;
  const bool is_float = operands[1]->getType()->isFPOrFPVectorTy();
  const auto kind = StringSwitch<AtomicRMWInst::BinOp>(operation)
                        .Case("add", is_float ? AtomicRMWInst::FAdd : AtomicRMWInst::Add)
                        .Case("exch", AtomicRMWInst::Xchg)
                        .Case("and", AtomicRMWInst::And)
                        .Case("or", AtomicRMWInst::Or)
                        .Case("xor", AtomicRMWInst::Xor)
                        .Case("max", is_unsigned ? AtomicRMWInst::UMax : AtomicRMWInst::Max)
                        .Case("min", is_unsigned ? AtomicRMWInst::UMin : AtomicRMWInst::Min)
                        .Case("inc", AtomicRMWInst::UIncWrap)
                        .Case("dec", AtomicRMWInst::UDecWrap)
                        .Default(AtomicRMWInst::BAD_BINOP);
  if (kind == AtomicRMWInst::BAD_BINOP) return nullptr;
  if (is_float && kind != AtomicRMWInst::FAdd && kind != AtomicRMWInst::Xchg) return nullptr;
  return noted(builder.CreateAtomicRMW(kind, operands[0], operands[1], {}, kOrder));
}

void lower_intrinsics(Module &program) {
  define_system_call(program, "malloc", Service::kMalloc, 1);
  define_system_call(program, "free", Service::kFree, 1);
  define_system_call(program, "__assertfail", Service::kAssertFail, 4);

  for (Function &function : program) hoist_locals(function);
  for (Function &intrinsic : program) {
    StringRef name = intrinsic.getName();
    if (!name.consume_front("llvm.nvvm.")) continue;
    for (User *user : make_early_inc_range(intrinsic.users())) {
      auto *call = cast<CallInst>(user);
      LaneBuilder builder(call);
      Value *lowered =
          lower_nvvm(builder, name, SmallVector<Value *>(call->args()), call->getType());
      if (!lowered) continue;
      pass::replace_instruction(*call, lowered);
    }
  }
}

}  // namespace hostrpc::cpu
