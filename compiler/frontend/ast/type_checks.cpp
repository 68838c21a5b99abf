// Finds the types that cannot cross between the device and the host.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/TargetInfo.h>

#include "compiler/common/policy.h"
#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

enum class Role : uint8_t { kParameter, kVariadic, kResult };

bool holds(const ASTContext &context, QualType type, llvm::function_ref<bool(QualType)> test) {
  bool found = false;
  for_each_part(context, type, [&](QualType part, uint64_t /*offset*/, unsigned /*bit_width*/) {
    found |= test(part);
  });
  return found;
}

// The device's ABI treats a union as this member, and some more bytes. Null if it is empty.
const FieldDecl *widest_member(const ASTContext &context, const RecordDecl &record) {
  const auto rank = [&](const FieldDecl *field) {
    return std::pair(context.getTypeAlign(field->getType()), context.getTypeSize(field->getType()));
  };
  const auto widest = std::max_element(
      record.field_begin(), record.field_end(),
      [&](const FieldDecl *left, const FieldDecl *right) { return rank(left) < rank(right); });
  return widest != record.field_end() ? *widest : nullptr;
}

bool is_empty(const RecordDecl &record) {
  const auto *type = dyn_cast<CXXRecordDecl>(&record);
  if (type != nullptr && type->isEmpty()) return true;
  return (type == nullptr || record.isUnion()) && record.field_empty();
}

bool has_padding(const ASTContext &context, QualType type) {
  const RecordDecl *record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (record == nullptr || is_empty(*record)) return false;
  if (record->isUnion()) return has_padding(context, widest_member(context, *record)->getType());
  uint64_t data = 0;
  bool is_padded = false;
  const auto add = [&](QualType member) {
    data += context.getTypeSize(member);
    is_padded |= has_padding(context, member);
  };
  for (const CXXBaseSpecifier &base : bases_of(*record)) add(base.getType());
  for (const FieldDecl *field : record->fields()) add(field->getType());
  return is_padded || data < context.getTypeSize(type->getBaseElementTypeUnsafe());
}

// The device's ABI returns a union as its most aligned member, without that member's padding.
bool loses_bytes_when_returned(const ASTContext &context, QualType type) {
  const RecordDecl *record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (record == nullptr || !record->canPassInRegisters()) return false;
  const auto loses = [&](const auto &member) {
    return loses_bytes_when_returned(context, member.getType());
  };
  if (llvm::any_of(bases_of(*record), loses) ||
      llvm::any_of(llvm::make_pointee_range(record->fields()), loses))
    return true;
  return record->isUnion() && record->getNumFields() > 1 && has_padding(context, type);
}

// A class that is tied to its side may point into itself, or own what it points to. A tuple adds
// nothing of the kind.
bool is_tied_to_its_side(const ASTContext &context, QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (record == nullptr || record->canPassInRegisters()) return false;
  const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  if (instance != nullptr && instance->isInStdNamespace() && instance->getName() == "tuple") {
    return llvm::any_of(instance->getTemplateArgs()[0].pack_elements(),
                        [&](const TemplateArgument &element) {
                          return is_tied_to_its_side(context, element.getAsType());
                        });
  }
  return holds(context, type,
               [](QualType part) { return part->isPointerType() || part->isReferenceType(); });
}

// The device destroys its own bytes, which do not show what the function did to the host's.
bool has_working_destructor(QualType type) {
  const CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  const CXXDestructorDecl *destructor =
      record != nullptr && !record->hasTrivialDestructor() ? record->getDestructor() : nullptr;
  if (destructor == nullptr) return false;
  const auto has_one = [](const auto &member) { return has_working_destructor(member.getType()); };
  return (destructor->isUserProvided() && !destructor->hasTrivialBody()) ||
         llvm::any_of(record->bases(), has_one) ||
         llvm::any_of(llvm::make_pointee_range(record->fields()), has_one);
}

// For this shape and the next, it would matter which compiler built the function.
bool misaligns_a_later_element(const ASTContext &context, QualType type) {
  const std::string passing = host_passing(context, type);
  if (passing == contracts::passed::kOnStack || passing == contracts::passed::kByAddress)
    return false;
  bool found = false;
  for_each_part(context, type, [&](QualType part, uint64_t offset, unsigned bit_width) {
    found |= bit_width == 0 && offset % context.getTypeAlign(part.getCanonicalType()) != 0;
  });
  return found;
}

bool starts_with_two_lone_halves(const ASTContext &context, QualType type) {
  constexpr uint64_t kTwoHalves = 0x1'0001;
  uint64_t starts = 0;
  bool is_exempt = context.getTypeSize(type) <= 64 || context.getTypeSize(type) > 128;
  for_each_part(context, type, [&](QualType part, uint64_t offset, unsigned /*bit_width*/) {
    const uint64_t bits = context.getTypeSize(part);
    starts |= offset < 64 ? uint64_t{1} << offset : 0;
    is_exempt |= offset < 64 ? bits != 16 || !part->isRealFloatingType() : bits == 64;
  });
  return !is_exempt && starts == kTwoHalves;
}

bool is_plain_scalar(const ASTContext &context, QualType type) {
  if (type->isReferenceType()) return true;
  const uint64_t most_bits = type->isBitIntType() || type->isRealFloatingType() ? 64 : 128;
  return type->isScalarType() && !type->isAnyComplexType() &&
         !type->isMemberFunctionPointerType() && context.getTypeSize(type) <= most_bits;
}

