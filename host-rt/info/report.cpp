#include <cstdio>

#include "host-rt/info/survey.h"

namespace hostrpc::info {

void Report::found(const std::string &subject, const std::string &finding) {
  std::printf("%-16s %s\n", subject.c_str(), finding.c_str());
  std::fflush(stdout);
}

void Report::missing(const std::string &subject, const std::string &finding,
                     const std::string &mend) {
  found(subject, finding);
  found("", "To mend: " + mend);
}

void Report::failed(const std::string &subject, const std::string &finding, const Outcome &outcome,
                    const std::string &mend) {
  constexpr size_t kMostLines = 12;
  ++failures_;
  found(subject, finding + " FAILED (" + outcome.failure + ")");
  std::vector<std::string> lines = outcome.lines();
  if (lines.size() > kMostLines) {
    lines.resize(kMostLines);
    lines.emplace_back("...");
  }
  for (const std::string &line : lines) found("", "| " + line);
  found("", "To mend: " + mend);
}

void Report::call_made(const std::string &subject, const std::string &device,
                       const Outcome &outcome, const std::string &mend) {
  const std::string start = device.empty() ? "" : device + ": ";
  if (!outcome.succeeded()) return failed(subject, start + "the call", outcome, mend);
  ++answers_;
  found(subject, start + "a kernel called the host");
}

ExitStatus Report::conclude() const {
  if (answers_ + failures_ == 0) {
    std::puts("\nThere is no device on which a call could be made.");
    return kNoneTried;
  }
  std::printf("\nCalls work on %d device%s", answers_, answers_ == 1 ? "" : "s");
  if (failures_ != 0) std::printf("; %d check%s failed", failures_, failures_ == 1 ? "" : "s");
  std::puts(".");
  return failures_ == 0 ? kAllAnswered : kSomeFailed;
}

}  // namespace hostrpc::info
