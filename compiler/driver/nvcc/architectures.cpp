#include "compiler/driver/nvcc/architectures.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "compiler/common/installation.h"

namespace hostrpc::driver::nvcc {

using namespace llvm;

namespace {

constexpr unsigned kDefaultGpu = 75;

unsigned number_of(StringRef arch) {
  unsigned number = 0;
  (arch == kCpuArch ? StringRef(kCpuArchAsGpu) : arch).split('_').second.consumeInteger(10, number);
  return number;
}

Expected<std::string> in_clangs_spelling(StringRef arch, StringRef option) {
  if (Regex("^(sm|compute|lto)_[0-9]+[af]?$").match(arch))
    return "sm_" + arch.split('_').second.str();
  return createStringError(option + " takes an architecture such as sm_90 or compute_90, not '" +
                           arch + "'");
}

class Chooser {
 public:
  Chooser(const CommandLine &line, const Toolkit &toolkit) : line_(line), toolkit_(toolkit) {}

  Expected<Architectures> choose() {
    const Words overriding = overriding_archs();
    if (Error error = overriding.empty() ? read_options() : read_override(overriding)) return error;
    if (chosen_.compiled.empty() && !too_old_.empty()) {
      return createStringError(too_old_.front() + " is too old: host calls need sm_" +
                               Twine(kOldestGpu) + " or later");
    }
    if (!too_old_.empty() && !line_.has("Wno-deprecated-gpu-targets"))
      warn("leaving out " + join(too_old_, ", ") + ": host calls need sm_" + Twine(kOldestGpu));
    if (chosen_.compiled.empty()) add_default();
    return chosen_;
  }

 private:
  void warn(const Twine &text) const {
    if (!line_.has("disable-warnings")) errs() << "hostrpc-nvcc: warning: " << text << "\n";
  }

  void add_default() {
    chosen_.is_default = true;
    const std::string arch = "sm_" + std::to_string(kDefaultGpu);
    chosen_.compiled[arch] = {{arch}, true};
  }

  Error read_override(const Words &archs) {
    if (archs.size() == 1 && archs.front() == kCpuArch) {
      chosen_.compiled[kCpuArch.str()] = {};
      return Error::success();
    }
    for (const std::string &arch : archs) {
      if (Error error = add_shorthand(arch, "HOSTRPC_ARCH, unless it is cpu alone,")) return error;
    }
    return Error::success();
  }

  Error read_options() {
    for (const std::string &specification : line_.values("generate-code")) {
      if (Error error = read_specification(specification)) return error;
    }
    const std::string arch = line_.value("gpu-architecture");
    if (!line_.has("gpu-code"))
      return arch.empty() ? Error::success() : add_shorthand(arch, "-arch");
    if (arch.empty()) return createStringError("-code needs -arch");
    return add(arch, line_.values("gpu-code"), "-arch with -code");
  }

  // As in arch=compute_80,code=[sm_80,compute_80].
  Error read_specification(std::string text) {
    erase_if(text, [](char letter) { return StringRef("[]\"\\ ").contains(letter); });
    std::map<StringRef, Words> lists;
    StringRef key;
    for (StringRef item : split(text, ',')) {
      if (item.contains('=')) std::tie(key, item) = item.split('=');
      lists[key].push_back(item.str());
    }
    if (lists.size() != 2 || lists["arch"].size() != 1 || lists["code"].empty())
      return createStringError("-gencode takes arch=ARCH,code=CODE, not '" + text + "'");
    return add(lists["arch"].front(), lists["code"], "-gencode");
  }

  Error add_shorthand(const std::string &arch, StringRef option) {
    if (arch == "all" || arch == "all-major") return add_all(arch == "all-major");
    if (arch != "native")
      return add(arch, {arch, "compute_" + StringRef(arch).split('_').second.str()}, option);
    const Words installed = installed_gpu_archs();
    if (installed.empty()) warn("no GPU found for 'native'; using the default architecture");
    for (const std::string &gpu : installed) {
      if (Error error = add(gpu, {gpu}, option)) return error;
    }
    return Error::success();
  }

  Error add_all(bool only_major) {
    Expected<std::vector<unsigned>> numbers = toolkit_.architectures();
    if (!numbers) return numbers.takeError();
    for (const unsigned number : *numbers) {
      if (only_major && number % 10 != 0 && number != numbers->front()) continue;
      const std::string arch = "sm_" + std::to_string(number);
      chosen_.compiled[arch].gpus.insert(arch);
      chosen_.compiled[arch].has_ptx |= number == numbers->back() / 10 * 10;
    }
    return Error::success();
  }

  Error add(StringRef source, const Words &codes, StringRef option) {
    Expected<std::string> arch = in_clangs_spelling(source, option);
    if (!arch) return arch.takeError();
    for (const std::string &code : codes) {
      Expected<std::string> gpu = in_clangs_spelling(code, option);
      if (!gpu) return gpu.takeError();
      if (number_of(*gpu) < number_of(*arch))
        return createStringError(code + " cannot run what is compiled for " + source);
      if (number_of(*gpu) < kOldestGpu) {
        if (!is_contained(too_old_, *gpu)) too_old_.push_back(*gpu);
        continue;
      }
      Architectures::Code &made = chosen_.compiled[number_of(*arch) < kOldestGpu ? *gpu : *arch];
      if (StringRef(code).starts_with("compute_")) {
        made.has_ptx = true;
      } else {
        made.gpus.insert(*gpu);
      }
    }
    return Error::success();
  }

  const CommandLine &line_;
  const Toolkit &toolkit_;
  Architectures chosen_;
  Words too_old_;
};

}  // namespace

bool Architectures::is_cpu() const { return compiled.contains(kCpuArch.str()); }

std::vector<unsigned> Architectures::numbers() const {
  std::set<unsigned> numbers;
  for (const std::string &arch : make_first_range(compiled)) numbers.insert(number_of(arch));
  return {numbers.begin(), numbers.end()};
}

Words Architectures::compile_options() const {
  return {"--offload-arch=" + join(make_first_range(compiled), ",")};
}

Words Architectures::link_options() const {
  Words options = compile_options();
  if (is_cpu()) return options;
  options.emplace_back("--no-cuda-include-ptx=all");
  for (const auto &[arch, code] : compiled) {
    if (code.has_ptx) options.push_back("--cuda-include-ptx=" + arch);
    options.push_back("--hostrpc-machine-code=" + arch + ":" + join(code.gpus, ","));
  }
  return options;
}

Expected<Architectures> choose_architectures(const CommandLine &line, const Toolkit &toolkit) {
  return Chooser(line, toolkit).choose();
}

}  // namespace hostrpc::driver::nvcc
