// The devices for which the drivers build a probe here and now, so that they are tested too.

#include "host-rt/info/listing.h"
#include "host-rt/info/survey.h"

namespace hostrpc::info {
namespace {

constexpr const char *kSeeMessage = "act on the message above, or report it with this output";

// Returns an empty path if the probe cannot be built.
Path build_probe(Survey &survey, const std::string &subject, const char *driver, Command arguments,
                 const std::string &mend) {
  Path program = survey.scratch / "probe";
  arguments.insert(arguments.begin(), {survey.prefix / "bin" / driver, "-o", program});
  const Outcome built = run_command(arguments, survey.limit);
  if (built.succeeded()) return program;
  survey.report.failed(subject, "building a program", built, mend);
  return {};
}

int list_hip_devices() {
  constexpr int kNoDevice = 100;
  SharedLibrary hip{};
  for (const char *version : {"", ".7", ".6", ".5"}) {
    if (!hip) hip = SharedLibrary::open((std::string("libamdhip64.so") + version).c_str());
  }
  if (!hip) return 0;
  const auto require = [&](const std::string &function, auto... arguments) {
    const int status = call(hip, function.c_str(), arguments...);
    if (status != 0 && status != kNoDevice)
      throw Error(function + ": " + call<const char *>(hip, "hipGetErrorName", status));
  };
  int version = 0;
  int count = 0;
  require("hipRuntimeGetVersion", &version);
  Listing::tell_version(version);
  require("hipGetDeviceCount", &count);
  for (int device = 0; device < count; ++device) {
    char name[256] = "";
    require("hipDeviceGetName", +name, int{sizeof name}, device);
    Listing::tell_gpu(0, name);
  }
  return 0;
}

}  // namespace

void check_hip_devices(Survey &survey) {
  const std::string access = "load the amdgpu driver, and join the group that may use /dev/kfd";
  const Listing listing(run_in_child(list_hip_devices, survey.limit));
  if (!listing.outcome.succeeded()) {
    return survey.report.failed("HIP runtime", "listing the devices", listing.outcome, access);
  }
  if (!listing.version) {
    return Report::missing("HIP runtime", "libamdhip64.so not found",
                           "for AMD GPUs, install ROCm and add its lib folder to LD_LIBRARY_PATH");
  }
  if (listing.gpus.empty()) {
    return Report::missing("HIP runtime", "installed, but it sees no GPU",
                           "if there is one, " + access + "; check HIP_VISIBLE_DEVICES");
  }
  Report::found("HIP runtime", std::to_string(*listing.version / 10'000'000) + "." +
                                   std::to_string(*listing.version / 100'000 % 100));

  Path program;
  if (survey.compiles_hip) {
    program =
        build_probe(survey, "HIP devices", "hostrpc-c++",
                    {"--offload-arch=native", "-x", "hip", survey.probe("kernel.cu")}, kSeeMessage);
  }
  for (size_t i = 0; i < listing.gpus.size(); ++i) {
    const std::string number = std::to_string(i);
    const std::string subject = "HIP device " + number;
    if (program.empty()) {
      Report::missing(subject, listing.gpus[i].name + ": not tried",
                      "HIP needs the compiler and ROCm; see above");
    } else {
      survey.report.call_made(subject, listing.gpus[i].name,
                              run_command({program, number}, survey.limit), kSeeMessage);
    }
  }
}

void check_openmp_devices(Survey &survey) {
  const std::string subject = "OpenMP device";
  if (!survey.has_compiler) {
    return Report::missing(subject, "not tried", "OpenMP needs the compiler; see above");
  }
  if (!HOSTRPC_WITH_OPENMP) {
    return Report::missing(subject, "the compiler was built without OpenMP",
                           "build libhostrpc with -DHOSTRPC_WITH_OPENMP=ON");
  }
  const Path program = build_probe(
      survey, subject, "hostrpc-cc", {"-fopenmp", "--offload-arch=cpu", survey.probe("region.c")},
      "install LLVM's OpenMP (on Debian: libomp-22-dev and liboffload-22-dev)");
  if (program.empty()) return;
  survey.report.call_made(subject, "offload to this processor",
                          run_command({program}, survey.limit),
                          "unset OMP_TARGET_OFFLOAD, or " + std::string(kSeeMessage));
}

void check_cpu_device(Survey &survey) {
  const std::string subject = "CPU device";
  if (!survey.compiles_cuda) {
    return Report::missing(subject, "not tried",
                           "it needs the compiler and a CUDA toolkit, but no GPU; see above");
  }
  if (!exists(survey.prefix / "lib/libhostrpc-cpu-device.so.0")) {
    return Report::missing(subject, "not installed",
                           "build libhostrpc with -DHOSTRPC_WITH_CUDA=ON");
  }
  const Path program = build_probe(survey, subject, "hostrpc-c++",
                                   {"--offload-arch=cpu", survey.probe("kernel.cu")}, kSeeMessage);
  if (program.empty()) return;
  survey.report.call_made(subject, "", run_command({program, "0"}, survey.limit), kSeeMessage);
}

}  // namespace hostrpc::info
