#include "compiler/common/signature_record.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Support/JSON.h>

#include <functional>

// llvm::json finds these conversions by their names and their arguments' namespace.
namespace hostrpc {

namespace json = llvm::json;

static json::Value toJSON(const Term &term) {
  return json::Array{uint64_t{term.op}, uint64_t{term.bytes}, uint64_t{term.is_signed},
                     term.operand, term.offset};
}

static bool fromJSON(const json::Value &value, Term &term, json::Path path) {
  std::vector<uint64_t> parts;
  if (!fromJSON(value, parts, path) || parts.size() != 5) return false;
  term = {.op = static_cast<Term::Op>(parts[0]),
          .bytes = static_cast<uint8_t>(parts[1]),
          .is_signed = parts[2] != 0,
          .operand = static_cast<uint32_t>(parts[3]),
          .offset = static_cast<uint32_t>(parts[4])};
  return true;
}

}  // namespace hostrpc

namespace hostrpc::contracts {

static json::Object fields_of(const Shape &shape) {
  json::Object fields{{"kind", std::string(1, static_cast<char>(shape.kind))},
                      {"size", shape.size}};
  if (shape.is_signed) fields["signed"] = true;
  if (shape.is_const) fields["const"] = true;
  if (shape.holds_pointers) fields["pointers"] = true;
  return fields;
}

static json::Value toJSON(const Field &field) {
  json::Object fields = fields_of(field);
  fields["name"] = field.name;
  fields["at"] = field.offset;
  if (field.count != 1) fields["count"] = field.count;
  if (field.kind == Kind::kPointer) fields["pointee"] = fields_of(field.pointee);
  if (field.inner) fields["struct"] = *field.inner;
  if (!field.contract.empty()) fields["contract"] = field.contract;
  if (!field.view_size.empty()) fields["view"] = field.view_size;
  return fields;
}

static json::Value toJSON(const Struct &type) {
  json::Object fields{{"name", type.name}, {"size", type.size}, {"fields", type.fields}};
  if (type.is_systems) fields["system"] = true;
  return fields;
}

static json::Value toJSON(const Type &type) {
  json::Object fields = fields_of(type);
  if (type.inner) fields["struct"] = *type.inner;
  if (type.is_reference) fields["reference"] = true;
  if (type.kind == Kind::kPointer) fields["pointee"] = fields_of(type.pointee);
  if (!type.string_fields.empty()) fields["strings"] = type.string_fields;
  if (type.inner_size != 0) fields["inner"] = type.inner_size;
  if (type.kind == Kind::kAggregate) {
    fields["alignment"] = type.alignment;
    fields["passing"] = type.passing;
  }
  if (type.device_pieces) fields["pieces"] = *type.device_pieces;
  if (type.device_passes_address) fields["address"] = true;
  return fields;
}

static bool fromJSON(const json::Value &value, Shape &shape, json::Path path) {
  json::ObjectMapper fields(value, path);
  std::string kind;
  if (!fields || !fields.map("kind", kind) || kind.size() != 1) return false;
  shape.kind = static_cast<Kind>(kind[0]);
  return fields.map("size", shape.size) && fields.mapOptional("signed", shape.is_signed) &&
         fields.mapOptional("const", shape.is_const) &&
         fields.mapOptional("pointers", shape.holds_pointers);
}

static bool fromJSON(const json::Value &value, Field &field, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fromJSON(value, static_cast<Shape &>(field), path) && fields.map("name", field.name) &&
         fields.map("at", field.offset) && fields.mapOptional("count", field.count) &&
         fields.mapOptional("pointee", field.pointee) && fields.map("struct", field.inner) &&
         fields.mapOptional("contract", field.contract) &&
         fields.mapOptional("view", field.view_size);
}

static bool fromJSON(const json::Value &value, Struct &type, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("name", type.name) && fields.map("size", type.size) &&
         fields.map("fields", type.fields) && fields.mapOptional("system", type.is_systems);
}

static bool fromJSON(const json::Value &value, Type &type, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fromJSON(value, static_cast<Shape &>(type), path) && fields.map("struct", type.inner) &&
         fields.mapOptional("reference", type.is_reference) &&
         fields.mapOptional("pointee", type.pointee) &&
         fields.mapOptional("strings", type.string_fields) &&
         fields.mapOptional("inner", type.inner_size) &&
         fields.mapOptional("alignment", type.alignment) &&
         fields.mapOptional("passing", type.passing) && fields.map("pieces", type.device_pieces) &&
         fields.mapOptional("address", type.device_passes_address);
}

}  // namespace hostrpc::contracts

