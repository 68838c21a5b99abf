// Runs a block of device code on the host, as one call; see docs/cxx.md.
//
//   int count = hostrpc::on_host([=] { return ++counts[key]; });
//
// hostrpc-c++ knows the function by its name. Host code just calls the block.
#pragma once

namespace hostrpc {

template <typename Block>
auto on_host(Block &&block) -> decltype(block()) {
  return block();
}

}  // namespace hostrpc
