// NVIDIA's devices. The probe is PTX that calls by name, so a node needs only the driver.
#include <hostrpc/runtime.h>

#include <fstream>

#include "host-rt/info/listing.h"
#include "host-rt/info/survey.h"

namespace hostrpc::info {
namespace {

constexpr int kOldestGeneration = 70;

struct CudaDriver {
  template <typename... Arguments>
  void require(const char *function, Arguments... arguments) const {
    require_success(function, call(library, function, arguments...));
  }

  void require_success(const std::string &function, int status) const {
    if (status == 0) return;
    const char *name = nullptr;
    call(library, "cuGetErrorName", status, &name);
    throw Error(function + ": " + (name != nullptr ? name : std::to_string(status)));
  }

  SharedLibrary library = SharedLibrary::open("libcuda.so.1");
};

int list_cuda_devices() {
  constexpr int kNoDevice = 100;
  constexpr int kMajor = 75;
  constexpr int kMinor = 76;
  const CudaDriver driver;
  if (!driver.library) return 0;
  int version = 0;
  driver.require("cuDriverGetVersion", &version);
  Listing::tell_version(version);
  const int status = call(driver.library, "cuInit", 0U);
  if (status == kNoDevice) return 0;
  driver.require_success("cuInit", status);

  int count = 0;
  driver.require("cuDeviceGetCount", &count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    int major = 0;
    int minor = 0;
    char name[256] = "";
    driver.require("cuDeviceGet", &device, ordinal);
    driver.require("cuDeviceGetAttribute", &major, kMajor, device);
    driver.require("cuDeviceGetAttribute", &minor, kMinor, device);
    driver.require("cuDeviceGetName", +name, int{sizeof name}, device);
    Listing::tell_gpu(major * 10 + minor, name);
  }
  return 0;
}

int heard_question = 0;

int answer(int question) {
  heard_question = question;
  return question + 1;
}

void require_hostrpc(hostrpc_status status) {
  if (status != HOSTRPC_SUCCESS) throw Error(hostrpc_last_error());
}

int call_from_cuda_device(int ordinal, const Path &ptx) {
  const CudaDriver driver;
  int device = 0;
  void *context = nullptr;
  CUmod_st *module = nullptr;
  void *kernel = nullptr;
  driver.require("cuInit", 0U);
  driver.require("cuDeviceGet", &device, ordinal);
  driver.require("cuDevicePrimaryCtxRetain", &context, device);
  driver.require("cuCtxSetCurrent", context);
  driver.require("cuModuleLoad", &module, ptx.c_str());
  driver.require("cuModuleGetFunction", &kernel, module, "ask");
  require_hostrpc(
      hostrpc_register_function("int answer(int)", reinterpret_cast<hostrpc_function>(answer)));
  require_hostrpc(hostrpc_attach_module(module));

  int question = 41;
  int reply = 0;
  unsigned long long on_device = 0;
  void *parameters[] = {&question, &on_device};
  void *const none = nullptr;
  driver.require("cuMemAlloc_v2", &on_device, sizeof reply);
  driver.require("cuLaunchKernel", kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, none, +parameters, none);
  driver.require("cuCtxSynchronize");
  driver.require("cuMemcpyDtoH_v2", &reply, on_device, sizeof reply);
  if (heard_question == question && reply == question + 1) return 0;
  std::printf("the kernel sent %d, the host heard %d, and the reply was %d\n", question,
              heard_question, reply);
  return 1;
}

std::string mend_for(const Outcome &outcome) {
  constexpr const char *kMends[][2] = {
      {"STUB_LIBRARY", "take the toolkit's stubs folder out of LD_LIBRARY_PATH"},
      {"DRIVER_MISMATCH", "reboot, so that the kernel module and libcuda.so.1 are of one version"},
      {"UNSUPPORTED_PTX_VERSION", "update the driver, which is older than the CUDA toolkit"},
      {"JIT_COMPILER_NOT_FOUND", "install the driver's libnvidia-ptxjitcompiler"},
      {"UNAVAILABLE",
       "wait for the process that has the GPU to itself, or change its compute mode"},
      {"OUT_OF_MEMORY", "free some of the GPU's memory; nvidia-smi shows what uses it"}};
  for (const auto &[error, mend] : kMends) {
    if (outcome.output.find(error) != std::string::npos) return mend;
  }
  return "check that nvidia-smi and other CUDA programs work; if they do, report this output";
}

// The oldest GPU that can run this PTX; 0 if there is no such file.
int generation_of(const Path &ptx) {
  constexpr std::string_view kTarget = ".target sm_";
  std::ifstream file(ptx);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(kTarget)) return std::stoi(line.substr(kTarget.size()));
  }
  return 0;
}

void check_cuda_device(Survey &survey, int ordinal, const Gpu &gpu) {
  const std::string subject = "CUDA device " + std::to_string(ordinal);
  const std::string generation = std::to_string(gpu.generation);
  const std::string name = gpu.name + " (sm_" + generation + ")";
  if (gpu.generation < kOldestGeneration) {
    return Report::missing(subject, name + ": too old", "use a GPU of sm_70 or later");
  }

  Path ptx = survey.probe("by_name.ptx");
  if (const int oldest = generation_of(ptx); oldest == 0 || oldest > gpu.generation) {
    const std::string mend = "install a CUDA toolkit whose nvcc supports sm_" + generation;
    if (survey.nvcc.empty()) return Report::missing(subject, name + ": not tried", mend);
    ptx = survey.scratch / "by_name.ptx";
    const Outcome built =
        run_command({survey.nvcc, "-ptx", "-arch=compute_" + generation, "-std=c++17", "-I",
                     survey.prefix / "include", survey.probe("by_name.cu"), "-o", ptx},
                    survey.limit);
    if (!built.succeeded()) return survey.report.failed(subject, name + ": nvcc", built, mend);
  }
  const Outcome made =
      run_in_child([&] { return call_from_cuda_device(ordinal, ptx); }, survey.limit);
  survey.report.call_made(subject, name, made, mend_for(made));
}

}  // namespace

void check_cuda_devices(Survey &survey) {
  const std::string subject = "NVIDIA driver";
  const std::string install = "for NVIDIA GPUs, install a driver for CUDA 12 or later";
  const Listing listing(run_in_child(list_cuda_devices, survey.limit));
  if (!listing.outcome.succeeded()) {
    return survey.report.failed(subject, "listing the devices", listing.outcome,
                                mend_for(listing.outcome));
  }
  if (!listing.version) return Report::missing(subject, "libcuda.so.1 not found", install);

  const std::string finding = "for CUDA " + cuda_version_text(*listing.version);
  if (*listing.version < kOldestCuda)
    return Report::missing(subject, finding + ": too old", install);
  if (listing.gpus.empty()) {
    return Report::missing(subject, finding + ", but it sees no GPU",
                           "check CUDA_VISIBLE_DEVICES, and that this job or container has a GPU");
  }
  Report::found(subject, finding);
  for (int i = 0; i < std::ssize(listing.gpus); ++i) check_cuda_device(survey, i, listing.gpus[i]);
}

}  // namespace hostrpc::info
