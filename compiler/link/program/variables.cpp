// Moves the program's variables and constants to its memory, where the host can follow pointers to
// them. That memory's address is known only at run time.
#include <llvm/IR/Operator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "common/program/interface.h"
#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// The alignment of the program's memory.
constexpr Align kPageAlignment = Align::Constant<4096>();

GlobalVariable &layout_variable(Module &program) {
  GlobalVariable *declared = program.getNamedGlobal(kLayout);
  if (declared != nullptr && !declared->isDeclaration()) return *declared;
  Type *type = ArrayType::get(Type::getInt8Ty(program.getContext()), sizeof(Layout));
  auto *variable = new GlobalVariable(program, type, true, GlobalValue::ExternalLinkage,
                                      Constant::getNullValue(type), "", nullptr,
                                      GlobalValue::NotThreadLocal, kConstantSpace, true);
  variable->setAlignment(Align(alignof(Layout)));
  if (declared != nullptr) {
    declared->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(variable, declared->getType()));
    declared->eraseFromParent();
  }
  variable->setName(kLayout);
  return *variable;
}

// The host's linker puts such an address in a variable of the program.
void load_host_addresses(Module &program) {
  for (GlobalValue *declared : pass::global_values_of(program)) {
    if (!declared->isDeclaration() || declared->getName().starts_with("llvm.")) continue;
    convertUsersOfConstantsToInstructions({declared});
    GlobalVariable *holder = nullptr;
    pass::replace_in_code(*declared, [&](IRBuilder<> &builder) -> Value * {
      if (declared->getName() == kEntries) return load_layout(builder, offsetof(Layout, entries));
      if (holder == nullptr) {
        holder = new GlobalVariable(program, declared->getType(), false,
                                    GlobalValue::InternalLinkage, declared);
      }
      return builder.CreateLoad(declared->getType(), holder);
    });
  }
}

// How many times the value would change by the distance that the variables move.
int64_t weight_of(const Constant &value) {
  if (const auto *variable = dyn_cast<GlobalVariable>(&value)) return variable->hasInitializer();
  const auto *expression = dyn_cast<ConstantExpr>(&value);
  if (expression == nullptr) return 0;
  const int64_t first = weight_of(*expression->getOperand(0));
  switch (expression->getOpcode()) {
    case Instruction::Add: return first + weight_of(*expression->getOperand(1));
    case Instruction::Sub: return first - weight_of(*expression->getOperand(1));
    default: return first;
  }
}

void find_pointers(const Constant &value, uint64_t offset, const DataLayout &layout,
                   std::vector<uint64_t> &found) {
  if (!isa<ConstantAggregate>(value)) {
    if (weight_of(value) != 0) found.push_back(offset);
    return;
  }
  auto *record = dyn_cast<StructType>(value.getType());
  for (unsigned i = 0; i < value.getNumOperands(); ++i) {
    const Constant &part = *value.getAggregateElement(i);
    const uint64_t within = record != nullptr ? layout.getStructLayout(record)->getElementOffset(i)
                                              : i * layout.getTypeAllocSize(part.getType());
    find_pointers(part, offset + within, layout, found);
  }
}

// The mask changes nothing, but proves to the CPU device that a variable's accesses need no check.
Value *load_memory_start(IRBuilder<> &builder) {
  return builder.CreateIntrinsic(
      builder.getPtrTy(), Intrinsic::ptrmask,
      {load_layout(builder, offsetof(Layout, memory)), builder.getInt64(-kPageAlignment.value())});
}

// In the order of the layout. The zeros take no room in the executable.
enum class Part : uint8_t { kConstants, kValues, kZeros };

