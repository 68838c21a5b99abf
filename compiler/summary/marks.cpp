#include "compiler/summary/marks.h"

#include <llvm/Frontend/Offloading/Utility.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/Regex.h>

namespace hostrpc::summary {

using namespace llvm;

namespace {

bool is_only_accessed(const Value &address) {
  return all_of(address.uses(), [](const Use &use) {
    const User *user = use.getUser();
    if (isa<LoadInst, MemIntrinsic>(user)) return true;
    if (isa<StoreInst>(user)) return use.getOperandNo() == StoreInst::getPointerOperandIndex();
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(user)) return use.getOperandNo() == 0;
    const auto *call = dyn_cast<IntrinsicInst>(user);
    const bool is_address =
        isa<GEPOperator>(user) ||
        (call != nullptr && call->getIntrinsicID() == Intrinsic::threadlocal_address);
    return is_address && is_only_accessed(*user);
  });
}

// The struct whose member is loaded, without the number that LLVM adds to tell types apart.
StringRef holder_of(const LoadInst &load) {
  const auto *member = dyn_cast<GEPOperator>(load.getPointerOperand());
  const auto *type =
      member != nullptr ? dyn_cast<StructType>(member->getSourceElementType()) : nullptr;
  return type != nullptr && type->hasName() ? type->getName().rtrim(".0123456789") : "";
}

bool is_link(const LoadInst &load) {
  const StringRef holder = holder_of(load);
  const StringRef function = load.getFunction()->getName();
  if (function.starts_with("_ZNSt4pairIPSt18_Rb_tree_node_baseS1_E")) return true;
  if (is_contained({"struct.std::_Rb_tree_node_base", "struct.std::__detail::_Hash_node_base",
                    "struct.std::__detail::_List_node_base", "class.std::_Hashtable"},
                   holder))
    return true;
  // A tree's ends are loaded through references, and a table's buckets from an array.
  if (const auto *call = dyn_cast<CallBase>(load.getPointerOperand())) {
    static const Regex ends("^_ZNSt8_Rb_tree.*_M_(root|leftmost|rightmost)Ev$");
    return ends.match(call->getCalledOperand()->getName());
  }
  const auto *element = dyn_cast<GEPOperator>(load.getPointerOperand());

  return element != nullptr && element->getSourceElementType()->isPointerTy() &&
         (function.starts_with("_ZNSt10_Hashtable") || function.starts_with("_ZNKSt10_Hashtable"));
}

// A struct without a name is one that clang lays over another, to pass it in registers.
bool is_number(const LoadInst &load) {
  const auto *member = dyn_cast<GEPOperator>(load.getPointerOperand());
  if (member == nullptr || !load.getType()->isIntegerTy() ||
      member->getResultElementType() != load.getType())
    return false;
  if (member->getSourceElementType()->isArrayTy()) {
    const auto *array = dyn_cast<GEPOperator>(member->getPointerOperand());
    if (array == nullptr || array->getResultElementType() != member->getSourceElementType())
      return false;
    member = array;
  }
  const auto *holder = dyn_cast<StructType>(member->getSourceElementType());
  return holder != nullptr && !holder->isLiteral() && !holder->getName().starts_with("union.");
}

}  // namespace

// clang leaves a placeholder undefined, and lists it for registration as a plain variable.
bool is_shadow(const GlobalVariable &variable) {
  constexpr unsigned kFlagsField = 3;
  constexpr uint64_t kKindBits = 7;
  if (!variable.hasInitializer() || !isa<UndefValue>(variable.getInitializer())) return false;
  return any_of(variable.users(), [](const User *user) {
    const auto *entry = dyn_cast<ConstantStruct>(user);
    return entry != nullptr && entry->getType()->hasName() &&
           entry->getType()->getName() == "struct.__tgt_offload_entry" &&
           (cast<ConstantInt>(entry->getOperand(kFlagsField))->getZExtValue() & kKindBits) ==
               offloading::OffloadGlobalEntry;
  });
}

void mark_variable(const GlobalVariable &original, GlobalVariable &copy) {
  if (original.hasLocalLinkage()) copy.addAttribute(kLocal);
  // The linker has symbols for the bounds of a section, through which its variables are found.
  if (!original.hasSection() && is_only_accessed(original)) copy.addAttribute(kByName);
  if (is_shadow(original)) copy.addAttribute(kShadow);
}

void mark_loads(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (load != nullptr && load->getType()->isPointerTy() && is_link(*load))
      load->setMetadata(kLink, MDNode::get(function.getContext(), {}));
    if (load != nullptr && is_number(*load))
      load->setMetadata(kNumber, MDNode::get(function.getContext(), {}));
  }
}

}  // namespace hostrpc::summary
