// Prints each finding as it is made, and counts the calls.
#pragma once

#include <string>

#include "host-rt/info/child.h"

namespace hostrpc::info {

enum ExitStatus { kAllAnswered = 0, kSomeFailed = 1, kBadUsage = 2, kNoneTried = 3 };

class Report {
 public:
  static void found(const std::string &subject, const std::string &finding);
  static void missing(const std::string &subject, const std::string &finding,
                      const std::string &mend);

  // For a part that is there and does not work.
  void failed(const std::string &subject, const std::string &finding, const Outcome &outcome,
              const std::string &mend);
  void call_made(const std::string &subject, const std::string &device, const Outcome &outcome,
                 const std::string &mend);

  // Prints the last line.
  ExitStatus conclude() const;

 private:
  int answers_ = 0;
  int failures_ = 0;
};

}  // namespace hostrpc::info
