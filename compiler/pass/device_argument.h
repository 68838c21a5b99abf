// What the device has to do for one value on the wire.
#pragma once

#include <llvm/IR/ValueHandle.h>

#include "compiler/contracts/binding.h"

namespace hostrpc::pass {

struct DeviceArgument {
  llvm::WeakTrackingVH value;
  uint32_t kind = 0;            // A hostrpc_arg_kind.
  contracts::Terms ahead = {};  // With HOSTRPC_ARG_SIZED: how many bytes to send with the call.
  llvm::WeakTrackingVH object = {};  // Known here, or else...
  bool needs_list = false;  // ...sought among the stack and shared objects, or else by the host.
  bool host_finds_object = false;

  // For a pointer that the host may need a copy for. Nothing is sent ahead that it may not need.
  void choose_kind(const contracts::PointerUse &use);
  bool is_located() const;
};

}  // namespace hostrpc::pass
