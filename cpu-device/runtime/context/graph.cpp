#include "cpu-device/runtime/context/graph.h"

#include <algorithm>

#include "cpu-device/runtime/base/handles.h"
#include "cpu-device/runtime/context/context.h"

namespace hostrpc::cpu {
namespace {

template <typename Table>
auto &entry_in(Table &table, typename Table::key_type handle) {
  const auto found = table.find(handle);
  require(found != table.end());
  return found->second;
}

}  // namespace

// A node extends a branch whose last node it depends on, so that no branch adds an order.
size_t Graph::add(const std::shared_ptr<Context> &context, Streams::Work work,
                  const Indices &after) {
  const size_t branch =
      std::ranges::find_if(branch_ends_, [&](size_t end) { return after.contains(end); }) -
      branch_ends_.begin();
  if (branch == branch_ends_.size()) branch_ends_.emplace_back();
  nodes_.push_back({context, {std::move(work), {after.begin(), after.end()}, branch}});
  return branch_ends_[branch] = nodes_.size() - 1;
}

bool Graph::ends_with(Indices ends) const {
  for (size_t index = nodes_.size(); index-- != 0;) {
    if (!ends.contains(index)) return false;
    ends.insert(nodes_[index].step.after.begin(), nodes_[index].step.after.end());
  }
  return true;
}

std::vector<Streams::Step> Graph::steps_for(const Context &launcher) const {
  std::vector<Streams::Step> steps;
  for (const auto &[weak_context, step] : nodes_) {
    const std::shared_ptr<Context> context = weak_context.lock();
    require(context != nullptr, cudaErrorContextIsDestroyed);
    context->check();
    const auto unless_faulted = [context, &launcher, work = step.work] {
      if (context->sticky_error() == cudaSuccess && launcher.sticky_error() == cudaSuccess) work();
    };
    steps.push_back({unless_faulted, step.after, step.branch});
  }
  return steps;
}

Graphs &Graphs::instance() {
  static auto *const graphs = new Graphs;
  return *graphs;
}

cudaGraph_t Graphs::add(Graph graph) {
  const std::lock_guard lock(mutex_);
  const auto handle = new_handle<cudaGraph_t>();
  editables_[handle].graph = std::move(graph);
  return handle;
}

cudaGraphNode_t Graphs::add_node(cudaGraph_t handle, std::span<const cudaGraphNode_t> after,
                                 const std::shared_ptr<Context> &context, Streams::Work work) {
  const std::lock_guard lock(mutex_);
  auto &[graph, named_nodes] = entry_in(editables_, handle);
  Graph::Indices indices;
  for (cudaGraphNode_t node : after) require(indices.insert(entry_in(named_nodes, node)).second);
  const auto node = new_handle<cudaGraphNode_t>();
  named_nodes[node] = graph.add(context, std::move(work), indices);
  return node;
}

void Graphs::destroy(cudaGraph_t handle) {
  const std::lock_guard lock(mutex_);
  require(editables_.erase(handle) == 1);
}

cudaGraphExec_t Graphs::instantiate(cudaGraph_t handle) {
  const std::lock_guard lock(mutex_);
  const auto executable = new_handle<cudaGraphExec_t>();
  executables_[executable] = {entry_in(editables_, handle).graph, {}};
  return executable;
}

void Graphs::launch(cudaGraphExec_t handle, Context &context, cudaStream_t stream) {
  const std::lock_guard lock(mutex_);
  auto &[graph, last_launch] = entry_in(executables_, handle);
  last_launch = context.streams().submit_steps(stream, graph.steps_for(context), last_launch);
}

// A launch has its own copy of the work, so it goes on.
void Graphs::destroy(cudaGraphExec_t handle) {
  const std::lock_guard lock(mutex_);
  require(executables_.erase(handle) == 1);
}

}  // namespace hostrpc::cpu
