// What the device has to do for one value on the wire.
#pragma once

#include <llvm/IR/ValueHandle.h>

#include "common/contracts/binding.h"

namespace hostrpc::pass {

struct DeviceArgument {
  llvm::WeakTrackingVH value;
  uint32_t kind = 0;                 // A hostrpc_arg_kind.
  contracts::Terms ahead = {};       // With HOSTRPC_ARG_SIZED: how many bytes the function uses.
  llvm::WeakTrackingVH object = {};  // Known here, or else...
  bool needs_list = false;  // ...sought among the stack and shared objects, or else by the host.
  bool host_finds_object = false;
  bool is_omitted = false;      // The host knows the value.
  bool is_shared = false;       // Other threads' calls may write the same bytes.
  const char *why_closed = "";  // See Loan::reason.

  // Plans a pointer that the host may need a copy for. Only what it must have is sent ahead.
  void choose_kind(const contracts::PointerUse &use);
  // Plans a pointer of which at most `size` bytes go ahead, as far as they are known to exist.
  void send_guess(contracts::Terms size, uint32_t flags = 0);
  // Plans a pointer to one of several literals, which the host finds among its own.
  void send_address_only();
  bool is_located() const;
  bool is_closed() const { return *why_closed != '\0'; }
  // Whether it helps the device to know that only it can read the bytes: they can then go ahead, or
  // come back with no fence.
  bool is_looked_up() const;
  // Whether the device can tell that it has sent all that the function reads.
  bool can_be_posted() const;
};

}  // namespace hostrpc::pass
