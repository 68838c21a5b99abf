#include "compiler/summary/pieces.h"

#include <llvm/Analysis/ValueTracking.h>

#include "compiler/summary/parameters.h"
#include "compiler/summary/pointer_uses.h"
#include "compiler/summary/ranges/piece_set.h"
#include "compiler/summary/ranges/sure_writes.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

using contracts::PointerEffects;

constexpr uint64_t kLargestStructByValue = 64;  // That a term can read from.
constexpr size_t kMostMarkers = 256;            // Of one pointer.
constexpr unsigned kMostHolders = 4;            // Each takes a reading of its own.

// Whether the function would do the same if the object were elsewhere.
bool is_movable(const PointerEffects &effects) {
  return !effects.shows_address && !effects.reaches_unseen_code;
}

bool is_followed(const PointerEffects &effects) { return effects.reads || effects.writes; }

bool may_have_pieces(const PointerEffects &effects) {
  return is_movable(effects) && !effects.keeps && !effects.frees &&
         (is_followed(effects) || effects.meets_others);
}

// Whether the only pointers that meet are like a range's two ends, of which one is not followed.
bool has_one_range(const Summary &summary) {
  SmallVector<PointerEffects> pointers(summary.effects.begin(), summary.effects.end());
  for (const contracts::Footprint &footprint : summary.footprints) {
    if (!footprint.members) {
      if (footprint.inner.meets_others) return false;
      continue;
    }
    for (const contracts::MemberFootprint &member : *footprint.members) {
      if (member.inner.meets_others) return false;
      pointers.push_back(member.effects);
    }
  }
  erase_if(pointers, [](const PointerEffects &effects) { return !effects.meets_others; });
  return pointers.size() == 2 && is_followed(pointers[0]) != is_followed(pointers[1]);
}

bool has_member_for_pieces(const contracts::Footprint &footprint) {
  return footprint.members && any_of(*footprint.members, [](const auto &member) {
           return may_have_pieces(member.effects);
         });
}

// One reading of the marked function. With a `holder`, the members of the struct that this
// parameter points to are taken to be steady. Only their own pieces can check that, so the reading
// gives no others.
class Reading {
 public:
  Reading(Function &marked, const contracts::Signature &signature, Summary &summary,
          std::optional<unsigned> holder)
      : copy_(marked), signature_(signature), summary_(summary), holder_(holder) {}

  void run(const Owners &owners) {
    Function &function = copy_.function();
    for (const auto [argument, owner] : zip(function.args(), owners)) {
      if (owner) add_argument(argument, *owner);
    }
    FunctionAnalysisManager &manager = copy_.analyses();
    const Analyses analyses{manager.getResult<DominatorTreeAnalysis>(function),
                            manager.getResult<LoopAnalysis>(function),
                            manager.getResult<ScalarEvolutionAnalysis>(function)};
    Assumptions shared;
    if (!assume_writes_miss_members(analyses, shared)) return;
    for (const Root &root : roots_) {
      if (root.pieces != nullptr) *root.pieces = pieces_of(root, analyses, shared);
    }
  }

 private:
  struct Root {
    Value *value;
    Expression address;
    bool meets_others;
    contracts::Pieces *pieces;  // Null if this reading cannot give any.
  };

  void add_argument(Argument &argument, const Owner &owner) {
    const contracts::Type &type = signature_.parameters[owner.parameter];
    const Term term{.op = Term::kArgument, .operand = owner.parameter};
    if (type.kind == contracts::Kind::kPointer) {
      const PointerEffects &effects = summary_.effects[owner.parameter];
      add_pointer(argument, term, effects,
                  holder_ ? nullptr : &summary_.footprints[owner.parameter].pieces);
      if (holder_ == owner.parameter) add_members_of_holder(argument, owner.parameter);
    } else if (type.kind == contracts::Kind::kInteger && type.size <= sizeof(uint64_t)) {
      add_integer(argument, term);
    } else if (type.kind != contracts::Kind::kAggregate || type.size > kLargestStructByValue) {
      return;
    } else if (!owner.is_address) {
      add_member(argument, term, owner.parameter, owner.offset);
    } else if (argument.hasByValAttr()) {
      for (const auto &[offset, load] : hoist_steady_members(argument, type.size).loads)
        add_member(*load, term, owner.parameter, offset);
    }
  }

  void add_members_of_holder(Argument &holder, unsigned parameter) {
    const SteadyMembers steady =
        hoist_steady_members(holder, signature_.parameters[parameter].pointee.size);
    if (steady.loads.empty()) return;
    uint64_t end = 0;
    for (const auto &[offset, load] : steady.loads) {
      add_member(*load, {Term::kMember}, parameter, offset);
      end =
          std::max<uint64_t>(end, offset + load->getDataLayout().getTypeStoreSize(load->getType()));
    }
    const Expression address = Expression::address({.op = Term::kArgument, .operand = parameter});
    steady_bytes_ = {address + steady.loads.front().first, address + end};
    doubtful_writes_ = steady.doubtful_writes;
  }

  void add_member(Value &value, Term term, unsigned parameter, uint64_t offset) {
    if (offset > UINT32_MAX) return;
    term.offset = offset;
    if (!value.getType()->isPointerTy()) {
      // The host may see another value than the call has, if the bytes are a pointer's.
      if (!is_contained({contracts::Kind::kPointer, contracts::Kind::kCode},
                        kind_of_member(signature_, parameter, offset)))
        add_integer(value, term);
      return;
    }
    auto &members = summary_.footprints[parameter].members;
    if (!members) return add_pointer(value, term, summary_.footprints[parameter].inner, nullptr);
    const auto member = std::ranges::find(*members, offset, &contracts::MemberFootprint::offset);
    if (member == members->end()) return add_pointer(value, term, {}, nullptr);
    const bool is_wanted = !holder_ || term.op == Term::kMember;
    add_pointer(value, term, member->effects, is_wanted ? &member->pieces : nullptr);
  }

