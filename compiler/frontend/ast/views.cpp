// The standard's views, whose members say how many elements they cover. Libraries name those
// members as they please, so they are told apart by their types and their order.
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>

#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;
using contracts::constant;
using contracts::Terms;

Terms combined(Terms left, Term::Op op, const Terms &right) {
  llvm::append_range(left, right);
  left.push_back({op});
  return left;
}

const ClassTemplateSpecializationDecl *as_instance(QualType type) {
  return dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
}

// Empty unless it is a name in the standard library, in CUDA's, or in ours.
std::string library_name(QualType type) {
  const RecordDecl *record = type->getAsRecordDecl();
  const std::string qualified = record != nullptr ? struct_name(*record) : "";
  llvm::StringRef name = qualified;
  name.consume_front("cuda::");
  return name.consume_front("std::") || name.consume_front("hostrpc::") ? name.str() : "";
}

// Hands out a view's integers in order, in place of the sizes that its type leaves open.
class Sizes {
 public:
  Sizes(const ASTContext &context, llvm::ArrayRef<Scalar> scalars) {
    for (const Scalar &scalar : scalars) {
      if (!scalar.type->isIntegerType()) continue;
      members_.push_back(
          {.op = Term::kMember,
           .bytes = static_cast<uint8_t>(context.getTypeSizeInChars(scalar.type).getQuantity()),
           .is_signed = scalar.type->isSignedIntegerType(),
           .offset = static_cast<uint32_t>(scalar.offset)});
    }
  }

  Terms next() { return ++taken_ <= members_.size() ? Terms{members_[taken_ - 1]} : constant(0); }

  Terms of(const TemplateArgument &extent) {
    const llvm::APSInt value = extent.getAsIntegral();
    if (value.isAllOnes()) return next();
    are_known_ &= value.isIntN(32);
    return constant(value.getLimitedValue());
  }

  // If not, the library's type is not as expected.
  bool fit() const { return are_known_ && taken_ == members_.size(); }

 private:
  Terms members_;
  size_t taken_ = 0;
  bool are_known_ = true;
};

// The mapping's required_span_size().
Terms mdspan_elements(const TemplateArgumentList &arguments, Sizes &sizes) {
  const ClassTemplateSpecializationDecl *shape = as_instance(arguments[1].getAsType());
  const std::string layout = library_name(arguments[2].getAsType());
  const bool is_strided = layout == "layout_stride";
  if (shape == nullptr || library_name(arguments[3].getAsType()) != "default_accessor" ||
      (!is_strided && layout != "layout_right" && layout != "layout_left"))
    return {};
  std::vector<Terms> extents;
  for (const TemplateArgument &extent : shape->getTemplateArgs()[1].pack_elements())
    extents.push_back(sizes.of(extent));
  Terms count = constant(1);
  for (const Terms &extent : is_strided ? extents : std::vector<Terms>()) {
    const Terms last = combined(extent, Term::kSubtract, constant(1));
    count = combined(count, Term::kAdd, combined(last, Term::kMultiply, sizes.next()));
  }
  for (const Terms &extent : extents) {
    count = combined(count, Term::kMultiply,
                     is_strided ? combined(extent, Term::kLeast, constant(1)) : extent);
  }
  return count;
}

}  // namespace

std::vector<Scalar> scalars_of(const ASTContext &context, QualType type) {
  constexpr uint64_t kMostBits = uint64_t{64} * 64;
  std::vector<Scalar> scalars;
  const auto add = [&](QualType part, uint64_t offset, unsigned bit_width) {
    if (bit_width == 0) scalars.push_back({part, offset / context.getCharWidth()});
  };
  for_each_part(context, type, add, 0, kMostBits);
  std::ranges::sort(scalars, {}, &Scalar::offset);
  return scalars;
}

std::optional<View> as_view(const ASTContext &context, QualType type) {
  const ClassTemplateSpecializationDecl *instance = as_instance(type);
  const std::string name = instance != nullptr ? library_name(type) : "";
  if (!llvm::is_contained({"span", "basic_string_view", "initializer_list", "mdspan"}, name))
    return std::nullopt;
  const std::vector<Scalar> scalars = scalars_of(context, type);
  const auto is_pointer = [](const Scalar &scalar) { return scalar.type->isPointerType(); };
  if (llvm::count_if(scalars, is_pointer) != 1) return std::nullopt;
  const Scalar &pointer = *llvm::find_if(scalars, is_pointer);

  const TemplateArgumentList &arguments = instance->getTemplateArgs();
  Sizes sizes(context, scalars);
  const bool has_extent = name == "span" && arguments.size() == 2;
  const Terms count = name == "mdspan" ? mdspan_elements(arguments, sizes)
                      : has_extent     ? sizes.of(arguments[1])
                                       : sizes.next();
  const uint64_t element = pointee_shape(context, pointer.type).size;
  if (count.empty() || !sizes.fit() || element == 0 || element > UINT32_MAX) return std::nullopt;
  return View{pointer, combined(count, Term::kMultiply, constant(element))};
}

}  // namespace hostrpc::frontend
