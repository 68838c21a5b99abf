// What a call does with each of its pointers, from its callee's contract, types and format.
#pragma once

#include "compiler/pass/plan/host_calls.h"

namespace hostrpc::pass {

struct PointerUsages {
  // One for each argument, variadic ones too. Nothing where no contract speaks.
  std::vector<std::optional<contracts::PointerUse>> arguments;
  // Set if the host has to read the format: the first argument that it describes.
  std::optional<unsigned> first_formatted;
  std::string problem;  // Why the call cannot be carried.
};

// For a call that has a format. Nothing if it is known only at run time.
std::optional<std::string> constant_format(const FoundCall &call);

PointerUsages find_usages(const FoundCall &call);

}  // namespace hostrpc::pass
