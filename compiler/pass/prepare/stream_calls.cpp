// The calls that may be on a stream over device memory, as fmemopen and open_memstream make.
#include "compiler/common/records.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

bool is_standard_stream(const Value &stream) {
  const auto *load = dyn_cast<LoadInst>(&stream);
  const auto *variable =
      load != nullptr ? dyn_cast<GlobalVariable>(load->getPointerOperand()->stripPointerCasts())
                      : nullptr;
  return variable != nullptr && is_contained(kStreams, variable->getName());
}

// Where the source's types are not recorded, any handle may be one.
SmallVector<Value *> possible_streams(const CallInst &call, const Callee &callee) {
  SmallVector<Value *> streams;
  for (const auto [index, type, use] :
       enumerate(callee.signature.parameters, callee.use.parameters)) {
    const bool is_handle = use && use->extent == Extent::kNone;
    const bool is_untyped = type.pointee.kind == contracts::Kind::kUnknown ||
                            type.pointee.kind == contracts::Kind::kVoid;
    if (type.pointee.kind != contracts::Kind::kOpaque && !(is_handle && is_untyped)) continue;
    Value *stream = call.getArgOperand(callee.first_operand + index);
    if (!isa<Constant>(stream) && !is_standard_stream(*stream)) streams.push_back(stream);
  }
  return streams;
}

}  // namespace

void keep_streams_in_step(Module &program, Callees &callees, StringRef opener) {
  for (CallInst *call : calls_of_declarations(program)) {
    if (!call->hasFnAttr(records::kName)) continue;
    const Callee &callee = callees.of(*call);
    const StringRef name = callee.is_users ? "" : contracts::library_name(callee_symbol(*call));
    if (callee.runs_on_device ||
        callee.end_operand < callee.first_operand + callee.signature.parameters.size() ||
        is_contained({"feof", "ferror", "clearerr", "fileno"}, name))
      continue;
    IRBuilder<> before(call);
    IRBuilder<> after(call->getNextNode());
    after.SetCurrentDebugLocation(call->getDebugLoc());
    Value *flushes = before.getInt1(name == "fflush" || name == "fclose");
    for (Value *stream : possible_streams(*call, callee)) {
      Value *entered =
          call_adapter(before, "enter_stream", opener, before.getPtrTy(), {stream, flushes});
      call_adapter(after, "leave_stream", opener, after.getVoidTy(), {stream, flushes, entered});
    }
    if (name == "fflush" && call->arg_size() == 1 && !is_standard_stream(*call->getArgOperand(0)))
      call_adapter(after, "after_fflush", name, after.getVoidTy(), {call->getArgOperand(0)});
  }
}

}  // namespace hostrpc::pass
