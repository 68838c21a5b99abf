#include "host-rt/base/locality.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace hostrpc {
namespace {

using SystemCpuSet = std::array<cpu_set_t, CpuSet().size() / CPU_SETSIZE>;

// Reads a list such as "0-15,32-47". Anything else gives an empty set.
CpuSet read_cpu_list(std::istream &&list) {
  CpuSet cpus;
  do {
    size_t first = 0;
    if (!(list >> first)) return {};
    size_t last = first;
    if (list.peek() == '-' && !(list.ignore() >> last)) return {};
    if (last >= cpus.size()) return {};
    for (size_t cpu = first; cpu <= last; ++cpu) cpus.set(cpu);
  } while (list.get() == ',');
  return cpus;
}

CpuSet cpus_of(pid_t thread) {
  SystemCpuSet mask{};
  CpuSet cpus;
  if (sched_getaffinity(thread, sizeof mask, mask.data()) != 0) return cpus;
  for (size_t cpu = 0; cpu < cpus.size(); ++cpu)
    cpus[cpu] = CPU_ISSET_S(cpu, sizeof mask, mask.data());
  return cpus;
}

[[gnu::constructor]] void remember_given_cpus() { given_cpus(); }

}  // namespace

Locality Locality::of_pci_device(const char *bus_id, const std::string &sysfs) {
  // The driver's letter case and width are not those of sysfs.
  std::array<unsigned long, 4> parts{};
  for (unsigned long &part : parts) {
    char *end = nullptr;
    part = std::strtoul(bus_id, &end, 16);
    if (end == bus_id) return {};
    bus_id = *end != 0 ? end + 1 : end;
  }
  char name[80];
  std::snprintf(name, sizeof name, "%04lx:%02lx:%02lx.%lx", parts[0], parts[1], parts[2], parts[3]);
  const std::string folder = sysfs + "/bus/pci/devices/" + name;

  Locality locality{read_cpu_list(std::ifstream(folder + "/local_cpulist")), std::nullopt};
  if (int node = 0; std::ifstream(folder + "/numa_node") >> node && node >= 0) locality.node = node;
  return locality;
}

void Locality::prefer_for(void *pages, size_t size) const {
  constexpr unsigned long kMostNodes = 1024;
  if (!node || *node >= kMostNodes) return;
  // A policy that the user chose, with numactl say, comes first.
  int policy = MPOL_DEFAULT;
  syscall(SYS_get_mempolicy, &policy, nullptr, 0UL, nullptr, 0UL);
  if (policy != MPOL_DEFAULT) return;
  std::array<unsigned long, kMostNodes / LONG_BIT> nodes{};
  nodes[*node / LONG_BIT] = 1UL << *node % LONG_BIT;
  // Linux reads one bit fewer than it is told to.
  syscall(SYS_mbind, pages, size, long{MPOL_PREFERRED}, nodes.data(), kMostNodes + 1, 0UL);
}

const CpuSet &given_cpus() {
  // The thread that loads a library may not be the first, and either may be bound already.
  static const CpuSet cpus = cpus_of(0) | cpus_of(getpid());
  return cpus;
}

CpuSet cpus_near(std::span<const Locality> devices, const CpuSet &given) {
  CpuSet near;
  for (const Locality &device : devices) {
    const CpuSet usable = device.cpus & given;
    near |= usable.any() ? usable : given;
  }
  return near;
}

void bind_thread(pthread_t thread, const CpuSet &cpus) {
  SystemCpuSet mask{};
  for (size_t cpu = 0; cpu < cpus.size(); ++cpu) {
    if (cpus[cpu]) CPU_SET_S(cpu, sizeof mask, mask.data());
  }
  pthread_setaffinity_np(thread, sizeof mask, mask.data());
}

}  // namespace hostrpc
