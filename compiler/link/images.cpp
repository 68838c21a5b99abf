#include "compiler/link/images.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/common/installation.h"
#include "compiler/link/cuda/platform.h"
#include "compiler/link/hip/platform.h"
#include "compiler/link/image/device_link.h"
#include "compiler/link/openmp/platform.h"
#include "compiler/link/program/lower.h"
#include "compiler/summary/summaries.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

Expected<Forwarded> forward_with_summaries(Options &options, const Platform &platform,
                                           ArrayRef<std::string> archs, std::vector<Unit> &units,
                                           pass::CallTable &table) {
  summary::Summaries summaries(describe_host_link(options), options.for_pass.side_files);
  const SaveAndRestore for_pass(options.for_pass.summaries, &summaries);
  Expected<Forwarded> code = forward_kernels(options, platform, archs, units, table);
  if (!code || !options.keeps_files) return code;
  if (Error error = writeToOutput(options.work_file(platform.file_prefix() + "summaries.txt"),
                                  [&](raw_ostream &out) {
                                    summaries.print(out);
                                    return Error::success();
                                  }))
    return error;
  return code;
}

// The first group may be empty.
std::vector<std::vector<Unit>> group_by_image(std::vector<Unit> kernels) {
  std::vector<std::vector<Unit>> groups(1);
  for (Unit &unit : kernels)
    (unit.stands_alone && kernels.size() > 1 ? groups.emplace_back() : groups.front())
        .push_back(std::move(unit));
  return groups;
}

}  // namespace

Expected<std::unique_ptr<Platform>> platform_for(const Options &options, StringRef arch) {
  if ((options.counts_bus || options.is_hostile) && arch != kCpuArch) {
    const char *option = options.counts_bus ? "--hostrpc-count-bus" : "--hostrpc-hostile";
    return createStringError(option + Twine(" needs --offload-arch=cpu, not ") + arch);
  }
  if (options.counts_bus && options.is_hostile)
    return createStringError("--hostrpc-count-bus and --hostrpc-hostile cannot be combined");
  return is_amd_arch(arch) ? hip_platform(options) : cuda_platform(options, arch == kCpuArch);
}

Expected<Contribution> link_device_code(Options &options, std::vector<Unit> &units,
                                        bool is_whole_program) {
  auto archs = is_whole_program ? program::architectures_to_link(options, units)
                                : architectures_to_link(options, units);
  if (!archs) return archs.takeError();
  const auto ids = map_to_vector(units, std::mem_fn(&Unit::id));
  auto platform =
      units.front().is_openmp ? openmp_platform(options) : platform_for(options, archs->front());
  if (!platform) return platform.takeError();
  Contribution made{std::move(*platform)};
  auto code = is_whole_program
                  ? program::forward_program(options, *archs, units, made.table)
                  : forward_with_summaries(options, *made.platform, *archs, units, made.table);
  if (!code) return code.takeError();
  auto image = build_device_image(options, *made.platform, code->programs, made.table);
  if (!image) return image.takeError();
  auto object = generate_host_object(options, std::move(code->host), (*image)->getBuffer(),
                                     made.table, *made.platform, ids);
  if (!object) return object.takeError();
  made.object = *object;
  if (is_whole_program) made.launcher = options.lib_dir + "/hostrpc/libhostrpc-program.a";
  return made;
}

Error link_images(Options &options, std::vector<Unit> kernels, std::vector<Unit> openmp,
                  std::vector<Contribution> &contributions) {
  // The images of one platform must agree, as its libraries are linked once.
  if (Error error =
          kernels.empty() ? Error::success() : architectures_to_link(options, kernels).takeError())
    return error;
  std::vector<std::vector<Unit>> groups = group_by_image(std::move(kernels));
  options.has_many_images = groups.size() > 1;
  groups.push_back(std::move(openmp));
  // All images share one note.
  pass::NeedlessTrips trips;
  const SaveAndRestore for_pass(options.for_pass.needless_trips, &trips);
  for (std::vector<Unit> &group : groups) {
    if (group.empty()) continue;
    const bool needs_folder = options.has_many_images && group.front().stands_alone;
    const SaveAndRestore folder(
        options.work_dir, needs_folder ? options.work_file(group.front().id) : options.work_dir);
    if (const std::error_code failure = sys::fs::create_directories(options.work_dir))
      return createFileError(options.work_dir, failure);
    Expected<Contribution> made = link_device_code(options, group, false);
    if (!made) return made.takeError();
    contributions.push_back(std::move(*made));
  }
  if (options.prints_notes) errs() << trips.note();
  return Error::success();
}

}  // namespace hostrpc::link
