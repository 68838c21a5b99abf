// Host functions that device code reaches through a pointer. A call compares its pointer with the
// tokens, which keeps each function's name and contract, and sends a pointer that is none of the
// device's to the host.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>

#include "compiler/common/records.h"
#include "compiler/common/signature_record.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// The front end marks each call that it sees, but the optimiser makes more out of indirect ones.
void copy_records(const Function &callee, CallBase &call) {
  for (const StringRef key : records::kOfCallee) {
    call.removeFnAttr(key);
    if (callee.hasFnAttribute(key)) call.addFnAttr(callee.getFnAttribute(key));
  }
}

bool can_be_target(const Function &host_function, const CallBase &call) {
  const auto signature =
      records::decode(host_function.getFnAttribute(records::kSignature).getValueAsString());
  return signature && host_function.getFunctionType() == call.getFunctionType() &&
         records::describes(*signature, call);
}

// A pointer that the host handed over must equal one that the kernel took.
void compare_host_addresses(Module &program, CallTable &table) {
  Function *marker = program.getFunction(records::kComparedPointer);
  if (marker == nullptr) return;
  for (User *user : make_early_inc_range(marker->users())) {
    auto *call = cast<CallInst>(user);
    IRBuilder<> builder(call);
    replace_instruction(*call, host_address(builder, call->getArgOperand(0), table));
  }
  marker->eraseFromParent();
}

bool is_from_constants(const Value &pointer) {
  SmallVector<const Value *> sources;
  getUnderlyingObjects(&pointer, sources);
  return all_of(sources, [](const Value *source) {
    const auto *load = dyn_cast<LoadInst>(source);
    const auto *table =
        load != nullptr ? dyn_cast<GlobalVariable>(getUnderlyingObject(load->getPointerOperand()))
                        : nullptr;
    return isa<Constant>(source) ||
           (table != nullptr && table->isConstant() && table->hasDefinitiveInitializer());
  });
}

// Whether some source file's host code makes a pointer of the call's type.
bool host_has_such_pointers(const CallBase &call) {
  const NamedMDNode *types = call.getModule()->getNamedMetadata(records::kHostPointers);
  return types != nullptr && any_of(types->operands(), [&](const MDNode *type) {
           return cast<MDString>(type->getOperand(0))->getString() ==
                  call.getFnAttr(records::kSignature).getValueAsString();
         });
}

CallInst *call_through_host(IRBuilder<> &builder, CallInst &call, CallTable &table) {
  SmallVector<Value *> arguments(call.args());
  arguments.push_back(host_address(builder, call.getCalledOperand(), table));
  const auto types = map_to_vector(arguments, [](const Value *value) { return value->getType(); });
  Value *marker =
      call.getModule()->getOrInsertFunction(kThroughPointer, builder.getVoidTy()).getCallee();
  CallInst *forwarded =
      builder.CreateCall(FunctionType::get(call.getType(), types, false), marker, arguments);
  forwarded->setAttributes(call.getAttributes());
  add_attribute(*forwarded, records::kName, "(function pointer)");
  add_attribute(*forwarded, records::kOrigin, records::kUser);
  add_attribute(*forwarded, kInCase);
  return forwarded;
}

// A program that only ever calls the device's functions keeps its plain calls.
void add_path_to_host(CallInst &call, ArrayRef<Function *> device_targets, CallTable &table) {
  Value *pointer = call.getCalledOperand();
  if (!call.hasFnAttr(records::kSignature) || is_from_constants(*pointer)) return;
  const auto candidates = to_vector(make_filter_range(device_targets, [&](const Function *target) {
    return target->arg_size() == call.getFunctionType()->getNumParams();
  }));
  if (!host_has_such_pointers(call) && any_of(candidates, [&](const Function *target) {
        return target->getFunctionType() == call.getFunctionType();
      })) {
    return;
  }
  IRBuilder<> builder(&call);
  Value *is_hosts = builder.CreateIsNotNull(pointer);
  for (Function *candidate : candidates)
    is_hosts = builder.CreateAnd(is_hosts, builder.CreateICmpNE(pointer, candidate));
  replace_if(call, is_hosts,
             [&](IRBuilder<> &branch) { return call_through_host(branch, call, table); });
  if (!candidates.empty()) return;
  // Only null is left, and an indirect call would keep ptxas from sizing the stack.
  IRBuilder<>(&call).CreateIntrinsic(Intrinsic::trap, {});
  replace_instruction(call, PoisonValue::get(call.getType()));
}

}  // namespace

void lower_code_pointers(Module &program, const ForwardList &forward_only, CallTable &table) {
  for (CallInst *call : calls_of_declarations(program)) {
    const auto &callee = *cast<Function>(call->getCalledOperand());
    if (!call->getAttributes().hasFnAttr(records::kName) && callee.hasFnAttribute(records::kName))
      copy_records(callee, *call);
  }
  std::vector<std::pair<Function *, Function *>> tokens;
  std::vector<Function *> device_targets;
  for (Function *function : to_vector(make_pointer_range(program))) {
    if (!is_indirect_target(*function)) continue;
    if (function->isDeclaration() && function->hasFnAttribute(records::kName)) {
      tokens.emplace_back(function, make_token(*function));
    } else {
      device_targets.push_back(function);
    }
  }
  compare_host_addresses(program, table);

  for (CallBase *call : indirect_calls(program)) {
    for (const auto &[function, token] : tokens) {
      if (!can_be_target(*function, *call)) continue;
      CallBase &direct = versionCallSite(*call, token, nullptr);
      direct.setCalledFunction(function);
      copy_records(*function, direct);
      add_attribute(direct, kInCase);
    }
    if (!forward_only.is_restricted())
      add_path_to_host(*cast<CallInst>(call), device_targets, table);
  }
}

}  // namespace hostrpc::pass
