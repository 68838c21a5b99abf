// What the user asks of the pass.
#pragma once

#include <map>
#include <set>

#include "common/contracts/contract_set.h"
#include "compiler/common/policy.h"
#include "compiler/pass/ir/diagnostics.h"

namespace hostrpc::summary {
class Summaries;
}

namespace hostrpc::pass {

// What the link's one note is to name, gathered over all of its images and architectures.
struct NeedlessTrips {
  // By name, a line of the note.
  std::map<std::string, std::string> functions;
  std::map<std::string, std::string> variables;
  std::set<std::string> meant;  // One call shows that these functions belong on the host.

  // Empty if there is nothing to say.
  std::string note() const;
};

struct Options {
  ForwardList forward_only;
  contracts::ContractSet side_files;
  std::string parts_folder = {};  // For link_device_part. Under opt there is none.
  bool prints_remarks = false;
  bool always_waits = false;
  summary::Summaries *summaries = nullptr;  // Only a link of kernels has them.
  NeedlessTrips *needless_trips = nullptr;  // Null if no note is wanted.

  llvm::Error add_contracts(const std::string &path) {
    Diagnostics diagnostics;
    for (const contracts::Mistake &mistake : side_files.add_file(path))
      diagnostics.add(mistake.text());
    return diagnostics.take();
  }
};

}  // namespace hostrpc::pass
