// Where the types in a signature have their pointers, which device IR does not show.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

#include "compiler/common/records.h"
#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;
using contracts::Field;
using contracts::Kind;

bool is_pointer(QualType type) { return type->isPointerType() || type->isReferenceType(); }

std::string annotation_of(const FieldDecl &field) {
  for (const auto *annotation : field.specific_attrs<AnnotateAttr>()) {
    if (llvm::StringRef words = annotation->getAnnotation();
        words.consume_front(records::kAnnotationPrefix))
      return words.str();
  }
  return "";
}

class StructReader {
 public:
  StructReader(const ASTContext &context, std::vector<contracts::Struct> &structs,
               std::vector<const Type *> &known)
      : context_(context), structs_(structs), known_(known) {}

  std::optional<uint32_t> add(QualType type) {
    const size_t first = known_.size();
    const std::optional<uint32_t> index = index_of(type);
    for (size_t next = first; next < known_.size(); ++next) {
      fields_.clear();
      read(QualType(known_[next], 0));
      structs_[next].fields = fields_;
    }
    return index;
  }

 private:
  bool is_systems(const RecordDecl &record) const {
    return context_.getSourceManager().isInSystemHeader(record.getLocation());
  }

  // The fields are read later, so that types may point to each other.
  std::optional<uint32_t> index_of(QualType type) {
    if (is_va_list(type)) return std::nullopt;
    type = context_.getBaseElementType(type).getCanonicalType();
    const contracts::Shape shape = shape_of(context_, type);
    const RecordDecl *record = type->getAsRecordDecl();
    const auto *dynamic = dyn_cast_or_null<CXXRecordDecl>(record);
    // A stream or its like is made on the host, and leads to much of the library.
    if ((!shape.holds_pointers && (record == nullptr || !has_flexible_pointers(*record))) ||
        shape.size > UINT32_MAX ||
        (dynamic != nullptr && dynamic->isDynamicClass() && is_systems(*record)))
      return std::nullopt;
    const size_t index = llvm::find(known_, type.getTypePtr()) - known_.begin();
    if (index == known_.size()) {
      known_.push_back(type.getTypePtr());
      structs_.push_back({.name = record != nullptr ? struct_name(*record) : "",
                          .size = shape.size,
                          .is_systems = record != nullptr && is_systems(*record)});
    }
    return index;
  }

  bool has_flexible_pointers(const RecordDecl &record) const {
    return record.getDefinition() != nullptr &&
           llvm::any_of(record.getDefinition()->fields(), [&](const FieldDecl *field) {
             return field->getType()->isIncompleteArrayType() &&
                    shape_of(context_, context_.getBaseElementType(field->getType()))
                        .holds_pointers;
           });
  }

  uint64_t offset_of(const FieldDecl &field) const {
    return context_.getFieldOffset(&field) / context_.getCharWidth();
  }

  uint64_t offset_of(const CXXBaseSpecifier &base, const RecordDecl &record) const {
    const ASTRecordLayout &layout = context_.getASTRecordLayout(&record);
    const CXXRecordDecl *parent = base.getType()->getAsCXXRecordDecl();
    return (base.isVirtual() ? layout.getVBaseClassOffset(parent)
                             : layout.getBaseClassOffset(parent))
        .getQuantity();
  }

  // Such a type has another layout on the host.
  bool holds_long_double(QualType type) const {
    return llvm::any_of(scalars_of(context_, type), [](const Scalar &scalar) {
      return scalar.type->isSpecificBuiltinType(BuiltinType::LongDouble);
    });
  }

  // Returns null unless the member is a pointer, or holds one.
  Field *add_field(QualType type, uint64_t offset, llvm::StringRef name = "") {
    if (is_va_list(type)) return nullptr;
    const QualType element = context_.getBaseElementType(type);
    Field field{shape_of(context_, element), name.str(), offset};
    if (const ConstantArrayType *array = context_.getAsConstantArrayType(type)) {
      field.count = context_.getConstantArrayElementCount(array);
    } else if (type->isArrayType()) {
      field.count = Field::kFlexible;
    }
    if (!is_pointer(element)) {
      field.inner = index_of(element);
      if (!field.inner) return nullptr;
    } else if (field.kind == Kind::kPointer) {
      if (holds_long_double(element->getPointeeType())) return nullptr;
      field.pointee = pointee_shape(context_, element);
      field.inner = index_of(element->getPointeeType());
    }
    return &fields_.emplace_back(field);
  }

