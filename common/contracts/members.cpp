#include "common/contracts/members.h"

namespace hostrpc::contracts {

StructUse bind_members(const Signature &signature, uint32_t index,
                       const ContractSet & /*side_files*/) {
  StructUse use;
  for (const Field &field : signature.structs[index].fields) {
    std::optional<PointerUse> &stated = use.fields.emplace_back();
    if (field.view_size.empty()) continue;
    stated = {Extent::kBytes, field.pointee.is_const ? Access::kRead : Access::kReadWrite,
              field.view_size};
  }
  return use;
}

}  // namespace hostrpc::contracts
