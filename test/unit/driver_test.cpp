// The runtime declares its few CUDA calls itself. This holds those declarations to the toolkit's.
#include "host-rt/backends/cuda/driver.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <array>
#include <type_traits>

#include "host-rt/hooks/cuda/cuda_hook.h"
#include "test/unit/call_layout.h"

// The header declares these only when it is asked for per-thread default streams.
decltype(cudaLaunchKernel) cudaLaunchKernel_ptsz;
decltype(cudaLaunchCooperativeKernel) cudaLaunchCooperativeKernel_ptsz;
decltype(cudaLaunchKernelExC) cudaLaunchKernelExC_ptsz;
decltype(cudaGraphLaunch) cudaGraphLaunch_ptsz;
decltype(cudaMallocAsync) cudaMallocAsync_ptsz;
decltype(cudaMallocFromPoolAsync) cudaMallocFromPoolAsync_ptsz;
decltype(cudaFreeAsync) cudaFreeAsync_ptsz;
decltype(cuMemAllocAsync) cuMemAllocAsync_ptsz;
decltype(cuMemAllocFromPoolAsync) cuMemAllocFromPoolAsync_ptsz;
decltype(cuMemFreeAsync) cuMemFreeAsync_ptsz;
decltype(cudaStreamSynchronize) cudaStreamSynchronize_ptsz;
decltype(cudaMemcpy) cudaMemcpy_ptds;
decltype(cudaMemcpyToSymbol) cudaMemcpyToSymbol_ptds;
decltype(cudaMemcpyFromSymbol) cudaMemcpyFromSymbol_ptds;
decltype(cudaMemcpy2D) cudaMemcpy2D_ptds;
decltype(cudaMemcpy3D) cudaMemcpy3D_ptds;
decltype(cudaMemcpyAsync) cudaMemcpyAsync_ptsz;
decltype(cudaStreamQuery) cudaStreamQuery_ptsz;
decltype(cuStreamSynchronize) cuStreamSynchronize_ptsz;
decltype(cuMemcpyDtoH_v2) cuMemcpyDtoH_v2_ptds;
decltype(cuMemcpyHtoD_v2) cuMemcpyHtoD_v2_ptds;
decltype(cudaMemcpy2DFromArray) cudaMemcpy2DFromArray_ptds;
decltype(cuMemcpy) cuMemcpy_ptds;
decltype(cuMemcpy2D_v2) cuMemcpy2D_v2_ptds;
decltype(cuMemcpy3D_v2) cuMemcpy3D_v2_ptds;
decltype(cuMemcpyAtoH_v2) cuMemcpyAtoH_v2_ptds;
decltype(cuStreamQuery) cuStreamQuery_ptsz;
#if CUDA_VERSION < 13000
CUresult cuCtxSynchronize_v2(CUcontext);
#endif

