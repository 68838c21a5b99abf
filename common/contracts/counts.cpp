#include "common/contracts/counts.h"

#include <utility>

namespace hostrpc::contracts {
namespace {

using Form = Expression::Form;

// Of a count with its definitions written out, which could otherwise double with each line.
constexpr size_t kMostSteps = 2048;

bool is_word(const Shape &type) {
  return type.kind == Kind::kPointer ||
         (type.kind == Kind::kInteger && type.size <= sizeof(uint64_t));
}

// Reads or converts to `type`.
Term of_type(Term term, const Shape &type) {
  if (type.kind != Kind::kInteger) return term;
  term.bytes = type.size;
  term.is_signed = type.is_signed;
  return term;
}

class CountBinder {
 public:
  CountBinder(CountScope &scope, Time time) : scope_(scope), time_(time) {}

  Terms bind(const Expression &count) {
    require_integer(value(count));
    return scope_.mistake() ? constant(0) : std::move(terms_);
  }

  void check(const Definition &definition) {
    for (const std::string &name : definition.parameters) locals_.push_back({name, 0, {}});
    sees_scope_ = false;
    value(definition.value);
  }

 private:
  struct Value {
    Kind kind = Kind::kUnknown;  // Or an integer, a pointer or void.
    uint64_t pointee_size = 0;
    bool is_hosts = false;
    const Expression *source = nullptr;
  };

  struct Local {
    std::string_view name;
    uint32_t number;
    Value value;
  };

  // The names that an expression makes end with it.
  Value value(const Expression &written) {
    const size_t visible = locals_.size();
    const Value found = step(written);
    locals_.resize(visible);
    if (found.kind == Kind::kVoid)
      scope_.fail(found.source->column, quote(found.source->name) + " returns no value");
    return found;
  }

  Value step(const Expression &written) {
    if (++steps_ + terms_.size() > kMostSteps)
      scope_.fail(written.column, "this count is too long");
    if (scope_.mistake()) return {};
    Value found{Kind::kInteger};
    switch (written.form) {
      case Form::kNumber: terms_.push_back(written.term); break;
      case Form::kOperation: operation(written); break;
      case Form::kChoice: found = choice(written); break;
      case Form::kSequence: return sequence(written);
      case Form::kCall: found = written.definition ? expand(written) : call(written); break;
      case Form::kRefusal:
        append_text(terms_, written.name);
        terms_.push_back({Term::kRefuse});
        return {};
      case Form::kAddress:
        scope_.fail(written.column, "'&' is for the argument of a host function");
        break;
      default: found = name(written); break;
    }
    found.source = &written;
    return found;
  }

  const Local *find_local(std::string_view name) const {
    const auto found = std::ranges::find(locals_.rbegin(), locals_.rend(), name, &Local::name);
    return found != locals_.rend() ? &*found : nullptr;
  }

  Value name(const Expression &written) {
    const bool is_pointee = written.form == Form::kPointee;
    if (const Local *local = find_local(written.name)) {
      if (is_pointee) scope_.fail(written.column, "'*' is for a parameter of the function");
      terms_.push_back({.op = Term::kLocal, .operand = local->number});
      return local->value;
    }
    if (!sees_scope_) {
      scope_.fail(written.column, "there is no parameter named " + quote(written.name));
      return {};
    }
    const auto [term, type, pointee, is_hosts] = scope_.named(written, time_);
    // Libraries give a meaning to function pointers such as -1.
    if (type.kind == Kind::kCode && !is_pointee) {
      terms_.push_back(of_type(term, {Kind::kInteger, sizeof(void *), true}));
      return {Kind::kPointer};
    }
    if (type.kind != Kind::kUnknown &&
        (!is_word(type) || (is_pointee && type.kind == Kind::kPointer))) {
      scope_.fail(written.column, quote((is_pointee ? "*" : "") + written.name) +
                                      " is not an integer of at most 64 bits");
    }
    terms_.push_back(of_type(term, type));
    return {type.kind, pointee.size, is_hosts};
  }

