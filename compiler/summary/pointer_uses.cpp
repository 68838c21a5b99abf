#include "compiler/summary/pointer_uses.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/summary/marks.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

// An access has a marker, and the other uses neither follow the pointer nor pass it on. A summary's
// effects tell whether a comparison or a distance matters.
bool is_covered(const Use &use) {
  const User *user = use.getUser();
  if (isa<StoreInst>(user)) return use.getOperandNo() == StoreInst::getPointerOperandIndex();
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(user)) return use.getOperandNo() == 0;
  const auto *call = dyn_cast<IntrinsicInst>(user);
  if (call == nullptr) return isa<ICmpInst, PtrToIntInst>(user);
  return call->isAssumeLikeIntrinsic() && !call->getType()->isPointerTy();
}

// Bytes of a struct.
struct Place {
  int64_t start = INT64_MIN;
  int64_t end = INT64_MAX;

  bool is_fixed() const { return start != INT64_MIN; }
  bool overlaps(const Place &other) const { return start < other.end && other.start < end; }
};

class MemberSearch {
 public:
  MemberSearch(Argument &holder, uint64_t size) : holder_(holder), uses_(holder), size_(size) {}

  SteadyMembers run() {
    if (!uses_.are_complete) return {};
    sort_reads();
    sort_writes();
    SteadyMembers steady;
    SmallVector<LoadInst *> all_loads;
    for (const auto &[key, loads] : members_) {
      if (!is_steady(loads)) continue;
      append_range(all_loads, loads);
      steady.loads.emplace_back(key.first, loads.front());
    }
    copy_if(doubtful_, std::back_inserter(steady.doubtful_writes),
            [&](Marker write) { return may_precede(write, all_loads); });
    for (const auto &[offset, load] : steady.loads) hoist(offset, members_[key_of(*load)]);
    return steady;
  }

 private:
  using Key = std::pair<int64_t, std::pair<uint64_t, bool>>;  // Offset, size, and is a pointer.

  Place place_of(const Value *pointer, uint64_t size) const {
    APInt offset(64, 0);
    if (pointer->stripAndAccumulateConstantOffsets(layout(), offset, true) != &holder_ ||
        !offset.isSignedIntN(48) || !isUInt<48>(size))
      return {};
    return {offset.getSExtValue(), offset.getSExtValue() + static_cast<int64_t>(size)};
  }

  Place place_of(const LoadInst &load) const {
    return place_of(load.getPointerOperand(), layout().getTypeStoreSize(load.getType()));
  }

  Place place_of(Marker marker) const {
    const auto *size = dyn_cast<ConstantInt>(marker.size());
    return size != nullptr ? place_of(marker.pointer(), size->getZExtValue()) : Place();
  }

  Key key_of(const LoadInst &load) const {
    const Place place = place_of(load);
    return {place.start, {place.end - place.start, load.getType()->isPointerTy()}};
  }

  const DataLayout &layout() const { return holder_.getParent()->getDataLayout(); }

