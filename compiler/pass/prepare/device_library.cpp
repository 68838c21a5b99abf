// The part of the C library that runs on the device.
#include <llvm/IR/Module.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/ir/result_uses.h"
#include "compiler/pass/ir/thread_state.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

Value *call_on_device(IRBuilder<> &builder, CallInst &call) {
  StringRef name = callee_symbol(call);
  if (name == "__errno_location") return errno_address(builder);
  SmallVector<Value *> arguments(call.args());
  if (name == "strtok") {
    name = "strtok_r";
    arguments.push_back(next_token_address(builder));
  }
  return call_runtime(builder, ("__hostrpc_libc_" + name).str(), call.getType(), arguments);
}

// Null if all are known to be the device's.
Value *test_pointers(IRBuilder<> &builder, CallInst &call, const Callee &callee) {
  Value *all_readable = nullptr;
  for (const auto [argument, use] : zip(call.args(), callee.use.parameters)) {
    if (!argument->getType()->isPointerTy() || (use && use->extent == Extent::kNone) ||
        is_device_memory(*argument))
      continue;
    Value *readable =
        call_runtime(builder, "__hostrpc_device_reads", builder.getInt1Ty(), {argument.get()});
    all_readable = all_readable != nullptr ? builder.CreateAnd(all_readable, readable) : readable;
  }
  return all_readable;
}

// fread stores a last, partial item too, which its result does not count. Asked for bytes, as it
// asks itself, it says exactly how many are to come back.
void read_bytes(CallInst &call) {
  Value *size = call.getArgOperand(1);
  if (auto *constant = dyn_cast<ConstantInt>(size); constant != nullptr && constant->isOne())
    return;
  IRBuilder<> builder(&call);
  Value *one = ConstantInt::get(size->getType(), 1);
  call.setArgOperand(2, builder.CreateMul(size, call.getArgOperand(2)));
  call.setArgOperand(1, one);
  builder.SetInsertPoint(call.getNextNode());
  Value *divisor = builder.CreateBinaryIntrinsic(Intrinsic::umax, size, one);
  Instruction *items = builder.Insert(BinaryOperator::CreateUDiv(&call, divisor));
  call.replaceUsesWithIf(items, [&](const Use &use) { return use.getUser() != items; });
}

// What no kernel can free, this one may be handing to the host to free.
bool may_be_freed(CallInst &call) {
  const ResultUses uses = find_result_uses(call);
  return uses.is_freed || uses.escapes;
}

// The kernel's free takes only blocks of its own heap. A result that is one of the arguments was
// not allocated.
void move_result_to_heap(CallInst &call) {
  add_attribute(call, kMovesResult);
  const auto uses = to_vector(make_pointer_range(call.uses()));
  IRBuilder<> builder(call.getNextNode());
  Value *is_allocated = builder.CreateIsNotNull(&call);
  for (Value *argument : call.args()) {
    if (argument->getType() == call.getType())
      is_allocated = builder.CreateAnd(is_allocated, builder.CreateICmpNE(&call, argument));
  }
  CallInst *duplicate = call_runtime(builder, "__hostrpc_libc_strdup", call.getType(), {&call});
  for (Use *use : uses) use->set(duplicate);
  builder.SetInsertPoint(duplicate);
  replace_if(*duplicate, builder.CreateNot(is_allocated),
             [&](IRBuilder<> & /*branch*/) { return &call; });
}

}  // namespace

void use_device_library(Module &program, const ForwardList &forward_only, Callees &callees,
                        CallTable &table) {
  for (CallInst *call : calls_of_declarations(program)) {
    const std::string_view name = contracts::library_name(callee_symbol(*call));
    if (!call->hasFnAttr(records::kName) && contracts::library().first_named(name) == nullptr)
      continue;
    const Callee &callee = callees.of(*call);
    if (callee.use.result_is_allocated && (callee.has_users_contract || may_be_freed(*call)))
      move_result_to_heap(*call);
    if (name == "fread" && callee.has_library_contract) {
      read_bytes(*call);
    }
    if (!callee.runs_on_device || callee.team != 0) continue;

    IRBuilder<> builder(call);
    Value *readable =
        forward_only.allows(callee_name(*call)) ? test_pointers(builder, *call, callee) : nullptr;
    replace_if(*call, readable, [&](IRBuilder<> &branch) { return call_on_device(branch, *call); });
    if (readable == nullptr) continue;
    table.require(Image::kReadableRanges);
    // A builtin has no record.
    add_attribute(*call, records::kName, callee_name(*call));
    add_attribute(*call, kInCase, kForHostPointer);
  }
}

}  // namespace hostrpc::pass
