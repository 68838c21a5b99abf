// A graph of work, and the tables of the program's graphs.
#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "cpu-device/runtime/context/streams.h"

namespace hostrpc::cpu {

class Context;

// A node comes after those that it depends on.
class Graph {
 public:
  using Indices = std::set<size_t>;

  // The work belongs to `context`, whatever stream the graph is launched in.
  size_t add(const std::shared_ptr<Context> &context, Streams::Work work, const Indices &after);
  // Whether every node is one of `ends` or runs before one.
  bool ends_with(Indices ends) const;
  // Fails if a node's context has faulted or ended.
  std::vector<Streams::Step> steps_for(const Context &launcher) const;

 private:
  struct Node {
    std::weak_ptr<Context> context;
    Streams::Step step;
  };

  std::vector<Node> nodes_;
  std::vector<size_t> branch_ends_;
};

class Graphs {
 public:
  // Never destroyed: programs call CUDA from their own destructors.
  static Graphs &instance();

  cudaGraph_t add(Graph graph);
  cudaGraphNode_t add_node(cudaGraph_t handle, std::span<const cudaGraphNode_t> after,
                           const std::shared_ptr<Context> &context, Streams::Work work);
  void destroy(cudaGraph_t handle);

  cudaGraphExec_t instantiate(cudaGraph_t handle);
  void launch(cudaGraphExec_t handle, Context &context, cudaStream_t stream);
  void destroy(cudaGraphExec_t handle);

 private:
  struct Editable {
    Graph graph;
    std::map<cudaGraphNode_t, size_t> named_nodes;
  };

  struct Executable {
    Graph graph;
    Streams::Marks last_launch;
  };

  std::mutex mutex_;
  std::map<cudaGraph_t, Editable> editables_;
  std::map<cudaGraphExec_t, Executable> executables_;
};

}  // namespace hostrpc::cpu
