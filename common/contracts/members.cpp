#include "common/contracts/members.h"

#include "common/contracts/clauses.h"

namespace hostrpc::contracts {
namespace {

// With no signature, every name passes for a member of whatever type the contract takes it for.
class MemberBinder : ClauseBinder {
 public:
  MemberBinder(const Place &place, const Signature *signature, uint32_t index)
      : ClauseBinder(place), signature_(signature), index_(index) {}

  using ClauseBinder::fail;
  using ClauseBinder::mistake;

  std::optional<PointerUse> bind(const Field &field, const Clause &clause) {
    const Field pointer = signature_ != nullptr ? as_pointer(*signature_, field) : field;
    check_pointer(quote(field.name), clause, pointer, pointer.pointee);
    std::optional<PointerUse> use = pointer_use(clause, pointer.pointee);
    // Nothing says how much of a member is written.
    if (use && use->access == Access::kWrite) use->access = Access::kReadWrite;
    if (use && needs_host(use->size)) fail(clause.column, "a member's count cannot call or refuse");
    return use;
  }

 private:
  // A struct's own members hide those of its bases. Returns how many have the name.
  unsigned find(uint32_t index, const std::string &name, uint64_t base, Field &found) const {
    const std::vector<Field> &fields = signature_->structs[index].fields;
    if (const auto own = std::ranges::find(fields, name, &Field::name); own != fields.end()) {
      found = *own;
      found.offset += base;
      return 1;
    }
    unsigned count = 0;
    for (const Field &field : fields) {
      if (field.name.empty() && field.kind == Kind::kAggregate && field.inner)
        count += find(*field.inner, name, base + field.offset, found);
    }
    return count;
  }

  Named named(const Expression &written, Time /*time*/) override {
    if (written.form == Expression::Form::kPointee)
      fail(written.column, "a member's count cannot read through a pointer");
    if (signature_ == nullptr) return {{Term::kMember}};
    Field field;
    const unsigned count = find(index_, written.name, 0, field);
    if (count > 1) {
      fail(written.column, "several bases have a member named " + quote(written.name));
    } else if (count == 0 || field.count != 1 || field.offset > UINT32_MAX) {
      fail(written.column, "there is no integer or pointer member named " + quote(written.name) +
                               " (a bit field does not count)");
    }
    return {
        {.op = Term::kMember, .offset = static_cast<uint32_t>(field.offset)}, field, field.pointee};
  }

  const CountFunction *function(const Expression &call) override {
    fail(call.column, "a member's count cannot call or refuse");
    return nullptr;
  }

  const Signature *signature_;
  uint32_t index_;
};

bool has_contracts(const Struct &type) {
  return std::ranges::any_of(type.fields,
                             [](const Field &field) { return !field.contract.empty(); });
}

const StructEntry *entry_for(const Struct &type, const ContractSet &set) {
  const auto found = set.structs().find(type.name);
  return found != set.structs().end() ? &found->second : nullptr;
}

StructUse from_views(const Struct &type) {
  StructUse use;
  for (const Field &field : type.fields) {
    std::optional<PointerUse> &stated = use.fields.emplace_back();
    if (field.view_size.empty()) continue;
    stated = {Extent::kBytes, field.pointee.is_const ? Access::kRead : Access::kReadWrite,
              field.view_size};
  }
  return use;
}

StructUse from_fields(const Signature &signature, uint32_t index) {
  const Struct &type = signature.structs[index];
  StructUse use = from_views(type);
  for (size_t i = 0; i < type.fields.size() && !use.mistake; ++i) {
    const Field &field = type.fields[i];
    if (field.contract.empty()) continue;
    const ParsedFile parsed = parse_member(field.contract);
    MemberBinder binder({}, &signature, index);
    if (parsed.structs.empty()) {
      binder.fail(1, parsed.mistakes.front().message);
    } else if (parsed.structs[0].members.size() != 1) {
      binder.fail(1, "a member has one contract");
    } else {
      use.fields[i] = binder.bind(field, parsed.structs[0].members[0].clause);
    }
    use.mistake = binder.mistake();
    if (use.mistake) use.wrong_field = field.name;
  }
  return use;
}

StructUse from_entry(const Signature &signature, uint32_t index, const StructEntry &entry) {
  const Struct &type = signature.structs[index];
  StructUse use = from_views(type);
  MemberBinder binder(entry.place, &signature, index);
  for (const auto &[name, clause] : entry.members) {
    const auto field = std::ranges::find(type.fields, name, &Field::name);
    if (field == type.fields.end()) {
      binder.fail(clause.column,
                  quote(type.name) + " has no pointer of its own named " + quote(name));
      break;
    }
    use.fields[field - type.fields.begin()] = binder.bind(*field, clause);
  }
  use.mistake = binder.mistake();
  return use;
}

}  // namespace

Field as_pointer(const Signature &signature, const Field &field) {
  if (field.kind != Kind::kAggregate || !field.inner || field.size != sizeof(void *)) return field;
  const Struct &type = signature.structs[*field.inner];
  return type.name.empty() && type.fields.size() == 1 ? type.fields.front() : field;
}

StructUse bind_members(const Signature &signature, uint32_t index, const ContractSet &side_files) {
  const Struct &type = signature.structs[index];
  if (has_contracts(type)) return from_fields(signature, index);
  if (const StructEntry *entry = entry_for(type, side_files))
    return from_entry(signature, index, *entry);
  if (const StructEntry *entry = type.is_systems ? entry_for(type, library()) : nullptr) {
    if (StructUse use = from_entry(signature, index, *entry); !use.mistake) return use;
  }
  return from_views(type);
}

std::vector<std::pair<std::string, Mistake>> add_member_contracts(Signature &signature,
                                                                  const ContractSet &side_files) {
  std::vector<std::pair<std::string, Mistake>> mistakes;
  for (uint32_t index = 0; index < signature.structs.size(); ++index) {
    Struct &type = signature.structs[index];
    const StructEntry *entry = entry_for(type, side_files);
    if (entry == nullptr || has_contracts(type)) continue;
    if (const std::optional<Mistake> mistake = from_entry(signature, index, *entry).mistake) {
      mistakes.emplace_back(type.name, *mistake);
      continue;
    }
    for (const auto &[name, clause] : entry->members)
      std::ranges::find(type.fields, name, &Field::name)->contract = record_of(clause);
  }
  return mistakes;
}

std::optional<Mistake> check(const StructEntry &entry) {
  MemberBinder binder(entry.place, nullptr, 0);
  for (const Parameter &member : entry.members) binder.bind({}, member.clause);
  return binder.mistake();
}

}  // namespace hostrpc::contracts
