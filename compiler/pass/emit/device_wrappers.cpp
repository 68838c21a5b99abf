// Replaces each host call with a call of a device wrapper, which speaks the ABI.
#include <hostrpc/wire.h>

#include "compiler/pass/emit/emit.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/formula.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/ir/thread_state.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

Value *emit_kind(IRBuilder<> &builder, const DeviceArgument &argument, ArrayRef<Value *> words) {
  Value *kind = builder.getInt64(argument.kind);
  if (argument.ahead.empty()) return kind;
  // A size that comes out negative is too large to send ahead.
  Value *size = emit_formula(builder, argument.ahead, Arithmetic::kWrapping,
                             [&](const Term &term) { return words[term.operand]; });
  Value *bytes = builder.CreateBinaryIntrinsic(Intrinsic::umin, size, builder.getInt64(UINT32_MAX));
  return builder.CreateOr(builder.CreateShl(bytes, 32), kind);
}

auto sent_arguments(const HostCall &call) {
  return to_vector(make_pointer_range(make_filter_range(
      call.arguments, [](const DeviceArgument &argument) { return !argument.is_omitted; })));
}

bool sends_receipt(const HostCall &call) { return call.carries_errno && call.receipt != nullptr; }

bool acquires_afterwards(const HostCall &call) {
  const bool runtime_acquires = call.waits_for_buffers() && !call.order.is_self_contained;
  return call.order.acquires || (call.needs_acquire && !runtime_acquires);
}

Value *emit_send(IRBuilder<> &builder, const HostCall &call, Value *desc) {
  CallInst *send = nullptr;
  if (call.posts) {
    send = call_runtime(builder, "__kmpc_host_rpc_send", builder.getInt32Ty(), {desc});
  } else if (call.team != 0) {
    send = call_runtime(builder, kSendTogether, builder.getInt64Ty(),
                        {desc, builder.getInt32(call.team)});
  } else {
    send = call_runtime(builder, "__kmpc_host_rpc_send_and_wait", builder.getInt64Ty(), {desc});
  }
  send->setConvergent();
  return builder.CreateZExt(send, builder.getInt64Ty());
}

// A wrapper takes the call's number and its values. Then, for each located pointer, it takes the
// base and size of its object, and a list of further candidates. The kinds are constants in its
// body, so that the runtime folds to what the call needs. errno goes in as the last value and comes
// back beside the result, so that a kernel can keep it in a register. Likewise the thread's receipt
// goes in last of all, and is the result of a posted call.
void define_wrapper(Function &wrapper, const HostCall &call) {
  IRBuilder<> builder(BasicBlock::Create(wrapper.getContext(), "", &wrapper));
  PointerType *pointer = builder.getPtrTy();
  Value *null = ConstantPointerNull::get(pointer);
  const auto sent = sent_arguments(call);
  const unsigned num_values = sent.size();

  Value *arg_info = builder.CreateAlloca(ArrayType::get(pointer, num_values), nullptr, "arg_info");
  SmallVector<Value *> words;
  for (unsigned i = 0; i < num_values - (call.carries_errno ? 1 : 0); ++i)
    words.push_back(to_wire(builder, wrapper.getArg(1 + i)));
  llvm::Argument *next = wrapper.arg_begin() + 1 + num_values;
  for (unsigned i = 0; i < words.size(); ++i) {
    std::array<Value *, 3> object{null, builder.getInt64(0), null};
    if (sent[i]->is_located()) {
      for (Value *&field : object) field = next++;
    }
    builder.CreateStore(emit_arg_object(builder, object[0], emit_kind(builder, *sent[i], words),
                                        object[1], object[2]),
                        builder.CreateConstGEP1_32(pointer, arg_info, i));
  }

  Value *desc = call_runtime(builder, "__kmpc_host_rpc_get_desc", pointer,
                             {wrapper.getArg(0), builder.getInt32(num_values), arg_info});
  for (unsigned i = 0; i < words.size(); ++i) {
    call_runtime(builder, "__kmpc_host_rpc_add_arg", builder.getVoidTy(),
                 {desc, words[i], builder.getInt32(i)});
  }
  Value *error_number = call.carries_errno ? builder.CreateAlloca(builder.getInt32Ty()) : nullptr;
  if (call.carries_errno) {
    builder.CreateStore(wrapper.getArg(num_values), error_number);
    call_runtime(builder, "__kmpc_host_rpc_add_errno", builder.getVoidTy(),
                 {desc, error_number, builder.getInt32(num_values - 1)});
  }
  if (sends_receipt(call))
    call_runtime(builder, "__kmpc_host_rpc_add_receipt", builder.getVoidTy(), {desc, next});
  if (call.order.is_self_contained)
    call_runtime(builder, "__kmpc_host_rpc_set_self_contained", builder.getVoidTy(), {desc});
  Value *word = emit_send(builder, call, desc);
  Type *result_type = wrapper.getReturnType();
  if (!call.carries_errno) {
    builder.CreateRet(result_type->isVoidTy() ? nullptr : from_wire(builder, word, result_type));
    return;
  }
  Value *const both[] = {word, builder.CreateLoad(builder.getInt32Ty(), error_number)};
  builder.CreateAggregateRet(both, std::size(both));
}

Type *type_in_reply(IRBuilder<> &builder, const HostCall &call, const HostValue &result) {
  if (call.posts) return builder.getInt32Ty();
  if (!result.is_in_pieces()) return result.scalar;
  return result.is_returned_in_memory() ? builder.getVoidTy() : builder.getInt64Ty();
}

