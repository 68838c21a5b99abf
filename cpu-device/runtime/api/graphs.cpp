// The runtime API's calls for stream capture and graphs.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/calls.h"
#include "cpu-device/runtime/context/kernels.h"

using namespace hostrpc::cpu;

namespace {

// The node belongs to the device that is current now.
template <typename MakeWork>
cudaError_t add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                     size_t count, MakeWork make_work) {
  return context_call([&](Context &context) {
    require(node != nullptr && (after != nullptr || count == 0));
    *node = Graphs::instance().add_node(graph, {after, count}, context.shared_from_this(),
                                        make_work(context));
  });
}

}  // namespace

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return call_on(stream, [&](Context &context) {
    Captures::instance().begin(context.streams().name_of(stream), mode);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  return call_on(stream, [&](Context &context) {
    out(graph) = nullptr;
    *graph = Graphs::instance().add(Captures::instance().end(context.streams().name_of(stream)));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
  return call_on(stream, [&](Context &context) {
    out(status) = Captures::instance().status(context.streams().name_of(stream));
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
  return plain_call([&] { Captures::exchange_thread_mode(out(mode)); });
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags) {
  return context_call([&](Context &) {
    require(flags == 0 && graph != nullptr);
    *graph = Graphs::instance().add({});
  });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const cudaKernelNodeParams *kernel) {
  return add_node(node, graph, after, count, [&](Context &context) {
    require(out(kernel).extra == nullptr, cudaErrorNotSupported);
    return context.kernel_work(Kernels::instance().use(context, kernel->func),
                               {kernel->gridDim, kernel->blockDim, kernel->sharedMemBytes, nullptr},
                               kernel->kernelParams);
  });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                 const cudaGraphNode_t *after, size_t count,
                                 const cudaHostNodeParams *host) {
  return add_node(node, graph, after, count, [&](Context &) {
    require(out(host).fn != nullptr);
    return [call = *host] { call.fn(call.userData); };
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return context_call([&](Context &) { Graphs::instance().destroy(graph); });
}

// The two accepted flags concern allocations and priorities, which no graph here has.
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  constexpr unsigned long long kHarmless =
      cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUseNodePriority;
  return context_call([&](Context &) {
    require(executable != nullptr);
    require((flags & ~kHarmless) == 0, cudaErrorNotSupported);
    *executable = Graphs::instance().instantiate(graph);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call_on(stream, [&](Context &context) {
    context.check_not_captured(stream);
    Graphs::instance().launch(executable, context, stream);
    context.finish_launch(stream);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return context_call([&](Context &) { Graphs::instance().destroy(executable); });
}

}  // extern "C"
