// Which calls and constructions must, or may, be part of what the host evaluates.
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/Builtins.h>

#include "common/format/format.h"
#include "compiler/frontend/ast/openmp_sides.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/checks/checks.h"
#include "compiler/frontend/statements/expression_tree.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// These give their argument, or a member of it.
bool is_cast_function(const FunctionDecl &function) {
  if (function.isInStdNamespace() && function.getIdentifier() != nullptr &&
      function.getName() == "get" && function.getNumParams() == 1) {
    const CXXRecordDecl *record = class_of(innermost(function.getParamDecl(0)->getType()));
    return record != nullptr && record->getName() == "pair";
  }
  return llvm::is_contained({Builtin::BImove, Builtin::BIforward, Builtin::BIas_const,
                             Builtin::BIaddressof, Builtin::BImove_if_noexcept},
                            static_cast<Builtin::ID>(function.getBuiltinID()));
}

// Whether plain clang could have used another constructor, conversion or assignment of the class.
bool has_device_alternative(const CXXMethodDecl &method, Sides &sides) {
  return llvm::any_of(method.getParent()->decls(), [&](const Decl *member) {
    const FunctionDecl *other = member->getAsFunction();
    return other != nullptr && other->isUserProvided() && sides.of(*other) != Side::kHost &&
           (isa<CXXConversionDecl>(method)
                ? isa<CXXConversionDecl>(other)
                : isa<CXXConstructorDecl>(other) || other->getOverloadedOperator() == OO_Equal);
  });
}

class CallClassifier {
 public:
  CallClassifier(Node &node, const Scope &scope, Trust trust)
      : node_(node),
        expr_(*node.expr),
        call_(dyn_cast<CallExpr>(&expr_)),
        callee_(written_callee(expr_)),
        scope_(scope),
        sides_(scope.sides()),
        trust_(trust) {}

  void classify() {
    if (callee_ == nullptr) {
      classify_through_pointer();
    } else if (is_cast_function(*callee_)) {
      node_.ability = Ability::kFreely;
      node_.place = node_.children.front()->place;
      node_.source = node_.children.front()->source;
      return;
    } else if (is_on_host(*callee_)) {
      require_host();
    } else if (const Side side = sides_.of(*callee_);
               side != Side::kDevice && !sides_.has_device_namesake(*callee_)) {
      side == Side::kHost ? classify_host_call() : classify_shared_call();
    }
    node_.is_tied = expr_.isPRValue() &&
                    ((sides_.is_host_class(expr_.getType()) && !is_made_on_device(node_, scope_)) ||
                     makes_fixed_object());
    if (node_.ability != Ability::kNever && (node_.is_tied || any_child(&Node::is_tied)))
      require_host();
    node_.update_alone();
    if (node_.has_work) cut_data_pointers();
    node_.update_alone();
    if (node_.has_need) place_result();
  }

 private:
  template <typename Test>
  bool any_child(Test test) const {
    return llvm::any_of(node_.children, [&](Node *child) { return std::invoke(test, *child); });
  }

  void require_host() {
    node_.ability = Ability::kFreely;
    node_.needs_host = true;
  }

  bool makes_fixed_object() const {
    const QualType type = expr_.getType();
    return node_.needs_host && (type->isRecordType() || type->isArrayType()) &&
           (may_point_into_itself() ||
            (!can_cross(sides_, type) &&
             (call_ == nullptr || !unsupported_result(sides_.context(), type).empty())));
  }

  // A variable must be where its constructor has run. Other values may be copied.
  bool may_point_into_itself() const {
    const Node *top = &node_;
    while (top->parent != nullptr && isa<ParenExpr, CastExpr>(top->parent->expr)) top = top->parent;
    return top->initialises_variable && call_ == nullptr && sides_.of(*callee_) == Side::kHost &&
           !is_from_system_header(*callee_) && holds_addresses(sides_.context(), expr_.getType());
  }

  bool is_library_object(const Node &argument) const {
    const QualType type = innermost(argument.expr->getType());
    return (is_stream(type) || is_container(type)) && scope_.is_of_host_class(*argument.expr);
  }

  bool takes_library_object() const {
    return any_child([&](const Node &argument) { return is_library_object(argument); });
  }

  // A pointer that the host holds is to a host function.
  void classify_through_pointer() {
    if (node_.children.empty() || !node_.children.front()->has_need) return;
    node_.ability = Ability::kFreely;
    node_.saves_trip = true;
  }

  bool may_run_on_host(const FunctionDecl &function) const {
    return trust_ == Trust::kByCode ? scope_.planning().effects.device_need(function) == nullptr
                                    : trust_ == Trust::kFull;
  }

  // As in `total += float3{...}`, which must be one call for no update to be lost.
  bool updates_plain_host_data() const {
    const bool takes_data = any_child([&](const Node &argument) {
      const QualType type = argument.expr->getType();
      return argument.place == Place::kHost && argument.expr->isGLValue() &&
             !isa<MaterializeTemporaryExpr>(argument.expr) && !type.isConstQualified() &&
             !holds_addresses(sides_.context(), type);
    });
    return takes_data && may_run_on_host(*callee_) &&
           (trust_ != Trust::kByCode ||
            (scope_.planning().effects.of_function(*callee_) & Effects::kFollowsPointers) == 0);
  }

