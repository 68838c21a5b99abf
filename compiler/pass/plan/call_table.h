// The host calls of one image. All of its architectures add to the same table, so they share one
// numbering, and the host's half is generated from it once.
#pragma once

#include <hostrpc/image.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/pass/ir/names.h"
#include "compiler/pass/plan/prototype.h"

namespace hostrpc::pass {

struct Site {
  uint32_t prototype;
  std::string function;
  std::string location;
  CallShape shape;
  std::vector<CallArgument> arguments;
  std::vector<Member> members;
  std::vector<Piece> pieces;
};

class CallTable {
 public:
  uint32_t add_prototype(const Prototype &prototype);
  uint32_t add_site(const Site &site);
  uint32_t add_constant(const std::string &bytes);
  // Adds the host functions that it calls too.
  Formula add_formula(std::vector<Term> terms);
  // Adds a host function whose address device code or a count needs.
  uint32_t add_function(const std::string &symbol);

  const std::vector<Prototype> &prototypes() const { return prototypes_; }
  const std::vector<Site> &sites() const { return sites_; }
  const std::vector<std::string> &constants() const { return constants_; }
  const std::vector<Term> &terms() const { return terms_; }
  const std::vector<std::string> &functions() const { return functions_; }
  // The size of the wire::Binding and the addresses after it.
  uint64_t binding_bytes() const;

  void require(Image::Need need) { needs_ |= need; }
  uint32_t needs() const { return needs_; }

  // Inlining and architectures repeat a call.
  bool is_new_remark(const std::string &remark) { return remarks_.insert(remark).second; }

  // Kernels can use the standard streams without calling anything.
  void require_binding() { needs_binding_ = true; }
  bool needs_binding() const { return needs_binding_; }

 private:
  std::vector<Prototype> prototypes_;
  std::vector<Site> sites_;
  std::vector<std::string> constants_;
  std::map<std::string, uint32_t> site_numbers_;
  std::map<std::string, uint32_t> constant_numbers_;
  std::vector<Term> terms_;
  std::vector<std::string> functions_;
  std::set<std::string> remarks_;
  uint32_t needs_ = 0;
  bool needs_binding_ = false;
};

// The bytes of structs that have no padding, as the host runtime will read them.
template <typename T>
llvm::StringRef bytes_of(const T *items, size_t count = 1) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char *>(items), count * sizeof(T)};
}

}  // namespace hostrpc::pass