  void add_pointer(Value &value, Term term, const PointerEffects &effects,
                   contracts::Pieces *pieces) {
    roots_.push_back({&value, Expression::address(term), effects.meets_others,
                      may_have_pieces(effects) ? pieces : nullptr});
    if (!is_movable(effects)) return;
    leaves_[&value] = roots_.back().address;
    if (effects.meets_others) ends_.push_back(roots_.back().address);
  }

  void add_integer(Value &value, Term term) {
    if (!value.getType()->isIntegerTy()) return;
    const unsigned bytes = divideCeil(value.getType()->getIntegerBitWidth(), 8);
    term.bytes = bytes;
    if (is_contained({1U, 2U, 4U, 8U}, bytes)) leaves_[&value] = Expression::integer(term);
  }

  // The writes are bounded as if the members were steady. If none then reaches the members, none
  // can have been the first to change one.
  bool assume_writes_miss_members(const Analyses &analyses, Assumptions &assumptions) {
    for (const Marker write : doubtful_writes_) {
      SmallVector<const Value *> objects;
      getUnderlyingObjects(write.pointer(), objects, nullptr, 0);
      for (const Value *object : objects) {
        if (!is_private(*object) &&
            !is_contained(map_range(roots_, std::mem_fn(&Root::value)), object))
          return false;
      }
    }
    for (const Root &root : roots_) {
      const PointerUses uses(*root.value);
      Bounds bounds(analyses, leaves_, *root.value, root.address, assumptions);
      for (const Marker write : doubtful_writes_) {
        if (!uses.derived.contains(write.pointer())) continue;
        const auto covered =
            bounds.may_cover(write.pointer(), write.size(), write.call->getParent(), uses.derived);
        if (!covered) return false;
        for (const auto &[start, end] : *covered) {
          assumptions.require(greatest(at_most(root.address + end, steady_bytes_.start),
                                       at_most(steady_bytes_.end, root.address + start)));
        }
      }
    }
    return true;
  }

  // Pointers whose pieces overlap share a copy, which keeps their distance. The extra byte on each
  // side makes them overlap even if the range is empty.
  Bytes between_ends(const Root &root) const {
    const Expression distance = ends_[0] + ends_[1] - 2 * root.address;
    return {least(distance, 0) - 1, greatest(distance, 0) + 1};
  }

  contracts::Pieces pieces_of(const Root &root, const Analyses &analyses, Assumptions assumptions) {
    const PointerUses uses(*root.value);
    if (!uses.are_complete || uses.markers.size() > kMostMarkers) return std::nullopt;
    Bounds bounds(analyses, leaves_, *root.value, root.address, assumptions);
    std::vector<UsedBytes> used;
    if (root.meets_others) {
      if (ends_.size() != 2 || !has_one_range(summary_)) return std::nullopt;
      used.push_back({between_ends(root), true});
    }
    const auto add = [&](const Write &access, bool is_read, bool is_written) {
      const auto covered =
          bounds.may_cover(access.pointer, access.size, access.block, uses.derived);
      if (!covered) return false;
      for (const Bytes &bytes : *covered) used.push_back({bytes, is_read, is_written});
      return true;
    };
    std::vector<Write> writes;
    for (const Marker marker : uses.markers) {
      const Write access{marker.pointer(), marker.size(), marker.call->getParent()};
      if (marker.has(Marker::kWritesAll))
        writes.push_back(access);
      else if (!add(access, marker.has(Marker::kReads), marker.has(Marker::kWrites)))
        return std::nullopt;
    }
    const SureWrites sure = find_sure_writes(writes, bounds);
    for (const Bytes &bytes : sure.bytes) used.push_back({bytes, false, true, true});
    if (!all_of(sure.others, [&](const Write &write) { return add(write, false, true); }))
      return std::nullopt;
    return make_pieces(std::move(used), assumptions);
  }

  ScratchFunction copy_;
  const contracts::Signature &signature_;
  Summary &summary_;
  std::optional<unsigned> holder_;
  std::vector<Root> roots_;
  Leaves leaves_;
  SmallVector<Expression> ends_;  // The addresses of the pointers that meet others.
  Bytes steady_bytes_;            // The addresses of the holder's steady members.
  std::vector<Marker> doubtful_writes_;
};

}  // namespace

void infer_pieces(Function &function, const contracts::Signature &signature,
                  const contracts::ContractSet &side_files, Summary &summary) {
  if (none_of(summary.effects, may_have_pieces) &&
      none_of(summary.footprints, has_member_for_pieces))
    return;
  const std::optional<Owners> owners = match_parameters(function, signature);
  ScratchFunction marked(function);
  if (!owners || !mark_and_simplify(marked, side_files)) return;
  Reading(marked.function(), signature, summary, std::nullopt).run(*owners);
  unsigned holders = 0;
  for (const auto [index, type] : enumerate(signature.parameters)) {
    if (type.kind == contracts::Kind::kPointer && is_movable(summary.effects[index]) &&
        has_member_for_pieces(summary.footprints[index]) && ++holders <= kMostHolders)
      Reading(marked.function(), signature, summary, index).run(*owners);
  }
}

}  // namespace hostrpc::summary