const char *problem_with_aggregate(const ASTContext &context, QualType type, Role role) {
  if (type->isIncompleteType()) return "the type is incomplete";
  if (role == Role::kVariadic)
    return "a struct cannot stand for '...'; pass its fields, or a pointer";
  const TargetInfo *host = context.getAuxTargetInfo();
  if (host == nullptr || host->getTriple().isGPU()) host = &context.getTargetInfo();
  if (!(type->isRecordType() || type->isAnyComplexType()) ||
      host->getTriple().getArch() != llvm::Triple::x86_64 || context.getTypeSize(type) == 0 ||
      holds(context, type, [&](QualType part) { return !is_plain_scalar(context, part); })) {
    return "this type cannot be passed by value; pass a pointer or a reference";
  }
  if (is_tied_to_its_side(context, type)) {
    return "it holds a pointer and has its own copy constructor or destructor, so its bytes cannot "
           "move to the other side; pass its contents";
  }
  if (role == Role::kParameter && has_working_destructor(type))
    return "its destructor would not see what the function did to it; pass a reference";
  if (misaligns_a_later_element(context, type) || starts_with_two_lone_halves(context, type))
    return "compilers pass it in different registers; pass a pointer or a reference";
  if (role == Role::kResult && loses_bytes_when_returned(context, type)) {
    return "the device would drop the bytes that are padding in one member of its union; return it "
           "through a pointer";
  }
  return nullptr;
}

const char *problem_with(const ASTContext &context, QualType type, Role role) {
  const bool indirect = type->isPointerType() || type->isReferenceType();
  if (is_va_list(type))
    return role == Role::kParameter ? nullptr : "a va_list can only be a parameter of its own";
  const QualType value = indirect ? type->getPointeeType() : type;
  if (is_va_list(value)) return "a va_list differs on the two sides; pass it by value";
  const auto is_long_double = [](QualType part) {
    return part->isSpecificBuiltinType(BuiltinType::LongDouble);
  };
  if (holds(context, QualType(value->getBaseElementTypeUnsafe(), 0), is_long_double)) {
    return "long double is 8 bytes on the device and 16 on the host; use double";
  }
  if (type->isMemberFunctionPointerType())
    return "a pointer to a method cannot pass between the device and the host; pass a number that "
           "selects it";
  if (type->isVoidType() || is_plain_scalar(context, type)) return nullptr;
  return problem_with_aggregate(context, type, role);
}

std::string describe(const ASTContext &context, QualType type, Role role) {
  const char *problem = problem_with(context, type, role);
  return problem != nullptr
             ? "has type '" + type.getAsString(context.getPrintingPolicy()) + "': " + problem
             : "";
}

// The address of anything that the device compiles is the device's.
bool names_device_code(const Expr &argument) {
  if (!argument.getType()->isFunctionPointerType() && !argument.getType()->isFunctionType())
    return false;
  const Expr *named = argument.IgnoreParenCasts();
  if (const auto *address = dyn_cast<UnaryOperator>(named);
      address && address->getOpcode() == UO_AddrOf) {
    named = address->getSubExpr()->IgnoreParenCasts();
  }
  if (const auto *conversion = dyn_cast<CXXMemberCallExpr>(named)) {
    return isa_and_nonnull<CXXConversionDecl>(conversion->getMethodDecl()) &&
           conversion->getRecordDecl()->isLambda();
  }
  const auto *reference = dyn_cast<DeclRefExpr>(named);
  const auto *function =
      reference != nullptr ? dyn_cast<FunctionDecl>(reference->getDecl()) : nullptr;
  return function != nullptr && !is_printf(*function) &&
         (function->hasAttr<CUDADeviceAttr>() || function->hasAttr<CUDAGlobalAttr>());
}

}  // namespace

std::string unsupported_argument(const ASTContext &context, QualType type, const Expr &value) {
  return names_device_code(value) ? kDeviceCallbackReason.str()
                                  : describe(context, type, Role::kParameter);
}

std::string unsupported_result(const ASTContext &context, QualType type) {
  return describe(context, type, Role::kResult);
}

std::string unsupported_type(const ASTContext &context, const FunctionProtoType &type,
                             llvm::ArrayRef<QualType> parameters, const CallExpr *call) {
  const auto about = [&](const std::string &subject, QualType type, Role role) {
    const std::string problem = describe(context, type, role);
    return problem.empty() ? "" : subject + " " + problem;
  };
  if (type.getCallConv() != CC_C)
    return "it has a calling convention of its own; call it from a plain host function";
  llvm::ArrayRef<const Expr *> arguments;
  if (call != nullptr) arguments = {call->getArgs(), call->getNumArgs()};
  if (isa_and_nonnull<CXXOperatorCallExpr>(call) &&
      isa_and_nonnull<CXXMethodDecl>(call->getDirectCallee())) {
    arguments = arguments.drop_front();
  }
  for (size_t i = 0; i < std::max(parameters.size(), arguments.size()); ++i) {
    const std::string subject = "argument " + std::to_string(i + 1);
    if (i < arguments.size() && names_device_code(*arguments[i]))
      return subject + " " + kDeviceCallbackReason.str();
    std::string problem = i < parameters.size()
                              ? about(subject, parameters[i], Role::kParameter)
                              : about(subject, arguments[i]->getType(), Role::kVariadic);
    if (!problem.empty()) return problem;
  }
  return about("its result", type.getReturnType(), Role::kResult);
}

}  // namespace hostrpc::frontend
