
#include <llvm/Frontend/Offloading/Utility.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <bit>

#include "common/program/interface.h"
#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/formula.h"
#include "compiler/pass/plan/callee.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

constexpr Align kSlotAlignment = Align::Constant<8>();

// Keeps the attributes that say how a value is passed. The others may not hold once it has been
// through memory.
AttributeList passing_attributes(LLVMContext &context, AttributeList attributes, unsigned count) {
  const auto keep = [&](AttributeSet given) {
    AttrBuilder kept(context);
    for (const auto kind : {Attribute::ByVal, Attribute::StructRet, Attribute::SExt,
                            Attribute::ZExt, Attribute::Alignment}) {
      if (given.hasAttribute(kind)) kept.addAttribute(given.getAttribute(kind));
    }
    return AttributeSet::get(context, kept);
  };
  SmallVector<AttributeSet> parameters;
  for (unsigned i = 0; i < count; ++i) parameters.push_back(keep(attributes.getParamAttrs(i)));
  return AttributeList::get(context, {}, keep(attributes.getRetAttrs()), parameters);
}

}  // namespace

void Slots::store(Value *value) {
  builder_.CreateAlignedStore(value, take(value->getType()), kSlotAlignment);
}

Value *Slots::load(Type *type) {
  return builder_.CreateAlignedLoad(type, take(type), kSlotAlignment);
}

Value *Slots::take(Type *type) {
  const uint64_t offset = used_;
  used_ += bytes_for(type, builder_.GetInsertBlock()->getDataLayout());
  return builder_.CreatePtrAdd(memory_, builder_.getInt64(offset));
}

uint64_t Slots::bytes_for(Type *type, const DataLayout &layout) {
  return type->isVoidTy() ? 0 : alignTo(layout.getTypeAllocSize(type), kSlotAlignment);
}

uint64_t Slots::bytes_for(ArrayRef<Type *> arguments, Type *result, const DataLayout &layout) {
  uint64_t bytes = 0;
  for (Type *type : arguments) bytes += bytes_for(type, layout);
  return std::max(bytes, bytes_for(result, layout));
}

HostSide::HostSide(const Module &program)
    : module_(std::make_unique<Module>("hostrpc-program", program.getContext())),
      builder_(program.getContext()),
      data_(new GlobalVariable(*module_, builder_.getInt8Ty(), true, GlobalValue::PrivateLinkage,
                               builder_.getInt8(0), "hostrpc.data")) {
  module_->setTargetTriple(program.getTargetTriple());
  module_->setDataLayout(program.getDataLayout());
}

Function *HostSide::start_function(FunctionType *type, const Twine &name) {
  Function *function = Function::Create(type, GlobalValue::InternalLinkage, name, *module_);
  function->setUWTableKind(UWTableKind::Async);
  builder_.SetInsertPoint(BasicBlock::Create(module_->getContext(), "", function));
  return function;
}

// A function that returns null need not have set the count.
Value *HostSide::copy_result(CallInst &made, const ResultCopy &copy, StringRef source) {
  Function *thunk = made.getFunction();
  BasicBlock *copying = BasicBlock::Create(made.getContext(), "", thunk);
  BasicBlock *end = BasicBlock::Create(made.getContext(), "", thunk);
  builder_.CreateCondBr(builder_.CreateIsNull(&made), end, copying);
  builder_.SetInsertPoint(copying);
  const auto word_of = [&](const Term &term) {
    Value *value = term.op == Term::kResult ? &made : made.getArgOperand(term.operand);
    if (term.op == Term::kPointee)
      value = builder_.CreateAlignedLoad(builder_.getIntNTy(8 * term.bytes), value, Align());
    return pass::to_wire(builder_, value);
  };
  Value *bytes = copy.bytes.empty() ? builder_.getInt64(0)
                                    : pass::emit_formula(builder_, copy.bytes,
                                                         pass::Arithmetic::kWrapping, word_of);
  Value *name = builder_.CreateGlobalString(source);
  Value *readable =
      pass::call_runtime(builder_, "__hostrpc_program_readable", made.getType(),
                         {&made, bytes, builder_.getInt32(to_underlying(copy.kind)), name});
  for (const uint64_t offset : copy.string_fields) {
    pass::call_runtime(builder_, "__hostrpc_program_string_field", builder_.getVoidTy(),
                       {readable, builder_.getInt64(offset), name});
  }
  builder_.CreateBr(end);
  builder_.SetInsertPoint(end);
  PHINode *result = builder_.CreatePHI(made.getType(), 2);
  result->addIncoming(&made, made.getParent());
  result->addIncoming(readable, copying);
  return result;
}

