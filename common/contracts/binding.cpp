#include "common/contracts/binding.h"

#include <algorithm>

#include "common/contracts/clauses.h"

namespace hostrpc::contracts {
namespace {

// With no signature, every type passes for whatever the contract takes it for.
class Binder : ClauseBinder {
 public:
  Binder(const Entry &entry, const Signature *signature)
      : ClauseBinder(entry.place),
        entry_(entry),
        signature_(signature),
        first_(signature != nullptr && signature->has_this ? 1 : 0) {
    for (size_t i = 0; i < entry.parameters.size(); ++i) indices_[entry.parameters[i].name] = i;
    indices_.erase("_");
  }

  FunctionUse bind() {
    describe();
    use_.mistake = mistake();
    return use_;
  }

 private:
  void describe() {
    use_.follows_pointers = entry_.follows_pointers;
    use_.refusal = entry_.refusal;
    use_.uses_errno = entry_.uses_errno;
    use_.parameters.resize(signature_ != nullptr ? signature_->parameters.size()
                                                 : entry_.parameters.size());
    use_.needs_own_memory = entry_.adapted || entry_.is_variable || entry_.releases;
    use_.releases = entry_.releases;
    if (entry_.refusal) return;
    if (signature_ != nullptr && !has_same_arity(entry_, *signature_)) {
      fail(1, "the contract has " + arity(entry_.parameters.size(), entry_.is_variadic) +
                  ", but the function has " +
                  arity(use_.parameters.size() - first_, signature_->is_variadic));
      return;
    }
    for (size_t i = 0; i < entry_.parameters.size(); ++i) {
      const std::optional<PointerUse> use = parameter(i);
      if (use && can_evaluate(use->size) && can_evaluate(use->written))
        use_.parameters[first_ + i] = use;
    }
    result();
    if (entry_.no_wait) no_wait();
    if (entry_.adapted) adapted();
  }

  static std::string arity(size_t count, bool is_variadic) {
    return std::to_string(count) + (count == 1 ? " parameter" : " parameters") +
           (is_variadic ? " and '...'" : "");
  }

  Type type_of(size_t written_index) const {
    return signature_ != nullptr ? signature_->parameters[first_ + written_index] : Type{};
  }

  Type result_type() const { return signature_ != nullptr ? signature_->result : Type{}; }

  // Where only the IR is at hand, the width of the integer behind a pointer is not known.
  bool can_evaluate(const Terms &terms) const {
    return !mistake() && std::ranges::none_of(terms, [&](const Term &term) {
      return term.op == Term::kPointee &&
             type_of(term.operand - first_).pointee.kind == Kind::kUnknown;
    });
  }

  std::optional<PointerUse> parameter(size_t index) {
    const auto &[name, clause] = entry_.parameters[index];
    if (clause.verb == Verb::kNone) return std::nullopt;
    const Type type = type_of(index);
    check_pointer(quote(name), clause, type, type.pointee);
    if (clause.verb == Verb::kAllocated || clause.verb == Verb::kAllocatedString)
      return allocated(index, clause, type);
    if (clause.verb == Verb::kHost) host_parameter(index, clause, type);
    if (clause.verb == Verb::kPrintf) format(index, Format::kPrintf);
    if (clause.verb == Verb::kScanf) format(index, Format::kScanf);
    return pointer_use(clause, type.pointee);
  }

  void adapted() {
    use_.adapter = entry_.names.front();
    use_.can_do_without = std::ranges::any_of(entry_.parameters, [](const Parameter &parameter) {
      return parameter.clause.verb == Verb::kKept;
    });
  }

