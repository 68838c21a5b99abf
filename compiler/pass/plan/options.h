// What the user asks of the pass.
#pragma once

#include "common/contracts/contract_set.h"
#include "compiler/common/policy.h"
#include "compiler/pass/ir/diagnostics.h"

namespace hostrpc::summary {
class Summaries;
}

namespace hostrpc::pass {

struct Options {
  ForwardList forward_only;
  contracts::ContractSet side_files;
  std::string parts_folder = {};  // For link_device_part. Under opt there is none.
  bool prints_remarks = false;
  bool always_waits = false;
  summary::Summaries *summaries = nullptr;  // Only a link of kernels has them.

  llvm::Error add_contracts(const std::string &path) {
    Diagnostics diagnostics;
    for (const contracts::Mistake &mistake : side_files.add_file(path))
      diagnostics.add(mistake.text());
    return diagnostics.take();
  }
};

}  // namespace hostrpc::pass
