// The C library's state that device code must follow: the streams, the locale and errno.
#include <cerrno>

#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/target.h"
#include "compiler/pass/ir/thread_state.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

constexpr StringLiteral kOnDevice = "__hostrpc_libc_";

bool depends_on_locale(StringRef symbol) {
  return symbol.consume_front(kOnDevice) &&
         is_contained({"isalnum", "isalpha", "isblank", "iscntrl", "isgraph", "islower", "isprint",
                       "ispunct", "isspace", "isupper", "tolower", "toupper", "strcasecmp",
                       "strncasecmp", "strcasestr"},
                      symbol);
}

Value *load_device_state(IRBuilder<> &builder, Module &program) {
  GlobalVariable *state = program.getNamedGlobal(kStateVariable);
  if (state == nullptr) {
    state = new GlobalVariable(program, builder.getPtrTy(), false, GlobalValue::ExternalLinkage,
                               nullptr, kStateVariable, nullptr, GlobalValue::NotThreadLocal,
                               target_of(program).global_space);
    state->addAttribute(kProvided);
  }
  return builder.CreateLoad(builder.getPtrTy(), state);
}

bool allocates(StringRef symbol) {
  return symbol == "malloc" || (symbol.consume_front(kOnDevice) &&
                                is_contained({"calloc", "strdup", "strndup", "wcsdup"}, symbol));
}

void set_errno_if_null(CallInst &call) {
  IRBuilder<> builder(call.getNextNode());
  Value *has_failed = builder.CreateIsNull(&call);
  // Null is a right answer to a request for no bytes.
  if (callee_symbol(call).ends_with("alloc")) {
    for (Value *factor : call.args())
      has_failed = builder.CreateAnd(has_failed, builder.CreateIsNotNull(factor));
  }
  Value *address = errno_address(builder);
  builder.CreateStore(builder.CreateSelect(has_failed, builder.getInt32(ENOMEM),
                                           builder.CreateLoad(builder.getInt32Ty(), address)),
                      address);
}

}  // namespace

void follow_library_state(Module &program, CallTable &table) {
  for (const StringRef name : kStreams) {
    const GlobalVariable *stream = program.getNamedGlobal(name);
    if (stream != nullptr && stream->isDeclaration() && !stream->use_empty())
      table.require(Image::kStreams);
  }
  for (CallInst *call : calls_of_declarations(program)) {
    if (!depends_on_locale(callee_symbol(*call))) continue;
    table.require(Image::kLocale);
    IRBuilder<> builder(call);
    SmallVector<Value *> arguments(call->args());
    arguments.push_back(call_runtime(builder, (kOnDevice + "locale").str(), builder.getPtrTy(),
                                     {load_device_state(builder, program)}));
    replace_if(*call, builder.CreateIsNotNull(arguments.back()), [&](IRBuilder<> &branch) {
      return call_runtime(branch, (callee_symbol(*call) + "_in").str(), call->getType(), arguments);
    });
  }
}

void report_full_heap(Module &program, ArrayRef<FoundCall> calls) {
  FunctionSet carriers;
  for (const FoundCall &call : calls) {
    if (call.carries_errno) carriers.insert(call.instruction->getFunction());
  }
  FunctionSet observers;
  for (const Function &kernel : make_filter_range(program, is_kernel)) {
    const FunctionSet functions = reachable_from(kernel);
    if (uses_errno(program, functions) ||
        any_of(functions, [&](const Function *function) { return carriers.contains(function); }))
      observers.insert_range(functions);
  }
  for (CallInst *call : calls_of_declarations(program)) {
    if (allocates(callee_symbol(*call)) && observers.contains(call->getFunction()))
      set_errno_if_null(*call);
  }
}

}  // namespace hostrpc::pass