  void host_parameter(size_t index, const Clause &clause, const Type &type) {
    if (!may_be(type.pointee, Kind::kPointer) && !may_be(type.pointee, Kind::kAggregate))
      fail(clause.column, "a 'host' parameter must point to a pointer or a struct");
    if (type.pointee.is_const) fail(clause.column, "a 'host' parameter cannot point to const");
    use_.needs_own_memory = true;
    use_.host_parameters.push_back(first_ + index);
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
      size = bytes_after_call(clause, element_size(clause, element).value_or(1));
      if (needs_host(size))
        fail(clause.column,
             "the kernel works out the count of " + verb + ", so that cannot call or refuse");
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

  static bool reads_memory(const Expression &count) {
    return count.form == Expression::Form::kPointee ||
           std::ranges::any_of(count.operands, reads_memory);
  }

  static bool count_reads_memory(const Count &count) {
    return count.value && reads_memory(*count.value);
  }

  // Nothing can come back from such a call, and the host cannot ask for more than was sent.
  void no_wait() {
    use_.no_wait = true;
    if (first_ != 0) use_.parameters[0] = PointerUse{Extent::kNone, Access::kRead};
    for (size_t i = 0; i < entry_.parameters.size(); ++i) {
      const auto &[name, clause] = entry_.parameters[i];
      const Type type = type_of(i);
      const bool is_data = type.kind == Kind::kPointer && type.pointee.kind != Kind::kOpaque;
      const Terms size = use_.parameters[first_ + i].value_or(PointerUse{}).size;
      switch (clause.verb) {
        case Verb::kNone:
          if (!is_data) continue;
          break;
        case Verb::kHandle:
        case Verb::kPrintf: continue;
        case Verb::kIn:
        case Verb::kString:
          if (std::ranges::any_of(clause.counts, count_reads_memory))
            return fail(clause.column, "with 'no_wait', a count cannot read through a pointer");
          if (needs_host(size))
            return fail(clause.column, "with 'no_wait', a count cannot call or refuse");
          continue;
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

  void result() {
    const Clause &clause = entry_.result;
    if (clause.verb == Verb::kNone) return;
    const Type type = result_type();
    check_pointer("the result", clause, type, type.pointee);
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
    const Terms total = bytes_after_call(clause, known_size.value_or(1));
    if (entry_.with_strings && !clause.counts.empty()) {
      fail(clause.column, "'with_strings' is for one struct, so 'host' takes no count here");
    }
    if (!known_size || !can_evaluate(total)) return;
    use_.result = Result::kHostBytes;
    use_.result_size = total;
  }

  Named named(const Expression &written, Time time) override {
    const bool is_pointee = written.form == Expression::Form::kPointee;
    if (const auto found = indices_.find(written.name); found != indices_.end()) {
      const Clause &clause = entry_.parameters[found->second].clause;
      const Type type = type_of(found->second);
      const Term term{.op = is_pointee ? Term::kPointee : Term::kArgument,
                      .operand = static_cast<uint32_t>(first_ + found->second)};
      if (!is_pointee) {
        const bool is_opaque = clause.verb == Verb::kNone && type.pointee.kind == Kind::kOpaque;
        return {term, type, type.pointee, is_opaque || clause.verb == Verb::kHandle};
      }
      check_pointee(written, clause, type, time);
      return {term, type.pointee};
    }
    if (written.name != "result" || is_pointee) {
      fail(written.column, "there is no parameter named " + quote(written.name));
    } else if (time == Time::kBeforeCall) {
      fail(written.column, "'result' is not known before the call; write out(ROOM, WRITTEN)");
    }
    return {{Term::kResult}, result_type(), result_type().pointee, true};
  }

  const CountFunction *function(const Expression &call) override {
    const auto found = entry_.functions.find(call.name);
    if (found != entry_.functions.end()) return &found->second;
    if (signature_ != nullptr) {
      fail(call.column, "this count calls " + quote(call.name) +
                            ", whose types are known only where hostrpc-c++ compiles the caller "
                            "with this contract; give --hostrpc-contracts when compiling");
    }
    return nullptr;
  }

  void check_pointee(const Expression &written, const Clause &its_clause, const Type &type,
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
  std::map<std::string_view, size_t> indices_;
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
