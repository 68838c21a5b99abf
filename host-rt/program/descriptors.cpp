// Keeps the GPU driver's descriptors apart from the program's.
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "host-rt/program/launcher.h"

namespace hostrpc::program {
namespace {

// The program's files get their native numbers if the driver's come after these.
constexpr rlim_t kProgramsDescriptors = 512;
// The driver takes the lowest that are free, and far fewer than this.
constexpr unsigned kKnownDescriptors = 4096;

enum class Owner : uint8_t { kNobody, kProgram, kLauncher, kDriver };
Owner owners[kKnownDescriptors];

// Of the descriptors that are open, those with no owner yet.
void give_open_descriptors_to(Owner owner) {
  DIR *folder = opendir("/proc/self/fd");
  if (folder == nullptr) return;
  while (const dirent *entry = readdir(folder)) {
    const long fd = entry->d_name[0] != '.' ? strtol(entry->d_name, nullptr, 10) : dirfd(folder);
    if (fd != dirfd(folder) && fd < kKnownDescriptors && owners[fd] == Owner::kNobody)
      owners[fd] = owner;
  }
  closedir(folder);
}

}  // namespace

void hold_descriptors() {
  give_open_descriptors_to(Owner::kProgram);
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  layout.drivers_first_descriptor =
      static_cast<int>(std::min(kProgramsDescriptors, limit.rlim_cur / 2));
  int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
  for (; fd >= 0 && fd < layout.drivers_first_descriptor; fd = fcntl(fd, F_DUPFD_CLOEXEC, 0))
    owners[fd] = Owner::kLauncher;
  if (fd >= 0) close(fd);
}

void release_descriptors() {
  for (int fd = 0; fd < layout.drivers_first_descriptor; ++fd) {
    if (owners[fd] == Owner::kLauncher) close(fd);
  }
  give_open_descriptors_to(Owner::kDriver);
}

}  // namespace hostrpc::program

using namespace hostrpc::program;

unsigned __hostrpc_host_next_of_driver(unsigned fd) {
  while (fd < kKnownDescriptors && owners[fd] != Owner::kDriver) ++fd;
  return fd < kKnownDescriptors ? fd : kNoDescriptor;
}
