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

bool can_replace(const Graph::Action &before, const Graph::Action &after) {
  return before.type == after.type && before.context.lock() == after.context.lock();
}

}  // namespace

size_t Graph::add(Action action, const Indices &after) {
  nodes_.push_back({new_handle<cudaGraphNode_t>(), std::move(action), after});
  return indices_[nodes_.back().handle] = nodes_.size() - 1;
}

size_t Graph::index_of(cudaGraphNode_t handle) const { return entry_in(indices_, handle); }

Graph Graph::clone() const {
  Graph clone;
  for (const Node &node : nodes_) clone.add(node.action, node.after);
  return clone;
}

// A capture adds each node after those that it depends on.
bool Graph::ends_with(Indices ends) const {
  for (size_t index = nodes_.size(); index-- != 0;) {
    if (!ends.contains(index)) return false;
    ends.insert(nodes_[index].after.begin(), nodes_[index].after.end());
  }
  return true;
}

// A node extends a branch whose last node it depends on, so that no branch adds an order.
void Graph::plan() {
  std::map<size_t, size_t> steps;  // By node.
  std::vector<size_t> branch_ends;
  while (plan_.size() < nodes_.size()) {
    const size_t planned = plan_.size();
    for (size_t index = 0; index < nodes_.size(); ++index) {
      const Indices &after = nodes_[index].after;
      const auto is_planned = [&](size_t node) { return steps.contains(node); };
      if (is_planned(index) || !std::ranges::all_of(after, is_planned)) continue;
      const size_t branch =
          std::ranges::find_if(branch_ends, [&](size_t end) { return after.contains(end); }) -
          branch_ends.begin();
      if (branch == branch_ends.size()) branch_ends.emplace_back();
      branch_ends[branch] = index;
      steps[index] = plan_.size();
      plan_.push_back({index, {}, branch});
      for (const size_t node : after) plan_.back().after.push_back(steps[node]);
    }
    require(plan_.size() != planned);
  }
}

std::vector<Streams::Step> Graph::steps_for(const Context &launcher) const {
  std::vector<Streams::Step> steps;
  for (const PlannedStep &step : plan_) {
    const Action &action = nodes_[step.node].action;
    const std::shared_ptr<Context> context = action.context.lock();
    require(context != nullptr, cudaErrorContextIsDestroyed);
    context->check();
    const auto unless_faulted = [context, &launcher, work = action.work] {
      if (context->sticky_error() == cudaSuccess && launcher.sticky_error() == cudaSuccess) work();
    };
    steps.push_back({unless_faulted, step.after, step.branch});
  }
  return steps;
}

void Graph::update(size_t index, Action action) {
  require(can_replace(nodes_[index].action, action));
  nodes_[index].action = std::move(action);
}

// Nodes are paired in the order in which they were added.
cudaGraphExecUpdateResultInfo Graph::update_from(const Graph &other) {
  if (size() != other.size()) return {cudaGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
  for (size_t index = 0; index < size(); ++index) {
    const auto &[handle, action, after] = other.nodes_[index];
    const Node &own = nodes_[index];
    if (after != own.after) return {cudaGraphExecUpdateErrorTopologyChanged, handle, nullptr};
    if (can_replace(own.action, action)) continue;
    return {action.type != own.action.type ? cudaGraphExecUpdateErrorNodeTypeChanged
                                           : cudaGraphExecUpdateErrorParametersChanged,
            handle, nullptr};
  }
  for (size_t index = 0; index < size(); ++index) nodes_[index].action = other.nodes_[index].action;
  return {cudaGraphExecUpdateSuccess, nullptr, nullptr};
}

Graphs &Graphs::instance() {
  static auto *const graphs = new Graphs;
  return *graphs;
}

cudaGraph_t Graphs::add(Graph graph) {
  const std::lock_guard lock(mutex_);
  const auto handle = new_handle<cudaGraph_t>();
  editables_[handle] = std::move(graph);
  return handle;
}

void Graphs::with(cudaGraph_t handle, const std::function<void(Graph &)> &use) {
  const std::lock_guard lock(mutex_);
  use(entry_in(editables_, handle));
}

void Graphs::with(cudaGraphExec_t handle, const std::function<void(Graph &)> &use) {
  const std::lock_guard lock(mutex_);
  use(entry_in(executables_, handle).graph);
}

Graph Graphs::copy_of(cudaGraph_t handle) {
  const std::lock_guard lock(mutex_);
  return entry_in(editables_, handle);
}

void Graphs::destroy(cudaGraph_t handle) {
  const std::lock_guard lock(mutex_);
  require(editables_.erase(handle) == 1);
}

cudaGraphExec_t Graphs::instantiate(cudaGraph_t handle) {
  Graph graph = copy_of(handle);
  graph.plan();
  const std::lock_guard lock(mutex_);
  const auto executable = new_handle<cudaGraphExec_t>();
  executables_[executable] = {std::move(graph), {}};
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
