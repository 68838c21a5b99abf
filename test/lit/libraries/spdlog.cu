// REQUIRES: spdlog
// RUN: %cxx-cpu -Werror %spdlog-cflags %s %spdlog-libs -o %t
// RUN: %run %t | FileCheck %s --match-full-lines
// RUN: %run %t threads | sort > %t.sorted
// RUN: seq -f 'info: thread %%03g of 256' 0 255 | diff - %t.sorted
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

std::shared_ptr<spdlog::logger> solver;

__global__ void values(spdlog::logger *logger, int step, double residual) {
  char name[] = "cg";
  // CHECK: info: step 7 of cg
  spdlog::info("step {} of {}", step, name);
  spdlog::debug("below the level: {}", step);
  // CHECK-NEXT: solver warning: residual 2.5e-01
  logger->warn("residual {:.1e}", residual);
  // CHECK-NEXT: solver error: step 8
  solver->error("step {}", step + 1);
  spdlog::set_pattern("%s:%# %!: %v");
  // CHECK-NEXT: spdlog.cu:[[#@LINE+1]] values: step 9
  SPDLOG_INFO("step {}", step + 2);
}

__global__ void threads() {
  spdlog::info("thread {:03} of {}", blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
}

int main(int argc, char **) {
  solver = spdlog::stdout_logger_mt("solver");
  spdlog::set_pattern("%l: %v");
  solver->set_pattern("%n %l: %v");
  if (argc > 1) threads<<<4, 64>>>();
  else values<<<1, 1>>>(solver.get(), 7, 0.25);
  return cudaDeviceSynchronize();
}