Function *create_wrapper(const HostCall &call, const Prototype &prototype,
                         ArrayRef<Value *> arguments) {
  IRBuilder<> builder(call.instruction->getContext());
  Type *result = call.carries_errno ? StructType::get(builder.getInt64Ty(), builder.getInt32Ty())
                                    : type_in_reply(builder, call, prototype.result);
  const auto types = map_to_vector(arguments, [](Value *value) { return value->getType(); });
  Function *wrapper =
      Function::Create(FunctionType::get(result, types, false), GlobalValue::InternalLinkage,
                       prototype.wrapper_name(), call.instruction->getModule());
  // Out of line, so that a call which is rarely taken adds little to its kernel.
  wrapper->addFnAttr(Attribute::NoInline);
  wrapper->setConvergent();
  wrapper->setDoesNotThrow();
  define_wrapper(*wrapper, call);
  return wrapper;
}

SmallVector<Value *> wrapper_arguments(IRBuilder<> &builder, const HostCall &call, Value *list) {
  Value *null = ConstantPointerNull::get(builder.getPtrTy());
  SmallVector<Value *> arguments{builder.getInt32(call.call_no)};
  for (const DeviceArgument *argument : sent_arguments(call))
    arguments.push_back(to_generic(builder, argument->value));
  if (call.carries_errno)
    arguments.back() = builder.CreateLoad(builder.getInt32Ty(), arguments.back());
  for (const DeviceArgument &argument : call.arguments) {
    if (!argument.is_located()) continue;
    Value *object = argument.object;
    arguments.push_back(object != nullptr ? to_generic(builder, object) : null);
    arguments.push_back(object != nullptr ? object_size(builder, *object) : builder.getInt64(0));
    arguments.push_back(object == nullptr && list != nullptr ? list : null);
  }
  if (sends_receipt(call))
    arguments.push_back(builder.CreateLoad(builder.getInt32Ty(), call.receipt));
  return arguments;
}

// Calls with the same key share a wrapper.
std::string wrapper_key(const HostCall &call, const Site &site) {
  const uint32_t manner[] = {site.prototype, call.team, call.posts, sends_receipt(call),
                             call.order.is_self_contained};
  std::string key = bytes_of(manner, std::size(manner)).str();
  for (const DeviceArgument &argument : call.arguments) {
    const uint32_t header[] = {argument.kind, argument.is_omitted,
                               static_cast<uint32_t>(argument.ahead.size())};
    key += bytes_of(header, std::size(header));
    key += bytes_of(argument.ahead.data(), argument.ahead.size());
  }
  return key;
}

// Returns what a wrapper without errno would have.
Value *take_errno(IRBuilder<> &builder, const HostCall &call, const HostValue &layout,
                  CallInst *both) {
  Value *address = call.arguments.back().value;
  Value *number = builder.CreateExtractValue(both, 1);
  if (call.may_reach_errno) {
    Value *sent = both->getArgOperand(sent_arguments(call).size());
    number = errno_after_call(builder, address, sent, number);
  }
  builder.CreateStore(number, address);
  Type *type = type_in_reply(builder, call, layout);
  return type->isVoidTy() ? nullptr : from_wire(builder, builder.CreateExtractValue(both, 0), type);
}

Value *assemble_result(IRBuilder<> &builder, const HostCall &call, const HostValue &layout,
                       Value *returned) {
  if (!layout.is_in_pieces()) return returned;
  if (!layout.is_returned_in_memory()) builder.CreateStore(returned, call.result_memory);
  if (!call.instruction->hasStructRetAttr())
    return builder.CreateLoad(call.instruction->getType(), call.result_memory);
  if (!layout.is_returned_in_memory()) {
    builder.CreateMemCpy(call.instruction->getArgOperand(0), Align(layout.alignment),
                         call.result_memory, Align(layout.alignment), layout.size);
  }
  return nullptr;
}

}  // namespace

void acquire_from_host(IRBuilder<> &builder) {
  call_runtime(builder, "__hostrpc_acquire", builder.getVoidTy(), {});
}

void rewrite_calls(Module &program, const CallTable &table, ArrayRef<HostCall> calls) {
  SetVector<Function *> list_users;
  for (const HostCall &call : calls) {
    if (any_of(call.arguments, std::mem_fn(&DeviceArgument::needs_list))) {
      list_users.insert(call.instruction->getFunction());
    }
  }
  const auto lists = add_object_lists(program, std::move(list_users));

  std::map<std::string, Function *> wrappers;
  for (const HostCall &call : calls) {
    const Site &site = table.sites()[call.call_no];
    const Prototype &prototype = table.prototypes()[site.prototype];
    IRBuilder<> builder(call.instruction);
    const auto arguments =
        wrapper_arguments(builder, call, lists.lookup(call.instruction->getFunction()));
    Function *&wrapper = wrappers[wrapper_key(call, site)];
    if (wrapper == nullptr) wrapper = create_wrapper(call, prototype, arguments);

    if (call.order.releases) call_runtime(builder, "__hostrpc_release", builder.getVoidTy(), {});
    CallInst *made = builder.CreateCall(wrapper, arguments);
    Value *result = call.carries_errno ? take_errno(builder, call, prototype.result, made) : made;
    // A reply shows that the thread's earlier calls have run.
    if (call.receipt != nullptr)
      builder.CreateStore(call.posts ? result : builder.getInt32(0), call.receipt);
    if (!call.posts) result = assemble_result(builder, call, prototype.result, result);
    if (!call.instruction->use_empty()) call.instruction->replaceAllUsesWith(result);
    if (acquires_afterwards(call)) acquire_from_host(builder);
    auto *callee = cast<Function>(call.instruction->getCalledOperand());
    call.instruction->eraseFromParent();
    if (callee->use_empty()) callee->eraseFromParent();
  }
  separate_listed_objects(program);
}

}  // namespace hostrpc::pass
