#include "compiler/summary/ranges/piece_set.h"

namespace hostrpc::summary {
namespace {

constexpr size_t kMostPieces = 8;
constexpr size_t kMostTermsInPieces = 1024;  // The runtime evaluates them at each call.
// Runs of a variable length, such as a stencil's, are one piece if they start this near each other.
constexpr Integer kNear = 64;
constexpr Integer kBeyondObjects = Integer{1} << 60;
// Such a piece is of a loop that only its counter's type bounds.
constexpr Integer kUselessSize = Integer{1} << 30;
constexpr Integer kFar = Integer{1} << 100;

bool surely(const Expression &condition) { return condition == 1; }

bool covers(const Bytes &outer, const Bytes &inner) {
  return surely(at_most(outer.start, inner.start)) && surely(at_most(inner.end, outer.end));
}

bool are_apart(const Bytes &one, const Bytes &other) {
  return surely(at_most(one.end, other.start)) || surely(at_most(other.end, one.start));
}

// The bytes between the two, which is at most 0 if they touch.
Integer gap_between(const Bytes &one, const Bytes &other) {
  if (covers(one, other) || covers(other, one)) return 0;
  const std::optional<Integer> shift = (other.start - one.start).constant();
  if (!shift || !(other.end - one.end).constant()) return kFar;
  const Bytes &first = *shift >= 0 ? one : other;
  return std::max(*shift, -*shift) - (first.end - first.start).constant().value_or(kNear);
}

UsedBytes united(const UsedBytes &one, const UsedBytes &other) {
  return {{least(one.start, other.start), greatest(one.end, other.end)},
          one.is_read || other.is_read,
          one.is_written || other.is_written};
}

// Returns whether `piece` now stands for `other` too, at no cost.
bool absorb(UsedBytes &piece, const UsedBytes &other) {
  if (piece.is_sure || other.is_sure) return piece.is_sure && covers(piece, other);
  const bool is_alike = piece.is_written == other.is_written;
  if (is_alike ? gap_between(piece, other) > 0 : !piece.is_written || !covers(piece, other))
    return false;
  piece = united(piece, other);
  return true;
}

void add(std::vector<UsedBytes> &pieces, UsedBytes added) {
  for (auto other = pieces.begin(); other != pieces.end();) {
    if (absorb(*other, added)) {
      added = *other;
    } else if (!absorb(added, *other)) {
      ++other;
      continue;
    }
    pieces.erase(other);
    other = pieces.begin();
  }
  pieces.push_back(added);
}

void unite_nearest(std::vector<UsedBytes> &pieces) {
  std::tuple<Integer, size_t, size_t> nearest{kFar, pieces.size() - 2, pieces.size() - 1};
  for (size_t second = 1; second < pieces.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      const Integer gap = gap_between(pieces[first], pieces[second]);
      if (gap < std::get<0>(nearest)) nearest = {gap, first, second};
    }
  }
  const auto [gap, first, second] = nearest;
  pieces[first] = united(pieces[first], pieces[second]);
  pieces.erase(pieces.begin() + static_cast<ptrdiff_t>(second));
}

contracts::Piece piece_of(const UsedBytes &bytes, const Expression &broken) {
  contracts::Piece piece{bytes.start == 0 ? contracts::Terms() : bytes.start.terms(),
                         (bytes.end - bytes.start).terms(),
                         bytes.is_written ? Access::kReadWrite : Access::kRead};
  if (!bytes.is_sure) return piece;
  piece.access = Access::kWrite;
  if (broken == 0) return piece;
  llvm::append_range(piece.size, broken.terms());
  piece.size.insert(piece.size.end(), {{Term::kConstant}, {Term::kEqual}, {Term::kMultiply}});
  return piece;
}

contracts::Piece all_offsets_if(const Expression &broken, Access access) {
  contracts::Terms size = broken.terms();
  llvm::append_range(size, Expression(2 * kBeyondObjects).terms());
  size.push_back({Term::kMultiply});
  return {Expression(-kBeyondObjects).terms(), size, access};
}

}  // namespace

contracts::Pieces make_pieces(std::vector<UsedBytes> used, Assumptions &assumptions) {
  std::vector<UsedBytes> reads;
  llvm::copy_if(used, std::back_inserter(reads),
                [](const UsedBytes &bytes) { return bytes.is_read; });
  std::vector<UsedBytes> merged;
  for (UsedBytes &bytes : used) {
    bytes.is_sure = bytes.is_sure &&
                    llvm::all_of(reads, [&](const Bytes &read) { return are_apart(bytes, read); });
    add(merged, bytes);
    if (merged.size() > kMostPieces) unite_nearest(merged);
  }

  const Expression broken = assumptions.broken();
  if (!broken.is_known() || broken.range().least > 0) return std::nullopt;
  std::vector<contracts::Piece> pieces;
  for (UsedBytes &bytes : merged) {
    // The runtime cuts a start and a size to 64 bits one by one, which would move the end.
    if ((bytes.end - bytes.start).range().greatest > 3 * kBeyondObjects)
      bytes.start = greatest(bytes.start, -kBeyondObjects);
    const Expression size = bytes.end - bytes.start;
    if (!size.is_known() || size.range().least >= kUselessSize) return std::nullopt;
    pieces.push_back(piece_of(bytes, broken));
  }
  if (broken != 0) {
    const bool writes = llvm::any_of(used, [](const UsedBytes &bytes) { return bytes.is_written; });
    pieces.push_back(all_offsets_if(broken, writes ? Access::kReadWrite : Access::kRead));
  }
  size_t terms = 0;
  for (const contracts::Piece &piece : pieces) terms += piece.start.size() + piece.size.size();
  return terms <= kMostTermsInPieces ? contracts::Pieces(pieces) : std::nullopt;
}

}  // namespace hostrpc::summary