  // A pointer may only be compared, or subtracted from another, which gives elements, as in C.
  void operation(const Expression &written) {
    const Value left = value(written.operands[0]);
    const Value right = value(written.operands[1]);
    const Term::Op op = written.term.op;
    terms_.push_back(written.term);
    if (op == Term::kSubtract && left.kind == Kind::kPointer && right.kind == Kind::kPointer) {
      if (left.pointee_size > 1)
        terms_.insert(terms_.end(), {constant(left.pointee_size).front(), {Term::kDivide}});
    } else if (op != Term::kEqual && op != Term::kUnequal) {
      require_integer(left);
      require_integer(right);
    }
  }

  Value choice(const Expression &written) {
    value(written.operands[0]);
    terms_.push_back({Term::kIf});
    Value first = value(written.operands[1]);
    terms_.push_back({Term::kElse});
    const Value second = value(written.operands[2]);
    terms_.push_back({Term::kEnd});
    if (first.kind == Kind::kUnknown) return second;
    if (second.kind == Kind::kUnknown) return first;
    if (first.kind != second.kind)
      scope_.fail(written.column, "one side of ':' is a pointer, and the other is not");
    first.is_hosts &= second.is_hosts;
    return first;
  }

  // Only a whole statement makes names for those after it, so the order of operands is free.
  Value sequence(const Expression &written) {
    for (const Expression &statement :
         std::span(written.operands).first(written.operands.size() - 1)) {
      if (statement.form != Form::kBinding) {
        step(statement);
        terms_.push_back({Term::kDrop});
        continue;
      }
      const Value found = step(statement.operands[0]);
      if (found.kind == Kind::kVoid)
        scope_.fail(found.source->column, quote(found.source->name) + " returns no value");
      locals_.push_back(store(statement.name, found, statement.column));
    }
    return value(written.operands.back());
  }

  uint32_t new_local(unsigned column) {
    if (num_locals_ == Term::kMostLocals) scope_.fail(column, "this count has too many names");
    return num_locals_++;
  }

  Local store(std::string_view name, const Value &value, unsigned column) {
    terms_.push_back({.op = Term::kStore, .operand = new_local(column)});
    return {name, terms_.back().operand, value};
  }

  bool has_arity(const Expression &call, size_t wanted) {
    if (call.operands.size() == wanted) return true;
    scope_.fail(call.column, quote(call.name) + " takes " + std::to_string(wanted) +
                                 (wanted == 1 ? " argument" : " arguments"));
    return false;
  }

  // Each argument is evaluated once, as for a function.
  Value expand(const Expression &call) {
    const Definition &definition = *call.definition;
    if (!has_arity(call, definition.parameters.size())) return {};
    std::vector<Local> inner;
    inner.reserve(call.operands.size());
    for (size_t i = 0; i < call.operands.size(); ++i)
      inner.push_back(store(definition.parameters[i], value(call.operands[i]), call.column));
    if (scope_.mistake()) return {};

    std::swap(locals_, inner);
    const bool saw_scope = std::exchange(sees_scope_, false);
    const Value found = value(definition.value);
    sees_scope_ = saw_scope;
    std::swap(locals_, inner);
    if (std::optional<Mistake> &mistake = scope_.mistake()) {
      mistake->place.column = call.column;
      if (!std::exchange(has_named_definition_, true)) {
        mistake->message += " (in " + quote(definition.name) + ", line " +
                            std::to_string(definition.place.line) + ")";
      }
    }
    return found;
  }

  bool can_call(const Expression &call, const CountFunction &function) {
    const Signature &signature = function.signature;
    const std::string lead = "a count cannot call " + quote(call.name) + ": ";
    if (!function.problem.empty()) {
      scope_.fail(call.column, lead + function.problem);
    } else if (signature.is_variadic || signature.parameters.size() > Term::kMostCallOperands ||
               !std::ranges::all_of(signature.parameters, is_word) ||
               (!is_word(signature.result) && signature.result.kind != Kind::kVoid)) {
      scope_.fail(call.column, lead +
                                   "it must take at most six integers or pointers, and return "
                                   "one or nothing");
    }
    return !scope_.mistake() && has_arity(call, signature.parameters.size());
  }

