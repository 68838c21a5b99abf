#include "host-rt/modules/site_description.h"

namespace hostrpc::modules {
namespace {

contracts::Kind contract_kind(wire::TypeKind kind) {
  switch (kind) {
    case wire::TypeKind::kVoid: return contracts::Kind::kVoid;
    case wire::TypeKind::kSigned:
    case wire::TypeKind::kUnsigned: return contracts::Kind::kInteger;
    case wire::TypeKind::kFloat: return contracts::Kind::kFloat;
    case wire::TypeKind::kPointer: return contracts::Kind::kPointer;
    case wire::TypeKind::kRecord: return contracts::Kind::kAggregate;
    default: return contracts::Kind::kOpaque;
  }
}

// A contract counts the elements that the function declares. The kernel's type fills in for one
// that the declaration gives no size, such as a struct.
contracts::Type contract_type(const wire::Operand &stated, const wire::Operand &declared) {
  const wire::Operand &type = declared.kind != wire::TypeKind::kOpaque ? declared : stated;
  const contracts::Shape shape{.kind = contract_kind(type.kind),
                               .size = type.size,
                               .is_signed = type.kind == wire::TypeKind::kSigned,
                               .is_const = stated.is_const};
  if (!type.is_pointer) return {shape};
  return {{.kind = contracts::Kind::kPointer, .size = sizeof(void *)}, shape};
}

contracts::Signature contract_signature(const Declaration &stated, const Declaration &declared) {
  contracts::Signature signature;
  signature.result = contract_type(stated.result, declared.result);
  signature.is_variadic = stated.is_variadic;
  for (size_t i = 0; i < stated.parameters.size(); ++i) {
    signature.parameters.push_back(contract_type(stated.parameters[i], declared.parameters[i]));
  }
  return signature;
}

uint64_t take_word(std::span<const uint64_t> &words) {
  if (words.empty()) corrupt_message("a call site whose description stops short");
  const uint64_t word = words.front();
  words = words.subspan(1);
  return word;
}

std::vector<SiteMember> take_members(const wire::Operand &holder,
                                     std::span<const uint64_t> &words) {
  std::vector<SiteMember> members(holder.members);
  for (auto &[place, pointer, inner] : members) {
    place = wire::Member::unpack(take_word(words));
    pointer = wire::Operand::unpack(take_word(words));
    if (place.offset + sizeof(void *) > holder.size || place.count_bytes > sizeof(uint64_t) ||
        uint32_t{place.count_offset} + place.count_bytes > holder.size)
      corrupt_message("a member that is outside its struct");
    inner = take_members(pointer, words);
  }
  return members;
}

}  // namespace

SiteDescription SiteDescription::unpack(std::span<const uint64_t> words, uint32_t flags) {
  constexpr size_t kMostWords = 4096;
  if (words.size() > kMostWords) corrupt_message("a call site with too long a description");
  SiteDescription site{
      wire::Operand::unpack(take_word(words)), {}, flags >> wire::kParametersShift, flags};
  while (!words.empty()) {
    const wire::Operand argument = wire::Operand::unpack(take_word(words));
    if (argument.members != 0) site.members[site.arguments.size()] = take_members(argument, words);
    site.arguments.push_back(argument);
  }
  if (site.arguments.size() < site.num_parameters ||
      site.arguments.size() >= wire::kMaxSharedValues)
    corrupt_message("a call site with impossible arguments");
  return site;
}

Declaration SiteDescription::declaration() const {
  const auto fixed = std::span(arguments).first(num_parameters);
  return {"", result, {fixed.begin(), fixed.end()}, has(wire::kIsVariadic)};
}

contracts::FunctionUse bind_contract(const SiteDescription &site, const NamedFunction &function) {
  if (function.contract && function.contract->refusal) throw Error(*function.contract->refusal);
  const Declaration stated = site.declaration();
  const std::string lead = "wrong signature: the kernel calls it as " + stated.type_text();
  if (!function.declaration) {
    throw Error("its library was registered whole, so nothing can check that its type is " +
                stated.type_text() + ". Give its declaration to hostrpc_register_library");
  }
  const Declaration &declared = *function.declaration;
  if (!declared.accepts(stated))
    throw Error(lead + ", but the host declared " + declared.type_text());
  if (!function.contract) return {};

  contracts::Entry entry = *function.contract;
  for (const auto &[name, called] : function.count_functions)
    entry.functions[name] = {name, contract_signature(called.declaration, called.declaration)};
  contracts::FunctionUse use = contracts::bind(entry, contract_signature(stated, declared));
  if (use.needs_own_memory && !use.can_do_without) {
    throw Error(
        "it works with the kernel's own memory, which takes code that only hostrpc-c++ adds; call "
        "a host function of your own that fills a buffer");
  }
  if (use.mistake) {
    throw Error(lead + ", which does not fit the contract \"" + function.contract->text +
                "\": " + use.mistake->message);
  }
  if (use.follows_pointers && site.members.empty()) {
    throw Error(
        "it follows pointers inside its arguments, and the kernel's type does not show them. Give "
        "the parameter its own type, such as const iovec *, and pass no handle or null for it");
  }
  if (use.uses_errno && !site.has(wire::kCarriesErrno))
    throw Error("it reads errno; give the call one with hostrpc::with_errno");
  if (use.result_has_strings) {
    throw Error(
        "it returns a struct with strings, whose places a call by name cannot know; call a host "
        "function of your own that fills a buffer");
  }
  return use;
}

}  // namespace hostrpc::modules