Part part_of(const GlobalVariable &variable) {
  constexpr uint64_t kMostConstantZeros = 256;
  const Constant *value = variable.getInitializer();
  const bool is_zero = value->isNullValue() || isa<UndefValue>(value);
  const bool is_small =
      variable.getDataLayout().getTypeAllocSize(value->getType()) <= kMostConstantZeros;
  if (variable.isConstant() && (!is_zero || is_small)) return Part::kConstants;
  return is_zero ? Part::kZeros : Part::kValues;
}

using Offsets = MapVector<GlobalVariable *, uint64_t>;

void give_values_to_host(Module &program, const Offsets &offsets, uint64_t bytes, HostSide &host) {
  const DataLayout &layout = program.getDataLayout();
  ValueToValueMapTy on_host;
  for (const auto &[variable, offset] : offsets) on_host[variable] = host.data_at(offset);
  for (GlobalValue &value : program.global_values()) {
    value.removeDeadConstantUsers();
    if (value.isDeclaration() && any_of(value.users(), IsaPred<Constant>))
      on_host[&value] = host.symbol(value);
  }
  SmallVector<Constant *> parts;
  std::vector<uint64_t> pointers;
  uint64_t end = 0;
  uint64_t constants_end = 0;
  for (const auto &[variable, offset] : offsets) {
    if (part_of(*variable) == Part::kZeros) break;
    parts.push_back(Constant::getNullValue(
        ArrayType::get(Type::getInt8Ty(program.getContext()), offset - end)));
    parts.push_back(MapValue(variable->getInitializer(), on_host));
    find_pointers(*variable->getInitializer(), offset, layout, pointers);
    end = offset + layout.getTypeAllocSize(variable->getValueType());
    if (variable->isConstant()) constants_end = end;
  }
  host.set_data(ConstantStruct::getAnon(program.getContext(), parts, true), constants_end, bytes,
                pointers);
}

}  // namespace

Value *load_layout(IRBuilder<> &builder, size_t offset, Type *type) {
  Value *field = builder.CreateInBoundsPtrAdd(
      &layout_variable(*builder.GetInsertBlock()->getModule()), builder.getInt64(offset));
  return builder.CreateLoad(type != nullptr ? type : builder.getPtrTy(), field);
}

void check_alignment(const GlobalVariable &variable, pass::Diagnostics &diagnostics) {
  if (variable.getDataLayout().getPreferredAlign(&variable) > kPageAlignment)
    diagnostics.error_at_use(variable, "'" + variable.getName() + "' is aligned beyond a page");
}

void move_variables(Module &program, HostSide &host, pass::Diagnostics &diagnostics) {
  layout_variable(program);
  load_host_addresses(program);
  SmallVector<GlobalVariable *> variables;
  for (const Part part : {Part::kConstants, Part::kValues, Part::kZeros}) {
    for (GlobalVariable &variable : program.globals()) {
      if (variable.hasInitializer() && variable.getAddressSpace() == 0 && part_of(variable) == part)
        variables.push_back(&variable);
    }
  }
  const DataLayout &layout = program.getDataLayout();
  Offsets offsets;
  uint64_t bytes = 0;
  for (GlobalVariable *variable : variables) {
    const Align alignment = layout.getPreferredAlign(variable);
    check_alignment(*variable, diagnostics);
    offsets[variable] = alignTo(bytes, alignment);
    bytes = offsets[variable] +
            std::max<uint64_t>(layout.getTypeAllocSize(variable->getValueType()), 1);
  }
  convertUsersOfConstantsToInstructions(to_vector_of<Constant *>(variables));
  give_values_to_host(program, offsets, bytes, host);
  for (GlobalVariable *variable : variables) {
    pass::replace_in_code(*variable, [&](IRBuilder<> &builder) {
      return builder.CreateInBoundsPtrAdd(load_memory_start(builder),
                                          builder.getInt64(offsets[variable]));
    });
    variable->setInitializer(nullptr);
  }
  for (GlobalVariable *variable : variables) {
    variable->removeDeadConstantUsers();
    variable->eraseFromParent();
  }
}

}  // namespace hostrpc::program
