// The back end and the hooks declare their HIP calls themselves. This holds them to HIP's header.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <unistd.h>
#if HIP_VERSION_MAJOR >= 7
#include <hip/hip_ext.h>
#endif

#include <fstream>

#include "host-rt/backends/hip/library.h"
#include "host-rt/base/address_space.h"
#include "host-rt/hooks/hip/hook.h"
#include "host-rt/hooks/hip/hook_calls.h"
#include "test/unit/call_layout.h"

#ifdef EXPECTED_HIP_VERSION
static_assert(HIP_VERSION_MAJOR == EXPECTED_HIP_VERSION, "another ROCm's headers were found first");
#endif

// HIP 5.2 does not have it.
extern "C" {
decltype(hipGraphLaunch) hipGraphLaunch_spt;
}

namespace hostrpc::hip {
namespace {

// The header adds C++ overloads to these names. Each of these lines picks the C function.
template <typename... Parameters>
using Call = hipError_t (&)(Parameters...);
constexpr Call<void **, size_t> hipMalloc = ::hipMalloc;
constexpr Call<void **, size_t, unsigned> hipHostMalloc = ::hipHostMalloc;
constexpr Call<void **, size_t, unsigned> hipHostAlloc = ::hipHostAlloc;
constexpr Call<void **, size_t *, size_t, size_t> hipMallocPitch = ::hipMallocPitch;
constexpr Call<void **, size_t, unsigned> hipMallocManaged = ::hipMallocManaged;
constexpr Call<void **, size_t, hipStream_t> hipMallocAsync = ::hipMallocAsync;
constexpr Call<void **, size_t, hipMemPool_t, hipStream_t> hipMallocFromPoolAsync =
    ::hipMallocFromPoolAsync;
constexpr Call<void **, const void *> hipGetSymbolAddress = ::hipGetSymbolAddress;
constexpr Call<const void *, const void *, size_t, size_t, hipMemcpyKind> hipMemcpyToSymbol =
    ::hipMemcpyToSymbol;
constexpr Call<void *, const void *, size_t, size_t, hipMemcpyKind> hipMemcpyFromSymbol =
    ::hipMemcpyFromSymbol;
constexpr Call<const void *, dim3, dim3, void **, unsigned, hipStream_t>
    hipLaunchCooperativeKernel = ::hipLaunchCooperativeKernel;
constexpr Call<hipLaunchParams *, int, unsigned> hipLaunchCooperativeKernelMultiDevice =
    ::hipLaunchCooperativeKernelMultiDevice;
constexpr Call<hipLaunchParams *, int, unsigned> hipExtLaunchMultiKernelMultiDevice =
    ::hipExtLaunchMultiKernelMultiDevice;

// NOLINTBEGIN(bugprone-macro-parentheses): it is a parameter list.
#define EXPECT_CALL_LIKE(name, parameters) EXPECT_LIKE(std::add_pointer_t<int parameters>, name);
// NOLINTEND(bugprone-macro-parentheses)

TEST(HipDeclarations, CallsMatchTheHeader) {
#define EXPECT_MEMBER_LIKE(member, name, parameters) EXPECT_LIKE(decltype(Library::member), name);
  HOSTRPC_HIP_CALLS(EXPECT_MEMBER_LIKE)
  EXPECT_LIKE(decltype(Library::error_name), hipGetErrorName);
  HOSTRPC_HIP_HOOK_CALLS(EXPECT_CALL_LIKE)
}

TEST(HipDeclarations, HookedCallsMatchTheHeader) {
  using hooks::Dim3;
#undef HOOK
#define HOOK(kind, name, parameters, arguments) EXPECT_CALL_LIKE(name, parameters)
#include "common/hooked_calls/hip.def"
  EXPECT_EQ(sizeof(hooks::LaunchParameters), sizeof(hipLaunchParams));
  EXPECT_EQ(offsetof(hooks::LaunchParameters, stream), offsetof(hipLaunchParams, stream));
  EXPECT_EQ(offsetof(hooks::PitchedPointer, pitch), offsetof(hipPitchedPtr, pitch));
#if HIP_VERSION_MAJOR >= 7
  EXPECT_EQ(sizeof(hooks::ModuleLaunchParameters), sizeof(hipFunctionLaunchParams));
  EXPECT_EQ(offsetof(hooks::ModuleLaunchParameters, stream),
            offsetof(hipFunctionLaunchParams, hStream));
  EXPECT_EQ(offsetof(hooks::LaunchConfiguration, stream), offsetof(hipLaunchConfig_t, stream));
  EXPECT_EQ(offsetof(hooks::LaunchConfiguration, stream), offsetof(HIP_LAUNCH_CONFIG, hStream));
#endif
}

TEST(HipDeclarations, ConstantsMatchTheHeader) {
  EXPECT_EQ(kOk, hipSuccess);
  EXPECT_EQ(kHostMallocPortable, hipHostMallocPortable);
  EXPECT_EQ(kHostMallocMapped, hipHostMallocMapped);
  EXPECT_EQ(kHostMallocCoherent, hipHostMallocCoherent);
  EXPECT_EQ(kHostMallocNonCoherent, hipHostMallocNonCoherent);
  EXPECT_EQ(kHostRegisterMapped, hipHostRegisterMapped);
  EXPECT_EQ(kHostRegisterCoarseGrained, hipExtHostRegisterCoarseGrained);
  EXPECT_EQ(kAdviseCoarseGrain, hipMemAdviseSetCoarseGrain);
  EXPECT_EQ(kNonBlockingStream, hipStreamNonBlocking);
  EXPECT_EQ(kRelaxedCaptureMode, hipStreamCaptureModeRelaxed);
  EXPECT_EQ(kHostToDevice, hipMemcpyHostToDevice);
  EXPECT_EQ(kDeviceToHost, hipMemcpyDeviceToHost);
  EXPECT_EQ(kMultiprocessorCount, hipDeviceAttributeMultiprocessorCount);
  EXPECT_EQ(kPageableMemoryAccess, hipDeviceAttributePageableMemoryAccess);
  EXPECT_EQ(hooks::status_when_leaving("hipMalloc"), hipErrorDeinitialized);
  for (const Status status :
       {hipErrorECCNotCorrectable, hipErrorIllegalAddress, hipErrorLaunchTimeOut, hipErrorAssert,
        hipErrorLaunchFailure, hipErrorInvalidKernelFile, hipErrorInvalidSource, hipErrorUnknown})
    EXPECT_TRUE(is_fault(status)) << status;
  for (const Status status :
       {hipSuccess, hipErrorInvalidValue, hipErrorNotReady, hipErrorLaunchOutOfResources})
    EXPECT_FALSE(is_fault(status)) << status;
}

TEST(HipLibrary, IsNotLoadedForAProgramThatHasNone) { EXPECT_FALSE(Library::find()); }

// A readable page that is mapped by its frame number, as a GPU's memory is. Linux maps its clock
// data so, in part or whole. 0 if there is none.
uint64_t find_raw_mapping() {
  std::ifstream maps("/proc/self/smaps");
  Range range;
  for (std::string line; std::getline(maps, line);) {
    if (size_t digits = 0; line.find('-') < line.find(' ')) {
      range.begin = std::stoull(line, &digits, 16);
      range.end = std::stoull(line.substr(digits + 1), nullptr, 16);
    }
    if (!line.starts_with("VmFlags:") || line.find(" pf ") == std::string::npos) continue;
    for (uint64_t page = range.begin; page < range.end; page += getpagesize()) {
      if (host_can_read(page)) return page;
    }
  }
  return 0;
}

TEST(MappedDeviceMemory, IsNotTakenForTheHosts) {
  const uint64_t mapped = find_raw_mapping();
  if (mapped == 0) GTEST_SKIP() << "this process has no readable mapping of that kind";
  EXPECT_TRUE(is_host_memory(mapped));
  expect_mapped_device_memory();
  EXPECT_FALSE(is_host_memory(mapped));
  EXPECT_TRUE(is_host_memory(reinterpret_cast<uint64_t>(&mapped)));
  EXPECT_TRUE(is_host_memory(reinterpret_cast<uint64_t>("constant")));
}

}  // namespace
}  // namespace hostrpc::hip
