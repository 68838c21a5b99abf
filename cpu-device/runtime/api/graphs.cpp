// The runtime API's calls for stream capture and graphs.
#include <cuda_runtime_api.h>

#include <span>

#include "cpu-device/runtime/api/boxes.h"
#include "cpu-device/runtime/context/kernels.h"

using namespace hostrpc::cpu;

namespace {

// The node belongs to the device that is current now.
template <typename MakeWork>
cudaError_t add_node(cudaGraphNode_t *node, cudaGraph_t handle, const cudaGraphNode_t *after,
                     size_t count, cudaGraphNodeType type, MakeWork make_work) {
  return context_call([&](Context &context) {
    require(node != nullptr && (after != nullptr || count == 0));
    const Graph::Action action{context.shared_from_this(), type, make_work(context)};
    Graphs::instance().with(handle, [&](Graph &graph) {
      Graph::Indices indices;
      for (cudaGraphNode_t other : std::span(after, count))
        require(indices.insert(graph.index_of(other)).second);
      *node = graph.handle_of(graph.add(action, indices));
    });
  });
}

Streams::Work work_of(Context &context, const cudaKernelNodeParams *kernel) {
  if (out(kernel).extra != nullptr) lacks("passing a kernel's arguments in `extra`");
  return context.kernel_work(Kernels::instance().use(context, kernel->func),
                             {kernel->gridDim, kernel->blockDim, kernel->sharedMemBytes, nullptr},
                             kernel->kernelParams);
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
  return add_node(node, graph, after, count, cudaGraphNodeTypeKernel,
                  [&](Context &context) { return work_of(context, kernel); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                 const cudaGraphNode_t *after, size_t count,
                                 const cudaHostNodeParams *host) {
  return add_node(node, graph, after, count, cudaGraphNodeTypeHost, [&](Context &) {
    require(out(host).fn != nullptr);
    return [call = *host] { call.fn(call.userData); };
  });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                  const cudaGraphNode_t *after, size_t count) {
  return add_node(node, graph, after, count, cudaGraphNodeTypeEmpty,
                  [](Context &) { return [] {}; });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const cudaMemcpy3DParms *copy) {
  return add_node(node, graph, after, count, cudaGraphNodeTypeMemcpy,
                  [&](Context &context) { return checked_copy(context, out(copy)); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *after, size_t count, void *to,
                                     const void *from, size_t bytes, cudaMemcpyKind direction) {
  return add_node(node, graph, after, count, cudaGraphNodeTypeMemcpy, [&](Context &context) {
    return checked_copy(context, to, from, bytes, direction);
  });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const cudaMemsetParams *fill) {
  return add_node(node, graph, after, count, cudaGraphNodeTypeMemset, [&](Context &context) {
    const size_t element = out(fill).elementSize;
    require((element == 1 || element == 2 || element == 4) && fill->width <= SIZE_MAX / element);
    return checked_fill(context, pitched(fill->dst, fill->pitch, fill->height),
                        {fill->width * element, fill->height, 1}, fill->value, element);
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to,
#if CUDART_VERSION >= 13000
                                     // An edge with data only allows an earlier start.
                                     const cudaGraphEdgeData * /*data*/,
#endif
                                     size_t count) {
  return context_call([&](Context &) {
    require(count == 0 || (from != nullptr && to != nullptr));
    Graphs::instance().with(handle, [&](Graph &graph) {
      for (size_t i = 0; i < count; ++i)
        graph.add_edge(graph.index_of(from[i]), graph.index_of(to[i]));
    });
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t handle, cudaGraphNode_t *nodes, size_t *count) {
  return context_call([&](Context &) {
    Graphs::instance().with(handle, [&](const Graph &graph) {
      const size_t room = nodes != nullptr ? out(count) : 0;
      for (size_t i = 0; i < room; ++i) nodes[i] = i < graph.size() ? graph.handle_of(i) : nullptr;
      out(count) = nodes != nullptr ? std::min(room, graph.size()) : graph.size();
    });
  });
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph) {
  return context_call([&](Context &) {
    out(clone) = Graphs::instance().add(Graphs::instance().copy_of(graph).clone());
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

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams *kernel) {
  return context_call([&](Context &context) {
    const Graph::Action action{context.shared_from_this(), cudaGraphNodeTypeKernel,
                               work_of(context, kernel)};
    Graphs::instance().with(executable,
                            [&](Graph &graph) { graph.update(graph.index_of(node), action); });
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t handle,
                                cudaGraphExecUpdateResultInfo *info) {
  return context_call([&](Context &) {
    out(info) = {cudaGraphExecUpdateError, nullptr, nullptr};
    const Graph other = Graphs::instance().copy_of(handle);
    Graphs::instance().with(executable, [&](Graph &graph) { *info = graph.update_from(other); });
    require(info->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

// There is nothing to upload.
cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return call_on(stream, [&](Context &context) {
    context.check_not_captured(stream);
    Graphs::instance().with(executable, [](Graph &) {});
  });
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
