// The calls that may be on a stream over device memory, as fmemopen and open_memstream make.
#include "compiler/common/records.h"
#include "compiler/pass/ir/thread_state.h"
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
    if (!call->hasFnAttr(records::kName) && !is_through_pointer(*call)) continue;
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
    const SmallVector<Value *> streams = possible_streams(*call, callee);
    for (Value *stream : streams) {
      Value *entered = call_adapter(before, "enter_stream", opener, before.getPtrTy(),
                                    {stream, flushes, stream_owner_address(before)});
      call_adapter(after, "leave_stream", opener, after.getVoidTy(), {flushes, entered});
    }
    // A function may also find a stream in a struct, or have kept one. The C library's do neither.
    if (!callee.has_library_contract && name != "fflush" && (callee.is_users || streams.empty()))
      call_adapter(after, "catch_up", opener, after.getVoidTy(), {stream_owner_address(after)});
    if (name == "fflush" && call->arg_size() == 1 && !is_standard_stream(*call->getArgOperand(0)))
      call_adapter(after, "after_fflush", name, after.getVoidTy(), {call->getArgOperand(0)});
  }
}

}  // namespace hostrpc::pass
