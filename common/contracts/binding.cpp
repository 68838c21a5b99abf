#include "common/contracts/binding.h"

#include <algorithm>

namespace hostrpc::contracts {
namespace {

std::string quote(std::string_view name) { return "'" + std::string(name) + "'"; }

Term constant_term(uint64_t value) { return constant(value).front(); }

// With no signature, every type passes for whatever the contract takes it for.
class Binder {
 public:
  Binder(const Entry &entry, const Signature *signature)
      : entry_(entry),
        signature_(signature),
        first_(signature != nullptr && signature->has_this ? 1 : 0) {}

  FunctionUse bind() {
    use_.refusal = entry_.refusal;
    use_.uses_errno = entry_.uses_errno;
    use_.parameters.resize(signature_ != nullptr ? signature_->parameters.size()
                                                 : entry_.parameters.size());
    use_.needs_own_memory = entry_.adapted || entry_.is_variable;
    if (entry_.refusal) return use_;
    if (signature_ != nullptr && !has_same_arity(entry_, *signature_)) {
      fail(1, "the contract has " + arity(entry_.parameters.size(), entry_.is_variadic) +
                  ", but the function has " +
                  arity(use_.parameters.size() - first_, signature_->is_variadic));
      return use_;
    }
    for (size_t i = 0; i < entry_.parameters.size(); ++i) {
      const std::optional<PointerUse> use = parameter(i);
      if (use && can_evaluate(use->size) && can_evaluate(use->written))
        use_.parameters[first_ + i] = use;
    }
    result();
    if (entry_.no_wait) no_wait();
    if (entry_.adapted) adapted();
    return use_;
  }

 private:
  // What a count may read.
  enum class Time : uint8_t { kBeforeCall, kAfterCall };

  static std::string arity(size_t count, bool is_variadic) {
    return std::to_string(count) + (count == 1 ? " parameter" : " parameters") +
           (is_variadic ? " and '...'" : "");
  }

  void fail(unsigned column, const std::string &message) {
    if (!use_.mistake)
      use_.mistake = Mistake{{entry_.place.file, entry_.place.line, column}, message};
  }

  Type type_of(size_t written_index) const {
    return signature_ != nullptr ? signature_->parameters[first_ + written_index] : Type{};
  }

  Type result_type() const { return signature_ != nullptr ? signature_->result : Type{}; }

  static bool may_be(const Shape &shape, Kind kind) {
    return shape.kind == kind || shape.kind == Kind::kUnknown;
  }

  // Where only the IR is at hand, the width of the integer behind a pointer is not known.
  bool can_evaluate(const Terms &terms) const {
    return !use_.mistake && std::ranges::none_of(terms, [&](const Term &term) {
      return term.op == Term::kPointee &&
             type_of(term.operand - first_).pointee.kind == Kind::kUnknown;
    });
  }

  std::optional<PointerUse> parameter(size_t index) {
    const auto &[name, clause] = entry_.parameters[index];
    if (clause.verb == Verb::kNone) return std::nullopt;
    const Type type = type_of(index);
    if (!may_be(type, Kind::kPointer)) {
      fail(clause.column, quote(name) +
                              " is not a pointer or a reference to data, so it cannot be " +
                              quote(spelling(clause.verb)));
    }
    const bool writes = clause.verb == Verb::kOut || clause.verb == Verb::kInOut ||
                        clause.verb == Verb::kOutString || clause.verb == Verb::kInOutString ||
                        clause.verb == Verb::kAllocated || clause.verb == Verb::kAllocatedString;
    if (writes && type.pointee.is_const) {
      fail(clause.column,
           quote(name) + " points to const, so it cannot be " + quote(spelling(clause.verb)));
    }
    switch (clause.verb) {
      case Verb::kHandle: return PointerUse{Extent::kNone, Access::kRead};
      case Verb::kKept: return PointerUse{Extent::kKept};
      case Verb::kIn: return elements(clause, type, Access::kRead);
      case Verb::kInOut: return elements(clause, type, Access::kReadWrite);
      case Verb::kOut: return elements(clause, type, Access::kWrite);
      case Verb::kWideString: return text(clause, type, Extent::kWideText, Access::kRead);
      case Verb::kOutString: return text(clause, type, Extent::kText, Access::kWrite);
      case Verb::kInOutString: return text(clause, type, Extent::kText, Access::kReadWrite);
      case Verb::kNumber: return text(clause, type, Extent::kNumber, Access::kRead);
      case Verb::kAllocated:
      case Verb::kAllocatedString: return allocated(index, clause, type);
      case Verb::kPrintf: format(index, Format::kPrintf); break;
      case Verb::kScanf: format(index, Format::kScanf); break;
      default: break;
    }
    return text(clause, type, Extent::kText, Access::kRead);
  }

