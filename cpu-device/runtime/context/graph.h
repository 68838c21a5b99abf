// A graph of work, and the tables of the program's graphs.
#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "cpu-device/runtime/base/failure.h"
#include "cpu-device/runtime/context/streams.h"

namespace hostrpc::cpu {

class Context;

class Graph {
 public:
  using Indices = std::set<size_t>;

  // The work belongs to `context`, whatever stream the graph is launched in.
  struct Action {
    std::weak_ptr<Context> context;
    cudaGraphNodeType type;
    Streams::Work work;
  };

  size_t add(Action action, const Indices &after);
  void add_edge(size_t from, size_t to) { require(nodes_[to].after.insert(from).second); }
  cudaGraphNode_t handle_of(size_t index) const { return nodes_[index].handle; }
  size_t index_of(cudaGraphNode_t handle) const;
  size_t size() const { return nodes_.size(); }
  // A copy whose nodes have handles of their own.
  Graph clone() const;

  // Whether every node is one of `ends` or runs before one. Only for a captured graph.
  bool ends_with(Indices ends) const;
  // Decides the order of the steps and their branches. Fails if there is a cycle.
  void plan();
  // Fails if a node's context has faulted or ended.
  std::vector<Streams::Step> steps_for(const Context &launcher) const;

  // An update changes what nodes do, but not their types, contexts or edges.
  void update(size_t index, Action action);
  cudaGraphExecUpdateResultInfo update_from(const Graph &other);

 private:
  struct Node {
    cudaGraphNode_t handle;
    Action action;
    Indices after;
  };

  struct PlannedStep {
    size_t node;
    std::vector<size_t> after;
    size_t branch;
  };

  std::vector<Node> nodes_;
  std::map<cudaGraphNode_t, size_t> indices_;
  std::vector<PlannedStep> plan_;
};

class Graphs {
 public:
  // Never destroyed: programs call CUDA from their own destructors.
  static Graphs &instance();

  cudaGraph_t add(Graph graph);
  // Calls `use` with the lock held.
  void with(cudaGraph_t handle, const std::function<void(Graph &)> &use);
  void with(cudaGraphExec_t handle, const std::function<void(Graph &)> &use);
  Graph copy_of(cudaGraph_t handle);
  void destroy(cudaGraph_t handle);

  cudaGraphExec_t instantiate(cudaGraph_t handle);
  void launch(cudaGraphExec_t handle, Context &context, cudaStream_t stream);
  void destroy(cudaGraphExec_t handle);

 private:
  struct Executable {
    Graph graph;
    Streams::Marks last_launch;
  };

  std::mutex mutex_;
  std::map<cudaGraph_t, Graph> editables_;
  std::map<cudaGraphExec_t, Executable> executables_;
};

}  // namespace hostrpc::cpu
