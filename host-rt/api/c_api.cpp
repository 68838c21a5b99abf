// The C API, and what <hostrpc/hostrpc.h> calls. attach.cpp has the functions that attach modules.
#include <dlfcn.h>

#include <cstdio>
#include <filesystem>

#include "host-rt/api/api.h"
#include "host-rt/modules/host_symbols.h"
#include "host-rt/modules/named_functions.h"

using namespace hostrpc;

namespace {

// Not a std::string: registering its destructor would take the loader's lock.
thread_local char last_api_error[512];

// include/ is beside the library's folder, which may be lib/ or lib/<triple>/.
std::string find_include_directory() {
  Dl_info place{};
  dladdr(reinterpret_cast<void *>(find_include_directory), &place);
  std::error_code error;
  std::filesystem::path folder = std::filesystem::canonical(place.dli_fname, error).parent_path();
  for (int levels = 0; levels < 2; ++levels) {
    folder = folder.parent_path();
    if (exists(folder / "include/hostrpc/hostrpc.h", error)) return folder / "include";
  }
  return "";
}

}  // namespace

hostrpc_status hostrpc::status_of(const char *function,
                                  const std::function<void()> &body) noexcept {
  try {
    body();
    return HOSTRPC_SUCCESS;
  } catch (const std::exception &exception) {
    std::snprintf(last_api_error, sizeof last_api_error, "%s: %s", function, exception.what());
    const auto *error = dynamic_cast<const Error *>(&exception);
    return error != nullptr ? error->status : HOSTRPC_ERROR_STATE;
  }
}

hostrpc_status hostrpc::status_outside_calls(const char *function,
                                             const std::function<void()> &body) noexcept {
  return status_of(function, [&] {
    if (current_call() != nullptr)
      throw Error("in a host function it could wait for the calling kernel", HOSTRPC_ERROR_STATE);
    if (runtime().is_forked_child())
      throw Error("a forked process cannot use its parent's devices", HOSTRPC_ERROR_STATE);
    body();
  });
}

int hostrpc_api_version() { return HOSTRPC_API_VERSION; }

const char *hostrpc_last_error() { return last_api_error; }

const char *hostrpc_include_directory() {
  static const auto &folder = *new std::string(find_include_directory());
  return folder.c_str();
}

hostrpc_status hostrpc_register_function(const char *declaration, hostrpc_function function) {
  return status_of(__func__, [&] {
    modules::NamedFunctions::instance().add_function(not_null(declaration), not_null(function));
  });
}

hostrpc_status hostrpc_register_library(const char *file, const char *declarations) {
  return status_of(__func__, [&] {
    modules::NamedFunctions::instance().add_library(not_null(file), declarations);
  });
}

hostrpc_status hostrpc_add_contracts(const char *text) {
  return status_of(__func__,
                   [&] { modules::NamedFunctions::instance().add_contracts(not_null(text)); });
}

void hostrpc_for_each_function(void (*visit)(const char *name, void *context), void *context) {
  if (visit == nullptr) return;
  for (const std::string &name : modules::NamedFunctions::instance().names())
    visit(name.c_str(), context);
  const modules::HostSymbols &symbols = modules::HostSymbols::instance();
  for (const auto &[number, symbol] : symbols.loaded()) {
    if (const auto wrapper = symbols.wrapper(number)) visit(wrapper->name.c_str(), context);
  }
}

hostrpc_status hostrpc_drain() {
  return status_outside_calls(__func__, [] {
    if (!runtime().drain()) throw Error("a host function has not returned", HOSTRPC_ERROR_STUCK);
  });
}

hostrpc_status hostrpc_enable_statistics() {
  return status_of(__func__, [] {
    if (!Reports::instance().ask_for_statistics())
      throw Error("it must precede the first attachment or launch", HOSTRPC_ERROR_STATE);
  });
}

hostrpc_status hostrpc_read_statistics(const char *function, hostrpc_statistics *statistics) {
  return status_of(__func__, [&] {
    const Statistics *kept = Reports::instance().statistics();
    if (kept == nullptr) throw Error("call hostrpc_enable_statistics first", HOSTRPC_ERROR_STATE);
    *not_null(statistics) = kept->sum(function);
  });
}

void __hostrpc_add_symbol(const HostSymbol *symbol) {
  modules::HostSymbols::instance().add(*symbol);
}

// A forked child may have a copy of a lock that was held.
void __hostrpc_remove_symbol(const HostSymbol *symbol) {
  if (!runtime().is_forked_child()) modules::HostSymbols::instance().remove(*symbol);
}