  Value call(const Expression &call) {
    const CountFunction *function = scope_.function(call);
    if (function != nullptr && !can_call(call, *function)) return {};
    std::vector<std::pair<Local, Shape>> outputs;
    for (size_t i = 0; i < call.operands.size() && !scope_.mistake(); ++i) {
      const Expression &written = call.operands[i];
      const Type type = function != nullptr ? function->signature.parameters[i] : Type{};
      const std::string subject = "argument " + std::to_string(i + 1) + " of " + quote(call.name);
      if (written.form == Form::kAddress) {
        outputs.emplace_back(output(written, type, subject), type.pointee);
      } else {
        input(written, type, subject);
      }
    }
    const Type result = function != nullptr ? function->signature.result : Type{};
    append_text(terms_, function != nullptr ? function->symbol : call.name);
    terms_.push_back(of_type(
        {.op = Term::kCall, .offset = static_cast<uint32_t>(call.operands.size())}, result));
    for (const auto &[local, type] : outputs) {
      terms_.insert(terms_.end(), {{.op = Term::kLocal, .operand = local.number},
                                   of_type({Term::kWrap}, type),
                                   {.op = Term::kStore, .operand = local.number}});
      locals_.push_back(local);
    }
    return {result.kind, result.pointee.size, true};
  }

  Local output(const Expression &written, const Type &type, const std::string &subject) {
    if (type.kind != Kind::kUnknown && (!is_word(type.pointee) || type.pointee.is_const))
      scope_.fail(written.column, subject + " does not point to an integer or a pointer to set");
    terms_.push_back({.op = Term::kAddress, .operand = new_local(written.column)});
    return {written.name, terms_.back().operand, {type.pointee.kind, 0, true}};
  }

  void input(const Expression &written, const Type &type, const std::string &subject) {
    const Value found = value(written);
    if (type.kind == Kind::kInteger) {
      require_integer(found);
      terms_.push_back(of_type({Term::kWrap}, type));
    }
    const bool is_null = written.form == Form::kNumber && written.term.operand == 0;
    if (type.kind != Kind::kPointer || is_null || found.kind == Kind::kUnknown) return;
    if (found.kind != Kind::kPointer) {
      scope_.fail(written.column, subject + " is a pointer; for an output, write '&NAME'");
    } else if (!found.is_hosts) {
      scope_.fail(
          written.column,
          subject + " must be a 'handle', as a count is worked out before anything is copied");
    }
  }

  void require_integer(const Value &operand) {
    if (operand.kind != Kind::kPointer) return;
    const Expression &source = *operand.source;
    if (source.form != Form::kName)
      return scope_.fail(source.column, "this is a pointer, where the count needs an integer");
    scope_.fail(source.column,
                quote(source.name) +
                    " is a pointer or a reference; for the integer that it points to, write '*" +
                    source.name + "'");
  }

  CountScope &scope_;
  Time time_;
  Terms terms_;
  std::vector<Local> locals_;
  uint32_t num_locals_ = 0;
  size_t steps_ = 0;
  bool sees_scope_ = true;  // A definition sees only its own names.
  bool has_named_definition_ = false;
};

struct EmptyScope : CountScope {
  using CountScope::CountScope;
  Named named(const Expression & /*written*/, Time /*time*/) override { return {}; }
  const CountFunction *function(const Expression & /*call*/) override { return nullptr; }
};

}  // namespace

Terms bind_count(const Expression &count, CountScope &scope, Time time) {
  return CountBinder(scope, time).bind(count);
}

std::optional<Mistake> check(const Definition &definition) {
  EmptyScope scope(definition.place);
  CountBinder(scope, Time::kBeforeCall).check(definition);
  return scope.mistake();
}

}  // namespace hostrpc::contracts
