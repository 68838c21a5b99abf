// Turns a count into terms, and checks its types.
#pragma once

#include "common/contracts/syntax.h"
#include "common/contracts/terms.h"

namespace hostrpc::contracts {

inline std::string quote(std::string_view name) { return "'" + std::string(name) + "'"; }

inline bool may_be(const Shape &shape, Kind kind) {
  return shape.kind == kind || shape.kind == Kind::kUnknown;
}

// What a count may read.
enum class Time : uint8_t { kBeforeCall, kAfterCall };

// What the names in a count mean. It keeps the first mistake.
class CountScope {
 public:
  struct Named {
    Term term = {};
    Shape type = {};
    Shape pointee = {};
    bool is_hosts = false;  // A pointer that a host function can use as it is.
  };

  explicit CountScope(Place place) : place_(std::move(place)) {}
  virtual ~CountScope() = default;

  // `written` is NAME or *NAME.
  virtual Named named(const Expression &written, Time time) = 0;
  // Null if its types are not known.
  virtual const CountFunction *function(const Expression &call) = 0;

  void fail(unsigned column, const std::string &message) {
    if (!mistake_) mistake_ = Mistake{{place_.file, place_.line, column}, message};
  }
  std::optional<Mistake> &mistake() { return mistake_; }
  const std::optional<Mistake> &mistake() const { return mistake_; }

 private:
  Place place_;
  std::optional<Mistake> mistake_;
};

// Never empty. Term::kCall has its symbol, but not yet its function's number.
Terms bind_count(const Expression &count, CountScope &scope, Time time);

// The mistakes that show without types.
std::optional<Mistake> check(const Definition &definition);

}  // namespace hostrpc::contracts
