// hostrpc-info: says what this installation can use, and tries each device.
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <system_error>

#include "host-rt/base/fatal.h"
#include "host-rt/info/survey.h"

namespace hostrpc::info {
namespace {

constexpr const char *kHelp = R"(Usage: hostrpc-info [--time-limit=SECONDS]

Says which compiler, toolkits, drivers and devices libhostrpc finds, makes one host call from each
device, and says how to mend what is missing.

  --time-limit=SECONDS  For each build and each call. The default is 60.
  --help                Print this.
  --version             Print libhostrpc's version.

Exit status:
  0  Calls work on every device that could be tried.
  1  A call failed, or a part is installed and does not work.
  2  Bad usage.
  3  There is no device on which a call could be made.
)";

class ScratchFolder {
 public:
  ScratchFolder() : name_(std::filesystem::temp_directory_path() / "hostrpc-info-XXXXXX") {
    if (mkdtemp(name_.data()) != nullptr) return;
    throw Error("cannot make " + name_ + ": " + std::strerror(errno));
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(name_, ignored);
  }

  Path path() const { return name_; }

 private:
  std::string name_;
};

ExitStatus survey_machine(std::chrono::seconds limit) {
  const ScratchFolder scratch;
  Survey survey;
  survey.prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  survey.scratch = scratch.path();
  survey.limit = limit;

  Report::found("libhostrpc", HOSTRPC_VERSION " in " + survey.prefix.string());
  check_compiler(survey);
  check_cuda_toolkit(survey);
  check_rocm(survey);
  std::puts("");
  check_cuda_devices(survey);
  check_hip_devices(survey);
  check_openmp_devices(survey);
  check_cpu_device(survey);
  return survey.report.conclude();
}

int bad_usage(const std::string &message) {
  std::fprintf(stderr, "hostrpc-info: %s; see --help\n", message.c_str());
  return kBadUsage;
}

int run(const std::vector<std::string> &arguments) {
  constexpr std::string_view kLimitOption = "--time-limit=";
  int seconds = 60;
  for (const std::string &argument : arguments) {
    if (argument == "--help" || argument == "--version") {
      std::fputs(argument == "--help" ? kHelp : "hostrpc-info " HOSTRPC_VERSION "\n", stdout);
      return 0;
    }
    if (!argument.starts_with(kLimitOption))
      return bad_usage("unknown argument '" + argument + "'");
    const char *end = argument.data() + argument.size();
    const auto parsed = std::from_chars(argument.data() + kLimitOption.size(), end, seconds);
    if (parsed.ec != std::errc() || parsed.ptr != end || seconds < 1) {
      return bad_usage("--time-limit takes a number of seconds, from 1");
    }
  }
  return survey_machine(std::chrono::seconds(seconds));
}

}  // namespace
}  // namespace hostrpc::info

int main(int argc, char **argv) {
  try {
    return hostrpc::info::run({argv + 1, argv + argc});
  } catch (const std::exception &error) {
    std::fprintf(stderr, "hostrpc-info: %s\n", error.what());
    return hostrpc::info::kSomeFailed;
  }
}
