// Lets hostile mode take over each access that may be of pinned memory. The instruction stays, and
// is pointed at scratch space when the device has done its work. This comes after optimisation, so
// the code is otherwise that of a default link.
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/link/cpu/steps.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

// The most that a masked access or a function of libm touches through one pointer.
constexpr uint64_t kMostBytesOfImport = 64;

class Interceptor {
 public:
  explicit Interceptor(Function &function)
      : function_(function), layout_(function.getDataLayout()) {}

  void run() {
    const std::vector<Instruction *> originals(pointer_iterator(inst_begin(function_)),
                                               pointer_iterator(inst_end(function_)));
    for (Instruction *instruction : originals) intercept(*instruction);
    step_in_loops();
  }

 private:
  void intercept(Instruction &instruction) {
    if (auto *load = dyn_cast<LoadInst>(&instruction)) {
      // No running kernel writes what an invariant load reads, such as a special register.
      if (load->hasMetadata(LLVMContext::MD_invariant_load)) return;
      redirect(*load, load->getOperandUse(LoadInst::getPointerOperandIndex()));
    } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
      redirect(*store, store->getOperandUse(StoreInst::getPointerOperandIndex()));
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
      LaneBuilder builder(&instruction);
      builder.call_service(Service::kHostileStep, {builder.getTrue()});
      settle_around(instruction, instruction.getOperand(0),
                    layout_.getTypeStoreSize(instruction.getOperand(1)->getType()));
    } else if (auto *copy_or_fill = dyn_cast<MemIntrinsic>(&instruction)) {
      shorten(*copy_or_fill);
    } else if (auto *call = dyn_cast<CallInst>(&instruction)) {
      settle_arguments(*call);
    }
  }

  void redirect(Instruction &access, Use &pointer) {
    const bool is_strong = access.isAtomic() || access.isVolatile();
    if (!is_strong && !may_be_pinned(pointer)) return;
    const uint64_t bytes = layout_.getTypeStoreSize(getLoadStoreType(&access));
    Value *space = scratch(bytes, getLoadStoreAlignment(&access));
    LaneBuilder builder(&access);
    auto *store = dyn_cast<StoreInst>(&access);
    if (store) builder.CreateAlignedStore(store->getValueOperand(), space, store->getAlign());
    Value *address =
        builder.call_service(store ? Service::kHostileStore : Service::kHostileLoad,
                             {pointer, space, builder.getInt64(bytes), builder.getInt1(is_strong)});
    pointer.set(builder.from_word(address, pointer->getType()));
    // What the alias metadata says of the old pointer does not hold for the new one.
    access.setAAMetadata(AAMDNodes());
  }

  void shorten(MemIntrinsic &call) {
    LaneBuilder builder(&call);
    Value *left = nullptr;
    if (auto *copy = dyn_cast<MemTransferInst>(&call)) {
      if (!may_be_pinned(copy->getRawDest()) && !may_be_pinned(copy->getRawSource())) return;
      left = builder.call_service(Service::kHostileCopy,
                                  {copy->getRawDest(), copy->getRawSource(), copy->getLength(),
                                   builder.getInt1(copy->isVolatile())});
    } else {
      if (!may_be_pinned(call.getRawDest())) return;
      left = builder.call_service(Service::kHostileFill,
                                  {call.getRawDest(), call.getArgOperand(1), call.getLength()});
    }
    call.setLength(builder.from_word(left, call.getLength()->getType()));
  }

  void settle_arguments(CallInst &call) {
    const Function *callee = call.getCalledFunction();
    const bool is_import = callee && callee->isDeclaration() && call.mayReadOrWriteMemory();
    for (const Use &argument : call.args()) {
      if (Type *copied = call.getParamByValType(argument.getOperandNo())) {
        settle_around(call, argument, layout_.getTypeAllocSize(copied));
      } else if (is_import && argument->getType()->isPointerTy()) {
        settle_around(call, argument, kMostBytesOfImport);
      }
    }
  }

  // An instruction that uses memory itself must find the lane's stores there, and leave no stale
  // value.
  static void settle_around(Instruction &instruction, Value *pointer, uint64_t bytes) {
    if (!may_be_pinned(pointer)) return;
    for (Instruction *before : {&instruction, instruction.getNextNode()}) {
      LaneBuilder builder(before);
      builder.call_service(Service::kHostileSettle, {pointer, builder.getInt64(bytes)});
    }
  }

  // Stores must arrive even if the lane goes on to a loop that touches no memory.
  void step_in_loops() {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> back_edges;
    FindFunctionBackedges(function_, back_edges);
    for (const BasicBlock *end : make_first_range(back_edges)) {
      LaneBuilder builder(const_cast<Instruction *>(end->getTerminator()));
      builder.call_service(Service::kHostileStep, {builder.getFalse()});
    }
  }

  // One local serves all of the function's accesses.
  Value *scratch(uint64_t bytes, Align alignment) {
    LaneBuilder builder(&*function_.getEntryBlock().begin());
    if (!scratch_) scratch_ = builder.CreateAlloca(builder.getInt8Ty());
    scratch_bytes_ = std::max(scratch_bytes_, bytes);
    scratch_->setAllocatedType(ArrayType::get(builder.getInt8Ty(), scratch_bytes_));
    scratch_->setAlignment(std::max(scratch_->getAlign(), alignment));
    return scratch_;
  }

  Function &function_;
  const DataLayout &layout_;
  AllocaInst *scratch_ = nullptr;
  uint64_t scratch_bytes_ = 0;
};

}  // namespace

void add_hostile_accesses(Module &program) {
  for (Function &function : program) {
    if (function.isDeclaration()) continue;
    forget_memory_effects(function);
    Interceptor(function).run();
  }
}

}  // namespace hostrpc::cpu
