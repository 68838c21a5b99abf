// Runs what may hang or crash, such as a vendor's driver, in a process of its own.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace hostrpc::info {

struct Outcome {
  std::string output;   // Standard output and standard error.
  std::string failure;  // How it ended; empty if with status 0.

  bool succeeded() const { return failure.empty(); }
  std::vector<std::string> lines() const;
};

using Command = std::vector<std::string>;

// `work` returns the exit status, or throws an Error, which is printed and gives status 1.
Outcome run_in_child(const std::function<int()> &work, std::chrono::seconds limit);
Outcome run_command(Command command, std::chrono::seconds limit);

}  // namespace hostrpc::info
