// Gives each kernel an entry with one signature, and lists kernels and variables for the runtime.
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/link/cpu/steps.h"
#include "cpu-device/common/image_format.h"
#include "cpu-device/common/limits.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

uint64_t launch_bound(const Function &kernel) {
  const StringRef extents = kernel.getFnAttribute("nvvm.maxntid").getValueAsString();
  if (extents.empty()) return kMaxBlockLanes;
  uint64_t threads = 1;
  for (const StringRef text : split(extents, ',')) {
    uint64_t extent = 1;
    if (!text.getAsInteger(10, extent)) threads *= extent;
  }
  return std::min<uint64_t>(threads, kMaxBlockLanes);
}

Expected<Kernel> add_entry(Function &function) {
  LLVMContext &context = function.getContext();
  const DataLayout &layout = function.getDataLayout();
  auto *type = FunctionType::get(Type::getVoidTy(context), {PointerType::get(context, 0)}, false);
  Kernel kernel{.name = function.getName().str(),
                .entry = Function::Create(type, GlobalValue::InternalLinkage,
                                          function.getName() + kEntrySuffix, function.getParent()),
                .parameters = {},
                .max_threads = launch_bound(function)};
  LaneBuilder builder(ReturnInst::Create(context, BasicBlock::Create(context, "", kernel.entry)));

  SmallVector<Value *> arguments;
  uint64_t offset = 0;
  for (Argument &parameter : function.args()) {
    const bool is_struct = parameter.hasByValAttr();
    Type *held = is_struct ? parameter.getParamByValType() : parameter.getType();
    const Align natural = layout.getABITypeAlign(held);
    offset = alignTo(offset, is_struct ? parameter.getParamAlign().value_or(natural) : natural);
    const uint64_t bytes = layout.getTypeAllocSize(held);
    kernel.parameters.insert(kernel.parameters.end(), {offset, bytes});
    Value *address = builder.CreatePtrAdd(kernel.entry->getArg(0), builder.getInt64(offset));
    arguments.push_back(is_struct ? address : builder.CreateLoad(held, address));
    offset += bytes;
    // The whole grid shares such a parameter, where other structs are copied for each lane.
    if (parameter.hasAttribute("nvvm.grid_constant")) parameter.removeAttr(Attribute::ByVal);
  }
  if (offset > kMaxParameterBytes) {
    return createStringError("the parameters of kernel '" + demangle(kernel.name) + "' take " +
                             Twine(offset) + " bytes; the limit is " + Twine(kMaxParameterBytes));
  }
  function.setCallingConv(CallingConv::C);
  builder.CreateCall(&function, arguments)
      ->setAttributes(function.getAttributes().removeFnAttributes(context));
  return kernel;
}

// Estimates from the IR, generously, the stack that the deepest chain of calls takes.
class FrameSizes {
 public:
  uint64_t deepest_from(Function &function) {
    // The zero stays while the function is being visited, so recursion adds nothing.
    if (const auto [known, is_new] = depths_.try_emplace(&function, 0); !is_new) {
      return known->second;
    }
    uint64_t deepest = 0;
    for (Function *callee : possible_callees(function)) {
      deepest = std::max(deepest, deepest_from(*callee));
    }
    return depths_[&function] = deepest + own_frame(function);
  }

 private:
  // A value that only the next instruction uses, as in a test of alignment, stays in a register.
  static bool may_be_spilled(const Instruction &value) {
    return value.getType()->isSized() &&
           any_of(value.users(), [&](const User *user) { return user != value.getNextNode(); });
  }

  static uint64_t own_frame(const Function &function) {
    constexpr uint64_t kLinkageBytes = 128;
    constexpr uint64_t kSlotBytes = 8;
    const DataLayout &layout = function.getDataLayout();
    uint64_t bytes = kLinkageBytes;
    for (const Argument &parameter : function.args()) {
      bytes += parameter.getPassPointeeByValueCopySize(layout);
    }
    uint64_t most_arguments = 0;
    for (const Instruction &instruction : instructions(function)) {
      if (may_be_spilled(instruction))
        bytes += alignTo(layout.getTypeAllocSize(instruction.getType()), kSlotBytes);
      if (const auto *call = dyn_cast<CallBase>(&instruction))
        most_arguments = std::max<uint64_t>(most_arguments, call->arg_size());
      if (const auto *local = dyn_cast<AllocaInst>(&instruction)) {
        bytes += local->getAllocationSize(layout).value_or(TypeSize::getZero()).getFixedValue() +
                 local->getAlign().value();
      }
    }
    return bytes + kSlotBytes * (function.arg_size() + most_arguments);
  }