  void sort_reads() {
    for (LoadInst *load : uses_.loads) {
      Type *type = load->getType();
      const Place place = place_of(*load);
      const bool is_member =
          place.start >= 0 && static_cast<uint64_t>(place.end) <= size_ && load->isSimple() &&
          (type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() % 8 == 0));
      if (is_member) members_[key_of(*load)].push_back(load);
      if (!(is_member && type->isPointerTy()) && !type->isFPOrFPVectorTy() &&
          !load->hasMetadata(kNumber) && layout().getTypeStoreSize(type) >= sizeof(void *))
        copied_.push_back(place);
    }
    for (const Marker marker : uses_.markers) {
      if (marker.has(Marker::kCopies)) copied_.push_back(place_of(marker));
    }
  }

  // A struct on the stack is the function's own copy, to which no other pointer leads.
  void sort_writes() {
    if (holder_.hasByValAttr()) return;
    for (Instruction &instruction : instructions(*holder_.getParent())) {
      const std::optional<Marker> write = Marker::of(instruction);
      if (!write || !write->has(Marker::kWrites)) continue;
      SmallVector<const Value *> objects;
      getUnderlyingObjects(write->pointer(), objects, nullptr, 0);
      erase_if(objects, [](const Value *object) { return is_private(*object); });
      if (objects.empty() && !write->has(Marker::kAnywhere)) continue;
      const bool is_from_arguments = all_of(objects, [&](const Value *object) {
        const auto *load = dyn_cast<LoadInst>(object);
        return isa<Argument>(object) || (load != nullptr && place_of(*load).is_fixed());
      });
      if (write->has(Marker::kUnsized))
        overwritten_.emplace_back(*write, Place());
      else if (place_of(*write).is_fixed() || !is_from_arguments)
        overwritten_.emplace_back(*write, place_of(*write));
      else
        doubtful_.push_back(*write);
    }
  }

  bool may_precede(Marker write, ArrayRef<LoadInst *> loads) {
    const BasicBlock *block = write.call->getParent();
    const auto [entry, is_new] = later_blocks_.try_emplace(block);
    df_iterator_default_set<const BasicBlock *> &later = entry->second;
    for (const BasicBlock *next : successors(block)) {
      if (is_new) for_each(depth_first_ext(next, later), [](const BasicBlock *) {});
    }
    return any_of(loads, [&](const LoadInst *load) {
      return later.contains(load->getParent()) ||
             (load->getParent() == block && write.call->comesBefore(load));
    });
  }

  bool is_steady(ArrayRef<LoadInst *> loads) {
    const Place place = place_of(*loads.front());
    if (loads.front()->getType()->isPointerTy() &&
        any_of(copied_, [&](const Place &other) { return place.overlaps(other); }))
      return false;
    return none_of(overwritten_, [&](const auto &write) {
      return place.overlaps(write.second) && may_precede(write.first, loads);
    });
  }

  void hoist(uint64_t offset, ArrayRef<LoadInst *> loads) {
    LoadInst *first = loads.front();
    for (LoadInst *other : loads.drop_front()) {
      other->replaceAllUsesWith(first);
      other->eraseFromParent();
    }
    LLVMContext &context = holder_.getContext();
    const auto start = holder_.getParent()->getEntryBlock().begin();
    auto *address =
        GetElementPtrInst::Create(Type::getInt8Ty(context), &holder_,
                                  ConstantInt::get(Type::getInt64Ty(context), offset), "", start);
    first->moveAfter(address);
    first->setOperand(LoadInst::getPointerOperandIndex(), address);
  }

  Argument &holder_;
  PointerUses uses_;
  uint64_t size_;
  std::map<Key, SmallVector<LoadInst *>> members_;
  std::vector<Place> copied_;  // From where a pointer may be taken other than as a member.
  std::vector<std::pair<Marker, Place>> overwritten_;
  std::vector<Marker> doubtful_;
  std::map<const BasicBlock *, df_iterator_default_set<const BasicBlock *>> later_blocks_;
};

}  // namespace

PointerUses::PointerUses(Value &root) {
  derived.insert(&root);
  for (SmallVector<Value *> pending{&root}; !pending.empty();) {
    for (const Use &use : pending.pop_back_val()->uses()) {
      User *user = use.getUser();
      if (isa<GetElementPtrInst, PHINode, SelectInst>(user) && user->getType()->isPointerTy()) {
        if (derived.insert(user).second) pending.push_back(user);
      } else if (auto *load = dyn_cast<LoadInst>(user)) {
        loads.push_back(load);
      } else if (const std::optional<Marker> marker = Marker::of(*user)) {
        markers.push_back(*marker);
        are_complete &= !marker->has(Marker::kUnsized);
      } else {
        are_complete &= is_covered(use);
      }
    }
  }
}

SteadyMembers hoist_steady_members(Argument &holder, uint64_t size) {
  return MemberSearch(holder, size).run();
}

bool is_private(const Value &object) {
  const auto *variable = dyn_cast<GlobalVariable>(&object);
  if (variable != nullptr) return variable->isConstant() || variable->hasAttribute(kByName);
  const auto *argument = dyn_cast<Argument>(&object);
  return argument != nullptr ? argument->hasStructRetAttr() : isa<AllocaInst>(object);
}

}  // namespace hostrpc::summary
