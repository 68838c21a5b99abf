// A task runs at once on the thread that creates it, which satisfies all its dependences.
#include <string.h>

#include "device-rt/program/openmp/team.h"

using namespace hostrpc::program;

namespace {

// The start of what clang fills in. The task's private variables follow.
struct Task {
  void *shared;
  int (*body)(GlobalId, Task *);
  int part;  // Where an untied task goes on.
};

// What follows those in a taskloop's task, where clang points to `lower`.
struct Bounds {
  uint64_t lower;
  uint64_t upper;
  int64_t step;
  int is_last;
};

// It lies just before its task.
struct Header {
  void *block;
  size_t task_bytes;
  size_t shared_bytes;
  int runs;  // An untied task submits itself at each scheduling point.
  bool is_final;
  // The creator's, while the task runs.
  bool was_in_final;
  Controls controls;
};

constinit thread_local bool is_in_final;

// clang does not say how the private variables are aligned.
constexpr size_t kTaskAlignment = 64;

Header &header_of(Task *task) { return reinterpret_cast<Header *>(task)[-1]; }

Task *allocate(size_t task_bytes, size_t shared_bytes, bool is_final) {
  const size_t shared_offset = (task_bytes + sizeof(void *) - 1) & -sizeof(void *);
  auto *block = static_cast<char *>(
      HOSTRPC_C(malloc)(sizeof(Header) + kTaskAlignment + shared_offset + shared_bytes));
  if (block == nullptr) fail("the heap has no room for an OpenMP task");
  char *start = block + sizeof(Header);
  start += -reinterpret_cast<uintptr_t>(start) % kTaskAlignment;
  auto *task = reinterpret_cast<Task *>(start);
  header_of(task) = {block, task_bytes, shared_bytes, 0, is_final, false, {}};
  task->shared = start + shared_offset;
  return task;
}

void begin_run(Task *task) {
  Header &header = header_of(task);
  if (header.runs++ != 0) return;
  header.was_in_final = is_in_final;
  header.controls = controls();
  is_in_final |= header.is_final;
}

void end_run(Task *task) {
  Header &header = header_of(task);
  if (--header.runs != 0) return;
  is_in_final = header.was_in_final;
  controls_to_change() = header.controls;
  HOSTRPC_C(free)(header.block);
}

void run(Task *task) {
  begin_run(task);
  task->body(0, task);
  end_run(task);
}

// `count` is not 0.
uint64_t count_tasks(uint64_t count, int clause, uint64_t value) {
  constexpr int kGrainSize = 1;
  if (clause == 0 || value == 0) return 1;
  if (clause == kGrainSize) return value < count ? count / value : 1;
  return value < count ? value : count;
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter): clang passes much that is of no use here.
extern "C" {

Task *__kmpc_omp_task_alloc(Source *, GlobalId, int flags, size_t task_bytes, size_t shared_bytes,
                            int (*body)(GlobalId, Task *)) {
  constexpr int kFinal = 2;
  Task *task = allocate(task_bytes, shared_bytes, (flags & kFinal) != 0);
  task->body = body;
  task->part = 0;
  return task;
}

int __kmpc_omp_task(Source *, GlobalId, Task *task) {
  run(task);
  return 0;
}

int __kmpc_omp_task_with_deps(Source *, GlobalId, Task *task, int, void *, int, void *) {
  return __kmpc_omp_task(nullptr, 0, task);
}

void __kmpc_omp_task_begin_if0(Source *, GlobalId, Task *task) { begin_run(task); }
void __kmpc_omp_task_complete_if0(Source *, GlobalId, Task *task) { end_run(task); }

void __kmpc_taskloop(Source *, GlobalId, Task *model, int, Bounds *bounds, uint64_t *, int64_t, int,
                     int clause, uint64_t value, void *) {
  const Header &header = header_of(model);
  const ptrdiff_t offset = reinterpret_cast<char *>(bounds) - reinterpret_cast<char *>(model);
  uint64_t next = bounds->lower;
  // Each task tests for an empty loop itself, whose bounds mean nothing.
  const auto left_at_start = static_cast<int64_t>(bounds->upper - next + 1);
  uint64_t left = left_at_start > 0 ? left_at_start : 1;
  for (uint64_t tasks = count_tasks(left, clause, value); tasks != 0; --tasks) {
    const uint64_t size = (left - 1) / tasks + 1;
    Task *task = allocate(header.task_bytes, header.shared_bytes, header.is_final);
    void *shared = memcpy(task->shared, model->shared, header.shared_bytes);
    memcpy(task, model, header.task_bytes);
    task->shared = shared;
    *reinterpret_cast<Bounds *>(reinterpret_cast<char *>(task) + offset) = {
        next, next + size - 1, bounds->step, tasks == 1 ? 1 : 0};
    run(task);
    next += size;
    left -= size;
  }
  HOSTRPC_C(free)(header.block);
}

// A group's tasks all run on one thread, so they can update the variable itself.
void *__kmpc_taskred_init(GlobalId, int, void *items) { return items; }
void *__kmpc_task_reduction_get_th_data(GlobalId, void *, void *variable) { return variable; }

int omp_in_final() { return is_in_final ? 1 : 0; }

int __kmpc_omp_taskwait(Source *, GlobalId) { return 0; }
void __kmpc_omp_taskwait_deps_51(Source *, GlobalId, int, void *, int, void *, int) {}
int __kmpc_omp_taskyield(Source *, GlobalId, int) { return 0; }
int __kmpc_omp_reg_task_with_affinity(Source *, GlobalId, Task *, int, void *) { return 0; }
void __kmpc_taskgroup(Source *, GlobalId) {}
void __kmpc_end_taskgroup(Source *, GlobalId) {}
}
// NOLINTEND(readability-named-parameter)
