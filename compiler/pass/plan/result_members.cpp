#include "compiler/pass/plan/result_members.h"

#include <sstream>

#include "common/contracts/members.h"

namespace hostrpc::pass {
namespace {

ResultField describe_pointer(const contracts::Field &field,
                             const std::optional<contracts::PointerUse> &stated) {
  const contracts::Shape &pointee = field.pointee;
  if (stated && stated->list) return {field, Extent::kList, *stated->list};
  if (stated) return {field, stated->extent, stated->size};
  if (pointee.kind == contracts::Kind::kInteger && pointee.size == 1) return {field, Extent::kText};
  if (pointee.size == 0 || pointee.size > UINT32_MAX) return {field};
  return {field, Extent::kObject, contracts::constant(pointee.size)};
}

}  // namespace

std::vector<ResultStruct> describe_structs(const contracts::Signature &signature,
                                           const contracts::ContractSet &side_files) {
  std::vector<ResultStruct> structs;
  for (const auto [index, type] : llvm::enumerate(signature.structs)) {
    contracts::StructUse use = bind_members(signature, index, side_files);
    if (use.mistake) use.fields.assign(type.fields.size(), std::nullopt);
    ResultStruct &described = structs.emplace_back(ResultStruct{{}, use.mistake});
    if (type.size == 0) continue;
    for (const auto [declared, stated] : llvm::zip(type.fields, use.fields)) {
      contracts::Field field = stated ? as_pointer(signature, declared) : declared;
      field.name = declared.view_size.empty() ? declared.name : "data()";
      field.offset = declared.offset;
      field.count = declared.count;
      if (field.kind == contracts::Kind::kPointer) {
        described.fields.push_back(describe_pointer(field, stated));
      } else if (field.kind == contracts::Kind::kAggregate && field.inner) {
        described.fields.push_back({field});
      }
    }
  }
  return structs;
}

// The record is the number of holders, each holder, and then three numbers for each member.
FollowedMembers FollowedMembers::of(const llvm::CallInst &call) {
  std::istringstream numbers(call.getFnAttr(kFollowedMembers).getValueAsString().str());
  FollowedMembers followed;
  size_t count = 0;
  numbers >> count;
  for (uint32_t holder = 0; followed.holders.size() < count && numbers >> holder;)
    followed.holders.insert(holder);
  MemberId member;
  for (unsigned how = 0; numbers >> member.first >> member.second >> how;)
    followed.members[member] = static_cast<Following>(how);
  return followed;
}

void FollowedMembers::record(llvm::CallInst &call) const {
  std::ostringstream numbers;
  numbers << holders.size();
  for (const uint32_t holder : holders) numbers << ' ' << holder;
  for (const auto &[member, how] : members)
    numbers << ' ' << member.first << ' ' << member.second << ' ' << static_cast<unsigned>(how);
  add_attribute(call, kFollowedMembers, numbers.str());
}

}  // namespace hostrpc::pass