  void adapted() {
    use_.adapter = entry_.names.front();
    use_.can_do_without = std::ranges::any_of(entry_.parameters, [](const Parameter &parameter) {
      return parameter.clause.verb == Verb::kKept;
    });
  }

  // The call itself carries only the block's address.
  PointerUse allocated(size_t index, const Clause &clause, const Type &type) {
    const std::string verb = quote(spelling(clause.verb));
    if (!may_be(type.pointee, Kind::kPointer))
      fail(clause.column, verb + " needs a pointer to a pointer");
    Terms size;
    if (clause.verb == Verb::kAllocated) {
      const Shape element{signature_ != nullptr ? Kind::kAggregate : Kind::kUnknown,
                          type.inner_size};
      const uint64_t each = element_size(clause, element).value_or(1);
      size =
          clause.counts.empty() ? constant(each) : bytes(clause.counts[0], each, Time::kAfterCall);
      if (size.empty()) fail(clause.column, "'unbounded' stands only in out(unbounded, WRITTEN)");
      if (signature_ != nullptr && !can_evaluate(size))
        fail(clause.column,
             verb + " needs the function's source types, which its caller's IR lacks");
    } else if (type.inner_size > 1) {
      fail(clause.column, verb + " needs a pointer to a pointer to char");
    }
    use_.needs_own_memory = true;
    use_.allocated_blocks.push_back({static_cast<uint32_t>(first_ + index), size});
    return {Extent::kBytes, Access::kReadWrite, constant(sizeof(void *))};
  }

  // Nothing can come back from such a call, and the host cannot ask for more than was sent.
  void no_wait() {
    use_.no_wait = true;
    if (first_ != 0) use_.parameters[0] = PointerUse{Extent::kNone, Access::kRead};
    for (size_t i = 0; i < entry_.parameters.size(); ++i) {
      const auto &[name, clause] = entry_.parameters[i];
      const Type type = type_of(i);
      const bool is_data = type.kind == Kind::kPointer && type.pointee.kind != Kind::kOpaque;
      const auto reads_memory = [](const WrittenTerm &term) {
        return term.term.op == Term::kPointee;
      };
      switch (clause.verb) {
        case Verb::kNone:
          if (!is_data) continue;
          break;
        case Verb::kHandle:
        case Verb::kPrintf: continue;
        case Verb::kIn:
        case Verb::kString:
          if (clause.counts.empty() || std::ranges::none_of(clause.counts[0].postfix, reads_memory))
            continue;
          return fail(clause.column, "with 'no_wait', a count cannot read through a pointer");
        default: break;
      }
      fail(clause.column,
           "with 'no_wait', " + quote(name) + " must be 'in', 'string', 'printf' or 'handle'");
    }
  }

  void format(size_t index, Format family) {
    const unsigned column = entry_.parameters[index].clause.column;
    if (use_.format != Format::kNone) fail(column, "a function has one format at most");
    bool has_arguments = entry_.is_variadic;
    for (size_t later = index + 1; later < entry_.parameters.size(); ++later) {
      has_arguments |= may_be(type_of(later), Kind::kList);
    }
    if (!has_arguments) fail(column, "a format needs '...' or a va_list after it");
    use_.format = family;
    use_.format_parameter = first_ + index;
  }

