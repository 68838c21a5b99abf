// The names under which a program built for per-thread default streams calls CUDA. Each is the
// plain call, with the null stream standing for cudaStreamPerThread.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>

#include <tuple>

#include "cpu-device/runtime/context/streams.h"

namespace {

template <typename Result, typename... Parameters>
std::tuple<Parameters...> parameters_of(Result (*call)(Parameters...));

template <typename Result, typename... Parameters>
Result result_of_call(Result (*call)(Parameters...));

template <typename Result, typename... Parameters>
Result call_per_thread(Result (*call)(Parameters...), Parameters... arguments) {
  hostrpc::cpu::null_stream_is_per_thread = true;
  const Result result = call(arguments...);
  hostrpc::cpu::null_stream_is_per_thread = false;
  return result;
}

}  // namespace

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define HOSTRPC_PARAMETER(z, index, call) \
  std::tuple_element_t<index, decltype(parameters_of(call))> argument##index
// A wrong count of parameters does not compile.
#define PER_THREAD(call, suffix, count)                                  \
  extern "C" decltype(result_of_call(call)) call##suffix(                \
      BOOST_PP_ENUM(count, HOSTRPC_PARAMETER, call)) {                   \
    return call_per_thread(call, BOOST_PP_ENUM_PARAMS(count, argument)); \
  }

PER_THREAD(cudaEventRecord, _ptsz, 2)
PER_THREAD(cudaEventRecordWithFlags, _ptsz, 3)
PER_THREAD(cudaFreeAsync, _ptsz, 2)
PER_THREAD(cudaGraphLaunch, _ptsz, 2)
PER_THREAD(cudaGraphUpload, _ptsz, 2)
PER_THREAD(cudaLaunchCooperativeKernel, _ptsz, 6)
PER_THREAD(cudaLaunchHostFunc, _ptsz, 3)
PER_THREAD(cudaLaunchKernel, _ptsz, 6)
PER_THREAD(cudaLaunchKernelExC, _ptsz, 3)
PER_THREAD(cudaMallocAsync, _ptsz, 3)
PER_THREAD(cudaMallocFromPoolAsync, _ptsz, 4)
#if CUDART_VERSION >= 13000
PER_THREAD(cudaMemPrefetchAsync, _ptsz, 5)
#else
PER_THREAD(cudaMemPrefetchAsync, _ptsz, 4)
#endif
PER_THREAD(cudaMemcpy, _ptds, 4)
PER_THREAD(cudaMemcpy2D, _ptds, 7)
PER_THREAD(cudaMemcpy2DAsync, _ptsz, 8)
PER_THREAD(cudaMemcpy2DFromArray, _ptds, 8)
PER_THREAD(cudaMemcpy2DFromArrayAsync, _ptsz, 9)
PER_THREAD(cudaMemcpy2DToArray, _ptds, 8)
PER_THREAD(cudaMemcpy2DToArrayAsync, _ptsz, 9)
PER_THREAD(cudaMemcpy3D, _ptds, 1)
PER_THREAD(cudaMemcpy3DAsync, _ptsz, 2)
PER_THREAD(cudaMemcpyAsync, _ptsz, 5)
PER_THREAD(cudaMemcpyFromArray, _ptds, 6)
PER_THREAD(cudaMemcpyFromSymbol, _ptds, 5)
PER_THREAD(cudaMemcpyFromSymbolAsync, _ptsz, 6)
PER_THREAD(cudaMemcpyToArray, _ptds, 6)
PER_THREAD(cudaMemcpyToSymbol, _ptds, 5)
PER_THREAD(cudaMemcpyToSymbolAsync, _ptsz, 6)
PER_THREAD(cudaMemset, _ptds, 3)
PER_THREAD(cudaMemset2D, _ptds, 5)
PER_THREAD(cudaMemset2DAsync, _ptsz, 6)
PER_THREAD(cudaMemset3D, _ptds, 3)
PER_THREAD(cudaMemset3DAsync, _ptsz, 4)
PER_THREAD(cudaMemsetAsync, _ptsz, 4)
PER_THREAD(cudaStreamAddCallback, _ptsz, 4)
PER_THREAD(cudaStreamAttachMemAsync, _ptsz, 4)
PER_THREAD(cudaStreamBeginCapture, _ptsz, 2)
PER_THREAD(cudaStreamEndCapture, _ptsz, 2)
PER_THREAD(cudaStreamGetDevice, _ptsz, 2)
PER_THREAD(cudaStreamGetFlags, _ptsz, 2)
PER_THREAD(cudaStreamGetId, _ptsz, 2)
PER_THREAD(cudaStreamGetPriority, _ptsz, 2)
PER_THREAD(cudaStreamIsCapturing, _ptsz, 2)
PER_THREAD(cudaStreamQuery, _ptsz, 1)
PER_THREAD(cudaStreamSetAttribute, _ptsz, 3)
PER_THREAD(cudaStreamSynchronize, _ptsz, 1)
PER_THREAD(cudaStreamWaitEvent, _ptsz, 3)
PER_THREAD(cuEventRecord, _ptsz, 2)
PER_THREAD(cuLaunchHostFunc, _ptsz, 3)
PER_THREAD(cuLaunchKernel, _ptsz, 11)
PER_THREAD(cuMemAllocAsync, _ptsz, 3)
PER_THREAD(cuMemAllocFromPoolAsync, _ptsz, 4)
PER_THREAD(cuMemFreeAsync, _ptsz, 2)
PER_THREAD(cuMemcpy, _ptds, 3)
PER_THREAD(cuMemcpyAsync, _ptsz, 4)
PER_THREAD(cuMemcpyDtoDAsync_v2, _ptsz, 4)
PER_THREAD(cuMemcpyDtoD_v2, _ptds, 3)
PER_THREAD(cuMemcpyDtoHAsync_v2, _ptsz, 4)
PER_THREAD(cuMemcpyDtoH_v2, _ptds, 3)
PER_THREAD(cuMemcpyHtoDAsync_v2, _ptsz, 4)
PER_THREAD(cuMemcpyHtoD_v2, _ptds, 3)
PER_THREAD(cuMemsetD32Async, _ptsz, 4)
PER_THREAD(cuMemsetD32_v2, _ptds, 3)
PER_THREAD(cuMemsetD8Async, _ptsz, 4)
PER_THREAD(cuMemsetD8_v2, _ptds, 3)
PER_THREAD(cuStreamGetCtx, _ptsz, 2)
PER_THREAD(cuStreamGetId, _ptsz, 2)
PER_THREAD(cuStreamIsCapturing, _ptsz, 2)
PER_THREAD(cuStreamQuery, _ptsz, 1)
PER_THREAD(cuStreamSynchronize, _ptsz, 1)
PER_THREAD(cuStreamWaitEvent, _ptsz, 3)

#undef PER_THREAD
#undef HOSTRPC_PARAMETER
#pragma GCC diagnostic pop
