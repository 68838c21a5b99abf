// The __managed__ variables of the program or library that the hooks are linked into. The functions
// are weak, and null if it has none.
#pragma once

#pragma GCC visibility push(hidden)
namespace hostrpc::hooks {

// The next use finds the variables anew, if they went with the device's context.
[[gnu::weak]] void forget_managed_variables_of(int device);
// Does nothing for the fat binary of an object that nvcc compiled.
[[gnu::weak]] void withdraw_managed_variables(void **handle);

}  // namespace hostrpc::hooks
#pragma GCC visibility pop