uint32_t HostSide::add_thunk(const CallInst &call, const std::optional<ResultCopy> &copy,
                             bool uses_results) {
  PointerType *pointer = builder_.getPtrTy();
  Function *thunk =
      start_function(FunctionType::get(builder_.getVoidTy(), {pointer}, false), "hostrpc.thunk");
  Slots slots(builder_, thunk->getArg(0));
  const auto *named = dyn_cast<Function>(call.getCalledOperand());
  Value *callee = named != nullptr ? symbol(*named) : slots.load(pointer);
  SmallVector<Type *> types{pointer};
  SmallVector<Value *> arguments;
  for (const Value *argument : call.args()) {
    Value *value = slots.load(types.emplace_back(argument->getType()));
    if (uses_results && value->getType() == pointer)
      value = pass::call_runtime(builder_, "__hostrpc_program_original", pointer, {value});
    arguments.push_back(value);
  }
  CallInst *made = builder_.CreateCall(call.getFunctionType(), callee, arguments);
  made->setAttributes(passing_attributes(call.getContext(), call.getAttributes(), call.arg_size()));
  made->addFnAttr(Attribute::NoBuiltin);
  Value *result = made;
  if (copy)
    result =
        copy_result(*made, *copy, pass::callee_name(call) + " at " + pass::source_location(call));
  if (!call.getType()->isVoidTy()) Slots(builder_, thunk->getArg(0)).store(result);
  builder_.CreateRetVoid();
  exchange_bytes_ =
      std::max(exchange_bytes_, Slots::bytes_for(types, call.getType(), module_->getDataLayout()));
  thunks_.push_back(thunk);
  return thunks_.size() - 1;
}

void HostSide::add_entry(const Function &function, bool takes_list) {
  const ArrayRef<Type *> types = function.getFunctionType()->params();
  Type *result = function.getReturnType();
  Function *entry =
      start_function(FunctionType::get(result, types.drop_back(takes_list ? 1 : 0), takes_list),
                     "__hostrpc_entry_" + Twine(entries_.size()));
  entry->setAttributes(
      passing_attributes(function.getContext(), function.getAttributes(), entry->arg_size()));
  entry->setUWTableKind(UWTableKind::Async);
  Value *exchange =
      pass::call_runtime(builder_, "__hostrpc_program_begin_callback", builder_.getPtrTy(),
                         {builder_.CreateGlobalString(function.getName())});
  Slots slots(builder_, exchange);
  for (Argument &parameter : entry->args()) slots.store(&parameter);
  if (takes_list) {
    Value *list = builder_.CreateAlloca(builder_.getInt64Ty(), builder_.getInt32(3));
    builder_.CreateIntrinsic(Intrinsic::vastart, {list->getType()}, {list});
    slots.store(list);
  }
  pass::call_runtime(builder_, "__hostrpc_program_call_back", builder_.getVoidTy(),
                     {builder_.getInt32(entries_.size())});
  builder_.CreateRet(result->isVoidTy() ? nullptr : Slots(builder_, exchange).load(result));
  exchange_bytes_ =
      std::max(exchange_bytes_, Slots::bytes_for(types, result, module_->getDataLayout()));
  entries_.push_back(entry);
}

void HostSide::name_entry(StringRef name, uint64_t offset) {
  module_->appendModuleInlineAsm(
      formatv(".weak \"{0}\"\n.type \"{0}\", @function\n.set \"{0}\", {1} + {2}", name, kEntries,
              offset)
          .str());
}