  void read(QualType type) {
    const RecordDecl *record = type->getAsRecordDecl();
    if (record == nullptr) {
      add_field(type, 0);
    } else if (const std::optional<View> view = as_view(context_, type)) {
      if (Field *field = add_field(view->pointer.type, view->pointer.offset))
        field->view_size = view->size;
    } else if (record->isUnion()) {
      read_union(*record);
    } else {
      read_struct(*record);
    }
  }

  void read_struct(const RecordDecl &record) {
    for (const CXXBaseSpecifier &base : bases_of(record))
      add_field(base.getType(), offset_of(base, record));
    for (const FieldDecl *member : record.fields()) add_member(*member);
    if (llvm::is_contained(llvm::map_range(fields_, std::mem_fn(&Field::kind)), Kind::kPointer))
      add_integers(record, 0);
  }

  void add_member(const FieldDecl &member) {
    if (member.isBitField()) return;
    if (Field *field = add_field(member.getType(), offset_of(member), member.getName()))
      field->contract = annotation_of(member);
  }

  // A struct's own come first, as they hide those of its bases.
  void add_integers(const RecordDecl &record, uint64_t offset) {
    for (const FieldDecl *member : record.fields()) {
      const contracts::Shape shape = shape_of(context_, member->getType());
      if (shape.kind == Kind::kInteger && !member->isBitField())
        fields_.push_back({shape, member->getName().str(), offset + offset_of(*member)});
    }
    for (const CXXBaseSpecifier &base : bases_of(record))
      add_integers(*base.getType()->getAsRecordDecl(), offset + offset_of(base, record));
  }

  // Nothing shows which member is live, and a number must not be taken for a pointer.
  void read_union(const RecordDecl &record) {
    std::vector<const FieldDecl *> members;
    for (const FieldDecl *member : record.fields()) {
      const CXXRecordDecl *type = member->getType()->getAsCXXRecordDecl();
      if (type == nullptr || !type->isEmpty()) members.push_back(member);
    }
    if (members.size() == 1) return add_member(*members.front());
    std::map<uint64_t, std::vector<QualType>> pointers;  // By their offsets.
    for (const FieldDecl *member : members) {
      for (const auto &[type, offset] : scalars_of(context_, member->getType())) {
        if (is_pointer(type)) pointers[offset].push_back(type.getCanonicalType());
      }
    }
    for (const auto &[offset, types] : pointers) {
      const auto reaches = [&](const FieldDecl *member) {
        return shape_of(context_, member->getType()).size > offset;
      };
      if (llvm::count_if(members, reaches) != std::ssize(types)) continue;
      add_field(llvm::all_equal(types) ? types.front() : QualType(context_.VoidPtrTy), offset);
    }
  }

  const ASTContext &context_;
  std::vector<contracts::Struct> &structs_;
  std::vector<const Type *> &known_;
  std::vector<Field> fields_;  // Of the struct that is being read.
};

}  // namespace

std::string struct_name(const RecordDecl &record) {
  std::string name;
  for (const DeclContext *scope = &record; scope != nullptr; scope = scope->getParent()) {
    const auto *named = dyn_cast<NamedDecl>(scope);
    const auto *tag = dyn_cast<TagDecl>(scope);
    if (tag != nullptr && tag->getTypedefNameForAnonDecl() != nullptr)
      named = tag->getTypedefNameForAnonDecl();
    if (named == nullptr || named->getIdentifier() == nullptr || scope->isInlineNamespace()) {
      if (scope == &record) return "";
      continue;
    }
    name.insert(0, named->getName().str() + (name.empty() ? "" : "::"));
  }
  return name;
}

std::optional<uint32_t> add_struct(const ASTContext &context, QualType type,
                                   std::vector<contracts::Struct> &structs,
                                   std::vector<const Type *> &known) {
  return StructReader(context, structs, known).add(type);
}

}  // namespace hostrpc::frontend