  bool follows_host_iterator() const {
    return !node_.is_discarded && (expr_.isGLValue() || expr_.getType()->isPointerType()) &&
           any_child([&](const Node &argument) {
             return is_iterator(argument.expr->getType()) && scope_.names_alias(*argument.expr);
           });
  }

  // A function that both sides have runs on the device, where it may mean something else, unless a
  // library vouches for it or it is a link in a chain.
  void classify_shared_call() {
    node_.ability = Ability::kIfForced;
    const bool is_link = call_ != nullptr && is_stream_operator(*call_);
    const bool is_portable = callee_->isTrivial() || sides_.is_portable(*callee_);
    bool is_free =
        is_portable || (is_link && may_run_on_host(*callee_)) || updates_plain_host_data();
    for_each_lambda_argument(expr_,
                             [&](const FunctionDecl &body) { is_free &= may_run_on_host(body); });
    const auto is_devices_own = [&](const Node &argument) {
      const QualType type = innermost(argument.expr->getType());
      return type.isDestructedType() != QualType::DK_none && !is_link &&
             argument.place == Place::kUnknown && !scope_.is_of_host_class(*argument.expr) &&
             !argument.is_constant;
    };
    if (!is_free || (any_child(is_devices_own) && !takes_library_object())) return;
    node_.ability = Ability::kFreely;
    node_.needs_host =
        is_link || takes_library_object() || follows_host_iterator() ||
        any_child([](const Node &argument) {
          return argument.place == Place::kHost && !isa<MaterializeTemporaryExpr>(argument.expr);
        });
    node_.saves_trip =
        any_child([](const Node &argument) { return argument.place == Place::kEither; });
    node_.is_constant = !node_.needs_host && is_portable &&
                        !any_child(std::not_fn(std::mem_fn(&Node::is_constant)));
  }

  bool may_displace_device_code() const {
    if (callee_->getIdentifier() != nullptr || is_from_system_header(*callee_) ||
        sides_.is_openmp() || sides_.is_host_class(expr_.getType()) ||
        any_child([&](const Node &argument) { return scope_.is_of_host_class(*argument.expr); }))
      return false;
    const bool is_special = isa<CXXConstructorDecl, CXXConversionDecl>(callee_) ||
                            callee_->getOverloadedOperator() == OO_Equal;
    return is_special ? has_device_alternative(*cast<CXXMethodDecl>(callee_), sides_)
                      : !is_plain_operator(*callee_, call_);
  }

  // An ordinary call brings the bytes that are read straight from its result, and no more.
  bool keeps_reference() const {
    const Node *user = node_.parent;
    while (user != nullptr && user->expr->isGLValue() &&
           isa<ParenExpr, CastExpr, MemberExpr>(user->expr))
      user = user->parent;
    const auto *load = user != nullptr ? dyn_cast<CastExpr>(user->expr) : nullptr;
    const FunctionDecl *taker = user != nullptr ? callee_of(*user->expr) : nullptr;
    const bool is_read = (load != nullptr && load->getCastKind() == CK_LValueToRValue) ||
                         (isa_and_nonnull<CXXConstructorDecl>(taker) && taker->isTrivial());
    return expr_.isGLValue() && !is_read;
  }

  // With OpenMP, another file may define the function for the device.
  bool may_be_devices() const {
    return sides_.is_openmp() && call_ != nullptr && !is_from_system_header(*callee_) &&
           !is_for_host_only(*callee_);
  }

  bool leads_to_host(const Node &argument) const {
    return argument.place == Place::kHost ||
           (sides_.is_in_cxx_library(*callee_) &&
            (is_iterator(argument.expr->getType()) || scope_.is_of_host_class(*argument.expr)));
  }

  // Whether an ordinary call would not do. `is_address_free` if it gives an address with no
  // contract.
  bool needs_statement(bool is_address_free) const {
    if (call_ == nullptr || is_stream_operator(*call_)) return true;
    if (!callee_->isExternC() && sides_.has_device_code(*callee_)) return true;
    if (is_address_free && any_child([&](const Node &argument) { return leads_to_host(argument); }))
      return true;
    return !may_be_devices() &&
           (!has_forwardable_form(*callee_, *call_) || (is_address_free && keeps_reference()));
  }

  void classify_host_call() {
    const bool is_library = is_from_system_header(*callee_);
    if (runs_on_device(*callee_) || may_displace_device_code() ||
        (is_library && callee_->isExternC() &&
         (callee_->isNoReturn() || callee_->getName().starts_with("__"))))
      return;
    const std::optional<contracts::FunctionUse> use = scope_.planning().contract_of(*callee_);
    node_.ability = !use || passes_contract_on(*use) ? Ability::kFreely : Ability::kIfForced;
    node_.saves_trip = true;
    if (sides_.is_in_cxx_library(*callee_) && !callee_->isExternC()) {
      for (Node *argument : node_.children) allocate_on_host(*argument, sides_);
    }
    const bool gives_address =
        !node_.is_discarded &&
        (expr_.isGLValue() || holds_addresses(sides_.context(), expr_.getType()));
    const bool is_special = needs_statement(gives_address && !use);
    if (is_special || (is_library && !use && takes_library_object())) require_host();
    node_.is_ordinary = !is_special && !gives_address;
  }