namespace hostrpc::records {

using contracts::Kind;
using contracts::Signature;

std::string encode(const Signature &signature) {
  json::Object fields{{"result", signature.result}, {"parameters", signature.parameters}};
  if (signature.has_this) fields["this"] = true;
  if (signature.is_variadic) fields["variadic"] = true;
  if (signature.is_overloaded) fields["overloaded"] = true;
  if (!signature.structs.empty()) fields["structs"] = signature.structs;
  std::string text;
  llvm::raw_string_ostream(text) << json::Value(std::move(fields));
  return text;
}

std::optional<Signature> decode(llvm::StringRef record) {
  const std::optional<json::Value> value = llvm::expectedToOptional(json::parse(record));
  if (!value) return std::nullopt;
  json::Path::Root root;
  json::ObjectMapper fields(*value, root);
  Signature signature;
  const bool is_whole = fields && fields.map("result", signature.result) &&
                        fields.map("parameters", signature.parameters) &&
                        fields.mapOptional("this", signature.has_this) &&
                        fields.mapOptional("variadic", signature.is_variadic) &&
                        fields.mapOptional("overloaded", signature.is_overloaded) &&
                        fields.mapOptional("structs", signature.structs);
  return is_whole ? std::optional(signature) : std::nullopt;
}

static bool stands_for(const llvm::DataLayout &layout, const contracts::Type &type,
                       llvm::Type *found, bool in_memory) {
  switch (type.kind) {
    case Kind::kVoid: return found->isVoidTy();
    case Kind::kAggregate:
      return (in_memory || found->isStructTy()) && layout.getTypeAllocSize(found) == type.size;
    case Kind::kInteger: return !in_memory && found->isIntegerTy();
    case Kind::kFloat: return !in_memory && found->isFloatingPointTy();
    default: return !in_memory && found->isPointerTy();
  }
}

bool describes(const Signature &signature, const llvm::CallBase &call) {
  const auto is = std::bind_front(stands_for, std::cref(call.getDataLayout()));
  const llvm::FunctionType &type = *call.getFunctionType();
  llvm::Type *in_memory = call.arg_empty() ? nullptr : call.getParamStructRetType(0);
  const auto &result_pieces = signature.result.device_pieces;
  const bool result_fits =
      result_pieces ? in_memory == nullptr && result_pieces->empty() == call.getType()->isVoidTy()
                    : is(signature.result, in_memory != nullptr ? in_memory : call.getType(),
                         in_memory != nullptr);
  if (type.isVarArg() != signature.is_variadic || !result_fits) return false;

  size_t next = in_memory != nullptr ? 1 : 0;
  for (const contracts::Type &parameter : signature.parameters) {
    const size_t first = next;
    next += parameter.device_pieces ? parameter.device_pieces->size() : 1;
    if (next > type.getNumParams()) return false;
    if (parameter.device_pieces) continue;
    llvm::Type *copied = call.getParamByValType(first);
    llvm::Type *found = copied != nullptr ? copied : type.getParamType(first);
    const bool fits = parameter.device_passes_address ? type.getParamType(first)->isPointerTy()
                                                      : is(parameter, found, copied != nullptr);
    if (!fits) return false;
  }
  return next == type.getNumParams();
}

}  // namespace hostrpc::records
