// Names and descriptions of the errors that this library can return.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>

namespace {

struct ErrorText {
  int number;
  const char *name;
  const char *driver_name;  // Null if the driver's calls never return it.
  const char *description;
};

#define HOSTRPC_ERROR(error, driver_name, description) \
  ErrorText { error, #error, driver_name, description }

constexpr std::array kErrors{
    HOSTRPC_ERROR(cudaSuccess, "CUDA_SUCCESS", "no error"),
    HOSTRPC_ERROR(cudaErrorInvalidValue, "CUDA_ERROR_INVALID_VALUE", "invalid argument"),
    HOSTRPC_ERROR(cudaErrorMemoryAllocation, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"),
    HOSTRPC_ERROR(cudaErrorInitializationError, "CUDA_ERROR_NOT_INITIALIZED",
                  "initialization error"),
    HOSTRPC_ERROR(cudaErrorCudartUnloading, "CUDA_ERROR_DEINITIALIZED", "driver shutting down"),
    HOSTRPC_ERROR(cudaErrorInvalidConfiguration, nullptr, "invalid configuration argument"),
    HOSTRPC_ERROR(cudaErrorInvalidPitchValue, nullptr, "invalid pitch argument"),
    HOSTRPC_ERROR(cudaErrorInvalidSymbol, nullptr, "invalid device symbol"),
    HOSTRPC_ERROR(cudaErrorInvalidChannelDescriptor, nullptr, "invalid channel descriptor"),
    HOSTRPC_ERROR(cudaErrorInvalidFilterSetting, nullptr, "only floats can be filtered"),
    HOSTRPC_ERROR(cudaErrorInvalidMemcpyDirection, nullptr, "invalid copy direction for memcpy"),
    HOSTRPC_ERROR(cudaErrorMissingConfiguration, nullptr,
                  "__global__ function call is not configured"),
    HOSTRPC_ERROR(cudaErrorInvalidDeviceFunction, nullptr, "invalid device function"),
    HOSTRPC_ERROR(cudaErrorInvalidDevice, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"),
    HOSTRPC_ERROR(cudaErrorInvalidKernelImage, "CUDA_ERROR_INVALID_IMAGE",
                  "device kernel image is invalid"),
    HOSTRPC_ERROR(cudaErrorDeviceUninitialized, "CUDA_ERROR_INVALID_CONTEXT",
                  "invalid device context"),
    HOSTRPC_ERROR(cudaErrorNoKernelImageForDevice, "CUDA_ERROR_NO_BINARY_FOR_GPU",
                  "no kernel image is available for execution on the device"),
    HOSTRPC_ERROR(cudaErrorUnsupportedLimit, "CUDA_ERROR_UNSUPPORTED_LIMIT",
                  "limit is not supported on this architecture"),
    HOSTRPC_ERROR(cudaErrorSharedObjectSymbolNotFound, "CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND",
                  "shared object symbol not found"),
    HOSTRPC_ERROR(cudaErrorOperatingSystem, "CUDA_ERROR_OPERATING_SYSTEM",
                  "OS call failed or operation not supported on this OS"),
    HOSTRPC_ERROR(cudaErrorInvalidResourceHandle, "CUDA_ERROR_INVALID_HANDLE",
                  "invalid resource handle"),
    HOSTRPC_ERROR(cudaErrorIllegalState, "CUDA_ERROR_ILLEGAL_STATE",
                  "the operation cannot be performed in the present state"),
    HOSTRPC_ERROR(cudaErrorSymbolNotFound, "CUDA_ERROR_NOT_FOUND", "named symbol not found"),
    HOSTRPC_ERROR(cudaErrorNotReady, "CUDA_ERROR_NOT_READY", "device not ready"),
    HOSTRPC_ERROR(cudaErrorIllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS",
                  "an illegal memory access was encountered"),
    HOSTRPC_ERROR(cudaErrorLaunchOutOfResources, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
                  "too many resources requested for launch"),
    HOSTRPC_ERROR(cudaErrorPeerAccessNotEnabled, "CUDA_ERROR_PEER_ACCESS_NOT_ENABLED",
                  "peer access has not been enabled"),
    HOSTRPC_ERROR(cudaErrorContextIsDestroyed, "CUDA_ERROR_CONTEXT_IS_DESTROYED",
                  "context is destroyed"),
    HOSTRPC_ERROR(cudaErrorAssert, "CUDA_ERROR_ASSERT", "device-side assert triggered"),
    HOSTRPC_ERROR(cudaErrorHostMemoryAlreadyRegistered, "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED",
                  "part or all of the requested memory range is already mapped"),
    HOSTRPC_ERROR(cudaErrorHostMemoryNotRegistered, "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED",
                  "pointer does not correspond to a registered memory region"),
    HOSTRPC_ERROR(cudaErrorIllegalInstruction, "CUDA_ERROR_ILLEGAL_INSTRUCTION",
                  "an illegal instruction was encountered"),
    HOSTRPC_ERROR(cudaErrorMisalignedAddress, "CUDA_ERROR_MISALIGNED_ADDRESS",
                  "misaligned address"),
    HOSTRPC_ERROR(cudaErrorLaunchFailure, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"),
    HOSTRPC_ERROR(cudaErrorCooperativeLaunchTooLarge, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE",
                  "too many blocks in cooperative launch"),
    HOSTRPC_ERROR(cudaErrorNotPermitted, "CUDA_ERROR_NOT_PERMITTED", "operation not permitted"),
    HOSTRPC_ERROR(cudaErrorNotSupported, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"),
    HOSTRPC_ERROR(cudaErrorStreamCaptureUnsupported, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
                  "operation not permitted when stream is capturing"),
    HOSTRPC_ERROR(cudaErrorStreamCaptureInvalidated, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED",
                  "operation failed due to a previous error during capture"),
    HOSTRPC_ERROR(cudaErrorStreamCaptureMerge, "CUDA_ERROR_STREAM_CAPTURE_MERGE",
                  "operation would merge two captures"),
    HOSTRPC_ERROR(cudaErrorStreamCaptureUnmatched, "CUDA_ERROR_STREAM_CAPTURE_UNMATCHED",
                  "the capture did not begin in this stream"),
    HOSTRPC_ERROR(cudaErrorStreamCaptureUnjoined, "CUDA_ERROR_STREAM_CAPTURE_UNJOINED",
                  "capturing stream has unjoined work"),
    HOSTRPC_ERROR(cudaErrorStreamCaptureIsolation, "CUDA_ERROR_STREAM_CAPTURE_ISOLATION",
                  "captured work would depend on uncaptured work"),
    HOSTRPC_ERROR(cudaErrorStreamCaptureImplicit, "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT",
                  "the legacy stream would depend on a capturing stream"),
    HOSTRPC_ERROR(cudaErrorCapturedEvent, "CUDA_ERROR_CAPTURED_EVENT",
                  "the event was last recorded in a capturing stream"),
    HOSTRPC_ERROR(cudaErrorStreamCaptureWrongThread, "CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD",
                  "the capture began on another thread"),
    HOSTRPC_ERROR(cudaErrorGraphExecUpdateFailure, "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE",
                  "the graph cannot be updated in that way"),
    HOSTRPC_ERROR(cudaErrorUnknown, "CUDA_ERROR_UNKNOWN", "unknown error")};

ErrorText text_of(int number) {
  const auto *found = std::find_if(kErrors.begin(), kErrors.end(),
                                   [&](const ErrorText &text) { return text.number == number; });
  if (found != kErrors.end()) return *found;
  return {number, "unrecognized error code", nullptr, "unrecognized error code"};
}

}  // namespace

extern "C" {

const char *cudaGetErrorName(cudaError_t error) { return text_of(error).name; }

const char *cudaGetErrorString(cudaError_t error) { return text_of(error).description; }

CUresult cuGetErrorName(CUresult error, const char **name) {
  if (!name) return CUDA_ERROR_INVALID_VALUE;
  *name = text_of(error).driver_name;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **description) {
  const CUresult result = cuGetErrorName(error, description);
  if (result == CUDA_SUCCESS) *description = text_of(error).description;
  return result;
}

}  // extern "C"