  // Whether the generated function can have a contract that says as much. It can for strings and
  // handles, which need no other argument.
  bool passes_contract_on(const contracts::FunctionUse &use) {
    if (use.refusal || use.mistake || use.needs_own_memory || !use.adapter.empty() ||
        !use.host_parameters.empty() || use.releases || use.format == Format::kScanf ||
        use.result.value_or(Result::kValue) != Result::kValue ||
        use.parameters.size() > node_.children.size() || callee_->isOverloadedOperator() ||
        llvm::any_of(parameter_types(*callee_), is_va_list))
      return false;
    SmallVector<Usage> usages;
    for (const std::optional<contracts::PointerUse> &stated : use.parameters) {
      const contracts::PointerUse given = stated.value_or(contracts::PointerUse());
      usages.push_back({given.extent, given.access, given.size.empty() ? Usage::kUnbounded : 0});
    }
    if (!add_formatted(use, usages)) return false;
    usages.resize(node_.children.size(), {Extent::kObject});
    for (const auto [argument, usage] : llvm::zip(node_.children, usages)) {
      if (!argument->expr->getType()->isPointerType() && !argument->expr->isGLValue()) continue;
      if (usage.extent == Extent::kNone) {
        argument->contract = "handle";
      } else if (usage == Usage{Extent::kText}) {
        argument->contract = "string";
      } else if (usage.extent != Extent::kObject) {
        return false;
      }
    }
    return true;
  }

  bool add_formatted(const contracts::FunctionUse &use, SmallVectorImpl<Usage> &usages) const {
    if (use.format != Format::kPrintf) return true;
    const auto *format = dyn_cast<clang::StringLiteral>(
        node_.children[use.format_parameter]->expr->IgnoreParenImpCasts());
    if (format == nullptr || !format->isOrdinary() || prints_errno(format->getString()))
      return false;
    const std::vector<uint64_t> values(node_.children.size() - usages.size());
    llvm::append_range(usages, format_usages(Format::kPrintf, format->getString(), values));
    return true;
  }

  // Text, and a pointer whose type says nothing, are taken to be the host's own.
  void cut_data_pointers() {
    for (Node *argument : node_.children) {
      const QualType type = argument->expr->getType();
      const QualType pointee = argument->expr->isGLValue() ? type : type->getPointeeType();
      if (argument->place == Place::kEither && !pointee.isNull() && argument->contract.empty() &&
          (argument->expr->isGLValue() || is_data(pointee)))
        cut_at_source(*argument);
    }
  }

  bool is_data(QualType pointee) const {
    const contracts::Kind kind = shape_of(sides_.context(), pointee).kind;
    return kind != contracts::Kind::kOpaque && !pointee->isFunctionType() &&
           !pointee->isAnyCharacterType() && (call_ == nullptr || !is_stream_operator(*call_));
  }

  void place_result() {
    if (!expr_.isGLValue() && !expr_.getType()->isPointerType()) return;
    const auto is_view = [&](const Node &argument) {
      const QualType type = argument.expr->getType();
      return type->isRecordType() && !is_container(type) && !is_stream(type) &&
             !is_iterator(type) && holds_addresses(sides_.context(), type);
    };
    const auto is_host_object = [&](const Node &argument) {
      return argument.place == Place::kHost || scope_.is_of_host_class(*argument.expr);
    };
    const bool is_library = callee_ != nullptr && is_from_system_header(*callee_);
    const bool is_hosts =
        sides_.is_host_class(innermost(expr_.getType())) ||
        (is_library ? !any_child(is_view) : expr_.isGLValue() && any_child(is_host_object));
    node_.place = is_hosts ? Place::kHost : Place::kEither;
    node_.source = is_hosts ? nullptr : &node_;
  }

  Node &node_;
  const Expr &expr_;
  const CallExpr *call_;  // Null for a construction.
  const FunctionDecl *callee_;
  const Scope &scope_;
  Sides &sides_;
  Trust trust_;
};

}  // namespace

void for_each_lambda_argument(const Stmt &call,
                              llvm::function_ref<void(const FunctionDecl &)> visit) {
  for (const Expr *argument : arguments_of(call)) {
    const CXXRecordDecl *closure = argument->getType()->getAsCXXRecordDecl();
    if (closure == nullptr || !closure->isLambda()) continue;
    const FunctionTemplateDecl *generic = closure->getDependentLambdaCallOperator();
    if (generic == nullptr) {
      visit(*closure->getLambdaCallOperator());
      continue;
    }
    for (const FunctionDecl *instance : generic->specializations()) visit(*instance);
  }
}

void classify_call(Node &node, const Scope &scope, Trust trust) {
  CallClassifier(node, scope, trust).classify();
}

}  // namespace hostrpc::frontend