namespace hostrpc::cuda {
namespace {

TEST(CudaDeclarations, DriverCallsMatchTheToolkit) {
  EXPECT_LIKE(decltype(Driver::get_error_name), cuGetErrorName);
  EXPECT_LIKE(decltype(Driver::ctx_get_current), cuCtxGetCurrent);
  EXPECT_LIKE(decltype(Driver::ctx_set_current), cuCtxSetCurrent);
  EXPECT_LIKE(decltype(Driver::ctx_synchronize), cuCtxSynchronize);
  EXPECT_LIKE(decltype(Driver::primary_ctx_get_state), cuDevicePrimaryCtxGetState);
  EXPECT_LIKE(decltype(Driver::primary_ctx_retain), cuDevicePrimaryCtxRetain);
  EXPECT_LIKE(decltype(Driver::primary_ctx_release), cuDevicePrimaryCtxRelease);
  EXPECT_LIKE(decltype(Driver::ctx_get_id), cuCtxGetId);
  EXPECT_LIKE(decltype(Driver::exchange_capture_mode), cuThreadExchangeStreamCaptureMode);
  EXPECT_LIKE(decltype(Driver::mem_alloc), cuMemAlloc_v2);
  EXPECT_LIKE(decltype(Driver::mem_host_register), cuMemHostRegister_v2);
  EXPECT_LIKE(decltype(Driver::mem_host_get_device_pointer), cuMemHostGetDevicePointer_v2);
  EXPECT_LIKE(decltype(Driver::stream_create), cuStreamCreate);
  EXPECT_LIKE(decltype(Driver::stream_synchronize), cuStreamSynchronize);
  EXPECT_LIKE(decltype(Driver::memcpy_to_device), cuMemcpyHtoDAsync_v2);
  EXPECT_LIKE(decltype(Driver::memcpy_to_host), cuMemcpyDtoHAsync_v2);
  EXPECT_LIKE(decltype(Driver::ctx_get_device), cuCtxGetDevice);
  EXPECT_LIKE(decltype(Driver::device_get_attribute), cuDeviceGetAttribute);
  EXPECT_LIKE(decltype(Driver::pointer_get_attributes), cuPointerGetAttributes);
  EXPECT_LIKE(decltype(Driver::device_get_pci_bus_id), cuDeviceGetPCIBusId);
  EXPECT_LIKE(decltype(Driver::module_get_global), cuModuleGetGlobal_v2);
  EXPECT_LIKE(decltype(Driver::library_get_global), cuLibraryGetGlobal);
  EXPECT_LIKE(decltype(Driver::stream_query), cuStreamQuery);
  EXPECT_LIKE(decltype(Driver::stream_is_capturing), cuStreamIsCapturing);
  EXPECT_LIKE(decltype(Driver::stream_get_context), cuStreamGetCtx);
  EXPECT_LIKE(decltype(Driver::stream_get_id), cuStreamGetId);
  EXPECT_LIKE(decltype(Driver::event_create), cuEventCreate);
  EXPECT_LIKE(decltype(Driver::event_record), cuEventRecord);
  EXPECT_LIKE(decltype(Driver::event_query), cuEventQuery);
  EXPECT_LIKE(decltype(Driver::func_get_module), cuFuncGetModule);
  EXPECT_LIKE(decltype(Driver::library_get_module), cuLibraryGetModule);
#if CUDA_VERSION >= 12040
  EXPECT_LIKE(decltype(Driver::module_get_function_count), cuModuleGetFunctionCount);
  EXPECT_LIKE(decltype(Driver::module_enumerate_functions), cuModuleEnumerateFunctions);
  EXPECT_LIKE(decltype(Driver::func_load), cuFuncLoad);
#endif
  EXPECT_EQ(kEventWithoutTiming, CU_EVENT_DISABLE_TIMING);
  EXPECT_EQ(kNotFound, CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(kDeinitialized, CUDA_ERROR_DEINITIALIZED);
  EXPECT_EQ(kInvalidContext, CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(kContextIsDestroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_EQ(kNotPermitted, CUDA_ERROR_NOT_PERMITTED);
  EXPECT_EQ(kConcurrentManagedAccess, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  EXPECT_EQ(kPointerMemoryType, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
  EXPECT_EQ(kPointerIsManaged, CU_POINTER_ATTRIBUTE_IS_MANAGED);
  EXPECT_EQ(kPointerDevice, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
  EXPECT_EQ(kDeviceMemoryType, CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(kRegisterDeviceMap, CU_MEMHOSTREGISTER_DEVICEMAP);
  EXPECT_EQ(kStreamNonBlocking, CU_STREAM_NON_BLOCKING);
  EXPECT_EQ(kCaptureModeRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
}

TEST(CudaDeclarations, HookedCallsMatchTheToolkit) {
  using hooks::Dim3;
#undef HOOK
// NOLINTBEGIN(bugprone-macro-parentheses): it is a parameter list.
#define HOOK(kind, name, parameters, arguments) \
  EXPECT_LIKE(std::add_pointer_t<int parameters>, name);
  // NOLINTEND(bugprone-macro-parentheses)
#include "common/hooked_calls/cuda.def"
  EXPECT_EQ(offsetof(hooks::LaunchConfiguration, stream), offsetof(cudaLaunchConfig_t, stream));
}

TEST(CudaHooks, LetOnlyCallsThatNeverWaitThroughInAHostFunction) {
  std::vector<std::string> let_through;
#undef HOOK
#define HOOK(kind, name, parameters, arguments) \
  if (!hooks::can_wait_for_kernels(#name)) let_through.emplace_back(#name);
#include "common/hooked_calls/cuda.def"
  EXPECT_THAT(let_through, testing::UnorderedElementsAre("cudaMemcpyAsync", "cudaMemcpyAsync_ptsz",
                                                         "cudaStreamQuery", "cudaStreamQuery_ptsz",
                                                         "cudaEventQuery", "cudaGetLastError",
                                                         "cudaPeekAtLastError", "cuStreamQuery",
                                                         "cuStreamQuery_ptsz", "cuEventQuery"));
}

TEST(Driver, TellsTheErrorsThatKillAContextFromTheRest) {
  for (const Status status :
       {CUDA_ERROR_ECC_UNCORRECTABLE, CUDA_ERROR_NVLINK_UNCORRECTABLE, CUDA_ERROR_ILLEGAL_ADDRESS,
        CUDA_ERROR_LAUNCH_TIMEOUT, CUDA_ERROR_ASSERT, CUDA_ERROR_HARDWARE_STACK_ERROR,
        CUDA_ERROR_ILLEGAL_INSTRUCTION, CUDA_ERROR_MISALIGNED_ADDRESS,
        CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_INVALID_PC, CUDA_ERROR_LAUNCH_FAILED,
        CUDA_ERROR_MPS_CLIENT_TERMINATED, CUDA_ERROR_EXTERNAL_DEVICE}) {
    EXPECT_TRUE(is_sticky(status)) << status;
  }
  for (const Status status :
       {CUDA_SUCCESS, CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_NOT_READY, CUDA_ERROR_NOT_PERMITTED,
        CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED}) {
    EXPECT_FALSE(is_sticky(status)) << status;
  }
}

TEST(Driver, IsAbsentWithoutItsLibrary) { EXPECT_FALSE(Driver::load("libno-such-driver.so")); }

TEST(DriverDeathTest, NamesTheCallThatAnOldDriverLacks) {
  EXPECT_EXIT(Driver::load("libm.so.6"), testing::ExitedWithCode(1), "has no cuGetErrorName");
}

}  // namespace
}  // namespace hostrpc::cuda