  void require_characters(const Clause &clause, const Shape &pointee, uint64_t char_size) {
    if (may_be(pointee, Kind::kVoid) ||
        (pointee.kind == Kind::kInteger && pointee.size == char_size))
      return;
    fail(clause.column, quote(spelling(clause.verb)) + " needs a pointer to " +
                            (char_size == 1 ? "char" : "wchar_t"));
  }

  PointerUse text(const Clause &clause, const Type &type, Extent extent, Access access) {
    const uint64_t char_size = extent == Extent::kWideText ? sizeof(wchar_t) : 1;
    require_characters(clause, type.pointee, char_size);
    if (clause.counts.empty()) return {extent, access};
    return {extent, access, bytes(clause.counts[0], char_size, Time::kBeforeCall)};
  }

  // Nothing where only the IR is at hand, and the contract counts elements.
  std::optional<uint64_t> element_size(const Clause &clause, const Shape &pointee) {
    const auto needs_size = [](const Count &count) {
      return !count.in_bytes && !count.postfix.empty();
    };
    if (!clause.counts.empty() && std::ranges::none_of(clause.counts, needs_size)) return 1;
    if (pointee.kind == Kind::kUnknown) return std::nullopt;
    if (pointee.kind == Kind::kVoid && !clause.counts.empty()) return 1;
    if (pointee.size == 0 || pointee.size > UINT32_MAX) {
      fail(clause.column, "the type pointed to has no size that can be used; write " +
                              std::string(spelling(clause.verb)) + "(COUNT bytes)");
    }
    return pointee.size;
  }

  std::optional<PointerUse> elements(const Clause &clause, const Type &type, Access access) {
    const std::optional<uint64_t> known_size = element_size(clause, type.pointee);
    const uint64_t size = known_size.value_or(1);
    PointerUse use{Extent::kBytes, access, {constant_term(size)}};
    if (!clause.counts.empty()) use.size = bytes(clause.counts[0], size, Time::kBeforeCall);
    if (clause.counts.size() > 1) use.written = bytes(clause.counts[1], size, Time::kAfterCall);
    if (clause.counts.size() > 1 ? use.written.empty() : use.size.empty()) {
      fail(clause.column, "'unbounded' stands only in out(unbounded, WRITTEN)");
    }
    return known_size ? std::optional(use) : std::nullopt;
  }

  void result() {
    const Clause &clause = entry_.result;
    if (clause.verb == Verb::kNone) return;
    const Type type = result_type();
    if (!may_be(type, Kind::kPointer)) {
      fail(clause.column, "the result is not a pointer or a reference to data, so it cannot be " +
                              quote(spelling(clause.verb)));
    }
    use_.result_is_reused = entry_.reused;
    use_.result_is_allocated = entry_.allocated;
    use_.result_has_strings = entry_.with_strings;
    if (clause.verb == Verb::kHandle) {
      use_.result = Result::kValue;
    } else if (clause.verb == Verb::kHostString) {
      require_characters(clause, type.pointee, 1);
      use_.result = Result::kHostText;
    } else {
      host_elements(clause, type);
    }
  }

  void host_elements(const Clause &clause, const Type &type) {
    const std::optional<uint64_t> known_size = element_size(clause, type.pointee);
    const uint64_t size = known_size.value_or(1);
    const Terms total = clause.counts.empty() ? Terms{constant_term(size)}
                                              : bytes(clause.counts[0], size, Time::kAfterCall);
    if (total.empty()) fail(clause.column, "'unbounded' stands only in out(unbounded, WRITTEN)");
    if (entry_.with_strings && !clause.counts.empty()) {
      fail(clause.column, "'with_strings' is for one struct, so 'host' takes no count here");
    }
    if (!known_size || !can_evaluate(total)) return;
    use_.result = Result::kHostBytes;
    use_.result_size = total;
  }

  // A pointer may only be subtracted from another, which gives elements, as in C.
  struct Operand {
    std::optional<Shape> pointee;  // Set for a pointer.
    const WrittenTerm *source;
  };

