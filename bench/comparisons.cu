// Every benchmark's name, and what it is compared with. scripts/bench_report knows these names.
//
// The topics are headers of this one file, as each CUDA file takes seconds to compile.
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bench/bulk.cuh"
#include "bench/comparison.h"
#include "bench/element.cuh"
#include "bench/formatted.cuh"
#include "bench/idle.cuh"
#include "bench/launch.cuh"
#include "bench/list.cuh"
#include "bench/payload.cuh"
#include "bench/scalar.cuh"
#include "bench/throughput.cuh"
#include "bench/tuning.cuh"

namespace hostrpc::bench {
namespace {

// For the comparisons that are many or slow.
constexpr int kFewerRounds = 9;

template <typename Measure, typename... Arguments>
Benchmark named(std::string name, Measure measure, Arguments... arguments) {
  return {std::move(name), std::bind_front(std::move(measure), arguments...)};
}

template <typename Measure, typename... Arguments>
Benchmark tuned_trip(std::string name, Measure measure, const Method &method,
                     Arguments... arguments) {
  return {std::move(name),
          tuned([=](const Method &own) { return measure(own, arguments...); }, method)};
}

std::string sized(const char *name, size_t size) { return name + ("/" + std::to_string(size)); }

Comparison against(const Benchmark &ours, const Benchmark &baseline) {
  return {{ours, baseline}, {{ours.name, baseline.name}}, kFewerRounds};
}

// The ratios with the tightest targets are between neighbours.
Comparison round_trips(const Effort &effort) {
  const Method mean{Timing::kMean, effort};
  constexpr size_t kSize = 4096;
  return {{tuned_trip("read_4k", time_read, mean, kSize),
           tuned_trip("fwrite_4k", time_fwrite, mean, kSize),
           tuned_trip("write_4k", time_write, mean, kSize),
           tuned_trip("ping_pong", time_ping_pong, mean),
           tuned_trip("scalar_call", time_scalar_call, mean),
           tuned_trip("port_call", time_port_call, mean),
           tuned_trip("header_call", time_attached_call<HeaderCall>, mean),
           tuned_trip("named_call", time_attached_call<NamedCall>, mean),
           named("relaunch", time_relaunch, mean)},
          {{"read_4k", "ping_pong"},
           {"fwrite_4k", "ping_pong"},
           {"write_4k", "ping_pong"},
           {"header_call", "ping_pong"},
           {"named_call", "ping_pong"},
           {"scalar_call", "relaunch"},
           {"scalar_call", "port_call"},
           {"scalar_call", "ping_pong"}}};
}

void add_percentiles(Comparisons &all, const Effort &effort) {
  const Method sampled{Timing::kSampled, effort};
  all.push_back({{tuned_trip("sampled/ping_pong", time_ping_pong, sampled),
                  tuned_trip("sampled/scalar_call", time_scalar_call, sampled),
                  tuned_trip("sampled/port_call", time_port_call, sampled),
                  named("sampled/relaunch", time_relaunch, sampled)},
                 {},
                 kFewerRounds});
  for (size_t size = sizeof(Packet); size <= effort.largest_payload; size *= 4) {
    all.push_back(
        against(tuned_trip(sized("sampled/write", size), time_write, sampled, size),
                tuned_trip(sized("sampled/port_write", size), time_port_write, sampled, size)));
    all.push_back(
        against(tuned_trip(sized("sampled/read", size), time_read, sampled, size),
                tuned_trip(sized("sampled/port_read", size), time_port_read, sampled, size)));
  }
}

Comparison first_call(const Effort &effort) {
  return against(named("after_idle/call", time_call_after_pause, effort),
                 named("after_idle/ping_pong", time_ping_pong_after_pause, effort));
}

void add_waiting(Comparisons &all, const Effort &effort) {
  all.push_back(against(named("waiting/unseen_call", time_unseen_call_after_pause, effort),
                        named("waiting/seen_call", time_call_after_pause, effort)));
  all.push_back(
      {{named("waiting/under_kernel", time_used_under_kernel, effort),
        named("waiting/spinning", time_used_by_spinning, effort),
        named("waiting/no_kernel", time_used_with_no_kernel, effort)},
       {{"waiting/under_kernel", "waiting/spinning"}, {"waiting/no_kernel", "waiting/spinning"}},
       /*most_rounds=*/3});
}

void add_launches(Comparisons &all, const Effort &effort) {
  all.push_back(
      {{named("launch/hooked", time_launch, effort, static_cast<Launcher *>(cudaLaunchKernel)),
        named("launch/plain", time_launch, effort, &__real_cudaLaunchKernel)},
       {{"launch/hooked", "launch/plain"}}});
  const auto among = [&](uint32_t live) {
    return named(sized("launch/among_blocks", live), time_launch_among_blocks, effort, live);
  };
  all.push_back(against(among(effort.most_threads / 10), among(effort.most_threads / 1000)));
}

void add_throughput(Comparisons &all, const Effort &effort) {
  const uint32_t full_grid = full_grid_threads();
  std::vector<uint32_t> grids = {1};
  for (uint32_t threads = kWarpLanes; threads < full_grid; threads *= 8) grids.push_back(threads);
  grids.push_back(full_grid);
  for (const uint32_t threads : grids) {
    Comparison comparison = against(
        named(sized("throughput/call", threads), time_waiting_calls, effort, threads),
        named(sized("throughput/port", threads), time_calls_through_ports, effort, threads));
    comparison.benchmarks.push_back(
        named(sized("throughput/no_wait", threads), time_no_wait_calls, effort, threads));
    all.push_back(comparison);
  }
}

Comparison growth(const Effort &effort) {
  const auto with = [](uint32_t threads) {
    return named(sized("one_call_each", threads), time_one_call_each, threads);
  };
  return against(with(effort.most_threads), with(effort.most_threads / 10));
}

Comparison array_size(const Effort &effort) {
  const Method mean{Timing::kMean, effort};
  return against(named("one_element/large", time_element, mean, size_t{256} << 20),
                 named("one_element/small", time_element, mean, size_t{1} << 10));
}

Comparison list_length(const Effort &effort) {
  const uint32_t longest = effort.most_threads / 100;
  const auto with = [&](uint32_t nodes) {
    return named(sized("list", nodes), time_list, nodes, longest);
  };
  return against(with(longest), with(longest / 10));
}

Comparison formatted_output(const Effort &effort) {
  return {{named("lines/host_fprintf", time_host_fprintf, effort),
           named("lines/printf", time_printf, effort),
           named("lines/cuda_printf", time_cuda_printf, effort)},
          {{"lines/printf", "lines/host_fprintf"}, {"lines/printf", "lines/cuda_printf"}},
          kFewerRounds};
}

void add_bulk(Comparisons &all, const Effort &effort) {
  // The arrays take long to allocate, so the first to run does it for all.
  const auto time = [effort, arrays = std::make_shared<std::optional<BulkArrays>>()](auto method) {
    if (!arrays->has_value()) arrays->emplace(effort);
    return std::invoke(method, arrays->value());
  };
  using enum Direction;
  all.push_back(against(named("to_host/block_call", time, &BulkArrays::time_block_calls<kToHost>),
                        named("to_host/memcpy", time, &BulkArrays::time_memcpy<kToHost>)));
  all.push_back(
      against(named("to_device/block_call", time, &BulkArrays::time_block_calls<kToDevice>),
              named("to_device/memcpy", time, &BulkArrays::time_memcpy<kToDevice>)));
}

}  // namespace

Comparisons all_comparisons(const Effort &effort) {
  Comparisons all;
  add_percentiles(all, effort);
  all.push_back(first_call(effort));
  add_waiting(all, effort);
  add_launches(all, effort);
  add_throughput(all, effort);
  all.push_back(growth(effort));
  all.push_back(array_size(effort));
  all.push_back(list_length(effort));
  all.push_back(formatted_output(effort));
  add_bulk(all, effort);
  // Last, so that the output ends with the headline ratio.
  all.push_back(round_trips(effort));
  return all;
}

}  // namespace hostrpc::bench
