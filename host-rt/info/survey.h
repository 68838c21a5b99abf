// The checks of hostrpc-info, and what the earlier ones tell the later.
#pragma once

#include <filesystem>

#include "host-rt/info/child.h"

namespace hostrpc::info {

using Path = std::filesystem::path;

constexpr int kOldestCuda = 12000;

inline std::string cuda_version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

enum ExitStatus { kAllAnswered = 0, kSomeFailed = 1, kBadUsage = 2, kNoneTried = 3 };

// Prints each finding as it is made, and counts the calls.
class Report {
 public:
  static void found(const std::string &subject, const std::string &finding);
  static void missing(const std::string &subject, const std::string &finding,
                      const std::string &mend);

  // Reports a part that is there and does not work.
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

struct Survey {
  Path prefix;
  Path scratch;
  std::chrono::seconds limit{};
  Report report;

  // These are empty or false unless the part was found, and can be used.
  bool has_compiler = false;
  bool compiles_cuda = false;
  bool compiles_hip = false;
  Path nvcc;

  Path probe(const char *name) const { return prefix / "lib/hostrpc/probes" / name; }
};

void check_compiler(Survey &survey);
void check_cuda_toolkit(Survey &survey);
void check_rocm(Survey &survey);

void check_cuda_devices(Survey &survey);
void check_hip_devices(Survey &survey);
void check_openmp_devices(Survey &survey);
void check_cpu_device(Survey &survey);

}  // namespace hostrpc::info
