// Asks a vendor's driver for its devices, in a child process.
#pragma once

#include <optional>
#include <sstream>

#include "host-rt/base/fatal.h"
#include "host-rt/base/loader.h"
#include "host-rt/info/child.h"

namespace hostrpc::info {

// The arguments must have the types of the function's parameters.
template <typename Result = int, typename... Arguments>
Result call(SharedLibrary library, const char *name, Arguments... arguments) {
  Result (*function)(Arguments...) = nullptr;
  if (!library.find(function, name)) {
    const char *reason = dlerror();
    throw Error(reason != nullptr ? reason : std::string("cannot find ") + name);
  }
  return function(arguments...);
}

struct Gpu {
  int generation = 0;  // NVIDIA's compute capability, as in sm_90.
  std::string name;
};

struct Listing {
  Outcome outcome;
  std::optional<int> version;  // Nothing if the library is not installed.
  std::vector<Gpu> gpus;

  // The child calls these. The tags set these lines apart from what the driver itself prints.
  static void tell_version(int version) { tell("@version " + std::to_string(version)); }
  static void tell_gpu(int generation, const char *name) {
    tell("@gpu " + std::to_string(generation) + " " + name);
  }

  explicit Listing(const Outcome &of_child) : outcome{"", of_child.failure} {
    for (const std::string &line : of_child.lines()) {
      std::istringstream words(line);
      std::string tag;
      int number = 0;
      words >> tag >> number >> std::ws;
      if (tag == "@version") {
        version = number;
      } else if (tag == "@gpu") {
        std::getline(words, gpus.emplace_back(Gpu{number, ""}).name);
      } else {
        outcome.output += line + "\n";
      }
    }
  }

 private:
  static void tell(const std::string &line) {
    std::printf("\n%s\n", line.c_str());
    std::fflush(stdout);
  }
};

}  // namespace hostrpc::info
