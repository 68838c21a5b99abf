// The processors and memory near a GPU. A poll or a reply that crosses sockets takes longer.
#pragma once

#include <pthread.h>

#include <bitset>
#include <optional>
#include <span>
#include <string>

namespace hostrpc {

using CpuSet = std::bitset<8192>;  // As many as Linux can be built for.

struct Locality {
  CpuSet cpus;  // Empty if unknown.
  std::optional<unsigned> node;

  // `bus_id` is domain:bus:device.function, in hexadecimal.
  static Locality of_pci_device(const char *bus_id, const std::string &sysfs = "/sys");

  // Asks for the node's memory, for pages that have not been touched yet. It may be refused.
  void prefer_for(void *pages, size_t size) const;
};

// What the process could use when libhostrpc was loaded. A launching thread may since have been
// bound to one core, which the service thread must not inherit.
const CpuSet &given_cpus();

// Returns the CPUs of `given` that are near any of the devices, or all of them if a device has
// none.
CpuSet cpus_near(std::span<const Locality> devices, const CpuSet &given);

// A refusal leaves the thread where it is.
void bind_thread(pthread_t thread, const CpuSet &cpus);

}  // namespace hostrpc