  DenseMap<const Function *, uint64_t> depths_;
};

class TableWriter {
 public:
  explicit TableWriter(Module &program) : program_(program) {}

  Constant *number(uint64_t value) const {
    return ConstantInt::get(Type::getInt64Ty(program_.getContext()), value);
  }
  Constant *text(StringRef value) const {
    return place(ConstantDataArray::getString(program_.getContext(), value));
  }
  Constant *numbers(ArrayRef<uint64_t> values) const {
    return place(ConstantDataArray::get(program_.getContext(), values));
  }
  GlobalVariable *words(ArrayRef<Constant *> values) const {
    return place(ConstantStruct::getAnon(program_.getContext(), values));
  }

 private:
  GlobalVariable *place(Constant *value) const {
    return new GlobalVariable(program_, value->getType(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, value);
  }

  Module &program_;
};

}  // namespace

Expected<std::vector<Kernel>> add_kernel_entries(Module &program) {
  std::vector<Kernel> kernels;
  SmallVector<GlobalValue *> entries;
  for (Function &function : program) {
    if (function.isDeclaration() || function.getCallingConv() != CallingConv::PTX_Kernel) continue;
    Expected<Kernel> kernel = add_entry(function);
    if (!kernel) return kernel.takeError();
    entries.push_back(kernel->entry);
    kernels.push_back(std::move(*kernel));
  }
  appendToUsed(program, entries);
  return kernels;
}

std::vector<GlobalVariable *> keep_host_visible_variables(Module &program) {
  std::vector<GlobalVariable *> variables;
  for (GlobalVariable &variable : program.globals()) {
    if (variable.isDeclaration() || variable.getAddressSpace() == kSharedAddressSpace ||
        variable.getName().starts_with("llvm.")) {
      continue;
    }
    if (variable.isExternallyInitialized() || !variable.hasLocalLinkage()) {
      variables.push_back(&variable);
    }
  }
  appendToUsed(program, SmallVector<GlobalValue *>(variables.begin(), variables.end()));
  return variables;
}

std::vector<Function *> possible_callees(Function &caller) {
  std::vector<Function *> callees;
  bool calls_through_pointer = false;
  for (Instruction &instruction : instructions(caller)) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (!call || call->isInlineAsm()) continue;
    auto *callee = dyn_cast<Function>(call->getCalledOperand()->stripPointerCastsAndAliases());
    calls_through_pointer |= callee == nullptr;
    if (callee && !callee->isDeclaration()) callees.push_back(callee);
  }
  if (!calls_through_pointer) return callees;
  for (Function &function : *caller.getParent()) {
    if (!function.isDeclaration() &&
        function.hasAddressTaken(nullptr, false, true, /*IngoreLLVMUsed=*/true)) {
      callees.push_back(&function);
    }
  }
  return callees;
}

void add_image_table(Module &program, ArrayRef<Kernel> kernels,
                     ArrayRef<GlobalVariable *> variables) {
  static_assert(sizeof(KernelEntry) == 7 * sizeof(uint64_t));
  static_assert(sizeof(VariableEntry) == 3 * sizeof(uint64_t));
  const TableWriter writer(program);
  FrameSizes frames;
  std::vector<Constant *> kernel_words;
  for (const Kernel &kernel : kernels) {
    kernel_words.insert(
        kernel_words.end(),
        {writer.text(kernel.name), kernel.entry, writer.numbers(kernel.parameters),
         writer.number(kernel.parameters.size() / 2), writer.number(kernel.shared_bytes),
         writer.number(frames.deepest_from(*kernel.entry)), writer.number(kernel.max_threads)});
  }
  std::vector<Constant *> variable_words;
  for (GlobalVariable *variable : variables) {
    const uint64_t bytes = program.getDataLayout().getTypeAllocSize(variable->getValueType());
    variable_words.insert(variable_words.end(),
                          {writer.text(variable->getName()), variable, writer.number(bytes)});
  }
  GlobalVariable *table =
      writer.words({writer.words(kernel_words), writer.number(kernels.size()),
                    writer.words(variable_words), writer.number(variables.size())});
  table->setName(kTableSymbol);
  table->setLinkage(GlobalValue::ExternalLinkage);
}

}  // namespace hostrpc::cpu