Constant *HostSide::symbol(const GlobalValue &declaration) {
  if (GlobalValue *known = module_->getNamedValue(declaration.getName())) return known;
  if (const auto *function = dyn_cast<Function>(&declaration)) {
    return Function::Create(function->getFunctionType(), function->getLinkage(),
                            function->getName(), *module_);
  }
  return new GlobalVariable(*module_, builder_.getInt8Ty(), false, declaration.getLinkage(),
                            nullptr, declaration.getName());
}

Constant *HostSide::data_at(uint64_t offset) {
  return ConstantExpr::getGetElementPtr(builder_.getInt8Ty(), data_, builder_.getInt64(offset));
}

void HostSide::set_data(Constant *initial_values, uint64_t constant_bytes, uint64_t bytes,
                        ArrayRef<uint64_t> pointers) {
  data_->replaceInitializer(initial_values);
  constant_bytes_ = constant_bytes;
  data_bytes_ = bytes;
  pointers_ = pointers;
}

Constant *HostSide::private_constant(Constant *value) {
  return new GlobalVariable(*module_, value->getType(), true, GlobalValue::PrivateLinkage, value);
}

// Jumps of one size, so that the device finds an entry's number from its address.
Constant *HostSide::define_entries() {
  if (entries_.empty()) return ConstantPointerNull::get(builder_.getPtrTy());
  std::string code = formatv(".pushsection .text\n.balign {0}\n{1}:\n", kEntryBytes, kEntries);
  for (const GlobalValue *entry : entries_)
    code += formatv("jmp {0}\n.balign {1}\n", entry->getName(), kEntryBytes);
  module_->appendModuleInlineAsm(code + ".popsection");
  appendToUsed(*module_, entries_);
  GlobalVariable *start = module_->getOrInsertGlobal(kEntries, builder_.getInt8Ty());
  start->setVisibility(GlobalValue::HiddenVisibility);
  return start;
}

std::unique_ptr<Module> HostSide::finish(bool is_for_hip, const ThreadNeeds &threads) {
  LLVMContext &context = module_->getContext();
  // The vendor's runtime knows a kernel or a variable by the address of something on the host.
  const auto handle = [&](StringRef name, uint64_t bytes, uint32_t flags) -> Constant * {
    Type *type = ArrayType::get(builder_.getInt8Ty(), std::max<uint64_t>(bytes, 1));
    auto *variable = new GlobalVariable(*module_, type, false, GlobalValue::InternalLinkage,
                                        Constant::getNullValue(type), name);
    appendToUsed(*module_, {offloading::emitOffloadingEntry(
                               *module_, is_for_hip ? object::OFK_HIP : object::OFK_Cuda, variable,
                               name, bytes, flags, 0)});
    return variable;
  };
  static_assert(sizeof(Description) == 13 * sizeof(uint64_t) + sizeof threads);
  const auto thread_words = std::bit_cast<std::array<uint64_t, sizeof threads / 8>>(threads);
  Constant *description = ConstantStruct::getAnon(
      {module_->getOrInsertGlobal(is_for_hip ? "__hostrpc_program_hip" : "__hostrpc_program_cuda",
                                  builder_.getInt8Ty()),
       handle(kKernel, 0, offloading::OffloadGlobalEntry),
       handle(kLayout, sizeof(Layout), offloading::OffloadGlobalConstant), data_,
       builder_.getInt64(constant_bytes_),
       builder_.getInt64(module_->getDataLayout().getTypeAllocSize(data_->getValueType())),
       builder_.getInt64(data_bytes_), private_constant(ConstantDataArray::get(context, pointers_)),
       builder_.getInt64(pointers_.size()),
       private_constant(ConstantStruct::getAnon(context, thunks_)),
       builder_.getInt64(exchange_bytes_), define_entries(), builder_.getInt64(entries_.size()),
       ConstantDataArray::get(context, thread_words)});
  new GlobalVariable(*module_, description->getType(), true, GlobalValue::ExternalLinkage,
                     description, "__hostrpc_program");
  return std::move(module_);
}

}  // namespace hostrpc::program