  Terms bytes(const Count &count, uint64_t element_size, Time time) {
    Terms terms;
    std::vector<Operand> stack;
    for (const WrittenTerm &written : count.postfix) {
      if (written.term.op <= Term::kResult) {
        stack.push_back({std::nullopt, &written});
        terms.push_back(written.term.op == Term::kConstant ? written.term
                                                           : named(written, time, stack.back()));
        continue;
      }
      const Operand right = stack.back();
      stack.pop_back();
      terms.push_back(written.term);
      combine(stack.back(), right, terms);
    }
    if (!stack.empty()) require_integer(stack.back());
    if (!terms.empty() && !count.in_bytes && element_size != 1) {
      terms.insert(terms.end(), {constant_term(element_size), {Term::kMultiply}});
    }
    return terms;
  }

  void combine(Operand &left, const Operand &right, Terms &terms) {
    const Term::Op op = terms.back().op;
    if (op == Term::kSubtract && left.pointee && right.pointee) {
      if (left.pointee->size > 1)
        terms.insert(terms.end(), {constant_term(left.pointee->size), {Term::kDivide}});
    } else if (op != Term::kEqual && op != Term::kUnequal) {
      require_integer(left);
      require_integer(right);
    }
    left.pointee.reset();
  }

  void require_integer(const Operand &operand) {
    if (!operand.pointee) return;
    const std::string &name = operand.source->name;
    fail(operand.source->column,
         quote(name) + " is a pointer or a reference; for the integer that it points to, write '*" +
             name + "'");
  }

  Term named(const WrittenTerm &written, Time time, Operand &operand) {
    Term term = written.term;
    const auto found = std::ranges::find(entry_.parameters, written.name, &Parameter::name);
    Type type;
    if (found != entry_.parameters.end() && written.name != "_") {
      term.operand = first_ + (found - entry_.parameters.begin());
      type = type_of(term.operand - first_);
      if (term.op == Term::kPointee) check_pointee(written, found->clause, type, time);
    } else if (written.name == "result" && term.op == Term::kArgument) {
      if (time == Time::kBeforeCall)
        fail(written.column, "'result' is not known before the call; write out(ROOM, WRITTEN)");
      term.op = Term::kResult;
      type = result_type();
    } else {
      fail(written.column, "there is no parameter named " + quote(written.name));
    }
    const Shape &read = term.op == Term::kPointee ? type.pointee : type;
    if (read.kind == Kind::kPointer && term.op != Term::kPointee) {
      operand.pointee = type.pointee;
    } else if (read.kind == Kind::kInteger && read.size <= sizeof(uint64_t)) {
      term.bytes = read.size;
      term.is_signed = read.is_signed;
    } else if (read.kind != Kind::kUnknown) {
      fail(written.column, quote((term.op == Term::kPointee ? "*" : "") + written.name) +
                               " is not an integer of at most 64 bits");
    }
    return term;
  }

  void check_pointee(const WrittenTerm &written, const Clause &its_clause, const Type &type,
                     Time time) {
    if (!may_be(type, Kind::kPointer))
      fail(written.column, quote(written.name) + " is not a pointer");
    const bool is_readable = its_clause.verb == Verb::kIn || its_clause.verb == Verb::kInOut ||
                             (its_clause.verb == Verb::kOut && time == Time::kAfterCall);
    if (is_readable && its_clause.counts.empty()) return;
    fail(written.column, "'*" + written.name + "' needs " + quote(written.name) +
                             " to be plain 'in'" + (time == Time::kAfterCall ? ", 'out'" : "") +
                             " or 'inout'");
  }

  const Entry &entry_;
  const Signature *signature_;
  size_t first_;
  FunctionUse use_;
};

}  // namespace

bool has_same_arity(const Entry &entry, const Signature &signature) {
  return entry.parameters.size() + (signature.has_this ? 1 : 0) == signature.parameters.size() &&
         entry.is_variadic == signature.is_variadic;
}

FunctionUse bind(const Entry &entry, const Signature &signature) {
  return Binder(entry, &signature).bind();
}

std::optional<Mistake> check(const Entry &entry) { return Binder(entry, nullptr).bind().mistake; }

}  // namespace hostrpc::contracts
