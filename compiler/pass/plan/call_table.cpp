#include "compiler/pass/plan/call_table.h"

#include <hostrpc/wire.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Twine.h>

#include "common/contracts/terms.h"

namespace hostrpc::pass {
namespace {

std::string type_name(const llvm::Type *type) {
  if (type->isPointerTy()) return "ptr";
  if (type->isBFloatTy()) return "bf16";
  return (type->isIntegerTy() ? "i" : "f") + std::to_string(type->getScalarSizeInBits());
}

}  // namespace

std::string Prototype::wrapper_name() const {
  std::string name = kWrapperPrefix.str() + symbol;
  for (const HostValue &variadic :
       llvm::drop_begin(arguments, first_variadic.value_or(arguments.size()))) {
    name += "_" + type_name(variadic.scalar);
  }
  return name;
}

uint32_t CallTable::add_prototype(const Prototype &prototype) {
  const size_t number = llvm::find(prototypes_, prototype) - prototypes_.begin();
  if (number == prototypes_.size()) prototypes_.push_back(prototype);
  return number;
}

uint32_t CallTable::add_site(const Site &site) {
  const std::string key = (bytes_of(&site.prototype) + bytes_of(&site.shape) +
                           bytes_of(site.arguments.data(), site.arguments.size()) +
                           bytes_of(site.members.data(), site.members.size()) +
                           bytes_of(site.pieces.data(), site.pieces.size()) + site.location)
                              .str();
  const auto [entry, is_new] = site_numbers_.try_emplace(key, sites_.size());
  if (is_new) sites_.push_back(site);
  return entry->second;
}

Formula CallTable::add_formula(std::vector<Term> terms) {
  if (terms.empty()) return {};
  for (const auto [index, term] : llvm::enumerate(terms)) {
    if (term.op == Term::kCall) term.operand = add_function(contracts::text_of(terms, index));
  }
  const size_t first = std::ranges::search(terms_, terms).begin() - terms_.begin();
  if (first == terms_.size()) llvm::append_range(terms_, terms);
  return {static_cast<uint32_t>(first), static_cast<uint32_t>(terms.size())};
}

uint32_t CallTable::add_function(const std::string &symbol) {
  const size_t number = llvm::find(functions_, symbol) - functions_.begin();
  if (number == functions_.size()) functions_.push_back(symbol);
  return number;
}

uint64_t CallTable::binding_bytes() const {
  return sizeof(wire::Binding) + functions_.size() * sizeof(uint64_t);
}

uint32_t CallTable::add_constant(const std::string &bytes) {
  const auto [entry, is_new] = constant_numbers_.try_emplace(bytes, constants_.size());
  if (is_new) constants_.push_back(bytes);
  return entry->second;
}

}  // namespace hostrpc::pass
