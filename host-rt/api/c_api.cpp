// The C API, and what <hostrpc/hostrpc.h> calls.
#include <dlfcn.h>
#include <hostrpc/runtime.h>

#include <cstdio>
#include <filesystem>

#include "host-rt/api/attach.h"
#include "host-rt/call/invoke.h"
#include "host-rt/modules/api_error.h"
#include "host-rt/modules/host_symbols.h"
#include "host-rt/modules/named_functions.h"
#include "host-rt/runtime/runtime.h"

namespace hostrpc::modules {
namespace {

// Not a std::string: registering its destructor would take the loader's lock.
thread_local char last_api_error[512];

template <typename Body>
hostrpc_status status_of(const char *function, Body body) noexcept {
  const auto note = [function](const std::exception &error) {
    std::snprintf(last_api_error, sizeof last_api_error, "%s: %s", function, error.what());
  };
  try {
    body();
    return HOSTRPC_SUCCESS;
  } catch (const ApiError &error) {
    note(error);
    return error.status;
  } catch (const std::exception &error) {
    note(error);
    return HOSTRPC_ERROR_STATE;
  }
}

template <typename T>
T *not_null(T *pointer) {
  if (pointer == nullptr) throw ApiError(HOSTRPC_ERROR_INVALID, "an argument is null");
  return pointer;
}

// For what calls the driver or waits for the service.
template <typename Body>
hostrpc_status status_outside_calls(const char *function, Body body) noexcept {
  return status_of(function, [&] {
    if (current_call() != nullptr)
      throw ApiError(HOSTRPC_ERROR_STATE,
                     "in a host function it could wait for the calling kernel");
    if (Runtime::instance().is_forked_child())
      throw ApiError(HOSTRPC_ERROR_STATE, "a forked process cannot use its parent's devices");
    body();
  });
}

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
}  // namespace hostrpc::modules

namespace modules = hostrpc::modules;

int hostrpc_api_version() { return HOSTRPC_API_VERSION; }

const char *hostrpc_last_error() { return modules::last_api_error; }

const char *hostrpc_include_directory() {
  static const auto &folder = *new std::string(modules::find_include_directory());
  return folder.c_str();
}

hostrpc_status hostrpc_attach_module(CUmod_st *module) {
  return modules::status_outside_calls(__func__,
                                       [&] { modules::attach_module(modules::not_null(module)); });
}

hostrpc_status hostrpc_attach_library(CUlib_st *library) {
  return modules::status_outside_calls(
      __func__, [&] { modules::attach_library(modules::not_null(library)); });
}

hostrpc_status hostrpc_attach_program() {
  return modules::status_outside_calls(__func__, modules::attach_program);
}

hostrpc_status hostrpc_register_function(const char *declaration, hostrpc_function function) {
  return modules::status_of(__func__, [&] {
    modules::NamedFunctions::instance().add_function(modules::not_null(declaration),
                                                     modules::not_null(function));
  });
}

hostrpc_status hostrpc_register_library(const char *file, const char *declarations) {
  return modules::status_of(__func__, [&] {
    modules::NamedFunctions::instance().add_library(modules::not_null(file), declarations);
  });
}

hostrpc_status hostrpc_add_contracts(const char *text) {
  return modules::status_of(__func__, [&] {
    modules::NamedFunctions::instance().add_contracts(modules::not_null(text));
  });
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
  return modules::status_outside_calls(__func__, [] {
    if (!hostrpc::Runtime::instance().drain())
      throw modules::ApiError(HOSTRPC_ERROR_STUCK, "a host function has not returned");
  });
}

hostrpc_status hostrpc_enable_statistics() {
  return modules::status_of(__func__, [] {
    if (!hostrpc::Reports::instance().ask_for_statistics())
      throw modules::ApiError(HOSTRPC_ERROR_STATE,
                              "it must precede the first attachment or launch");
  });
}

hostrpc_status hostrpc_read_statistics(const char *function, hostrpc_statistics *statistics) {
  return modules::status_of(__func__, [&] {
    const hostrpc::Statistics *kept = hostrpc::Reports::instance().statistics();
    if (kept == nullptr)
      throw modules::ApiError(HOSTRPC_ERROR_STATE, "call hostrpc_enable_statistics first");
    *modules::not_null(statistics) = kept->sum(function);
  });
}

void __hostrpc_add_symbol(const hostrpc::HostSymbol *symbol) {
  modules::HostSymbols::instance().add(*symbol);
}

// A forked child may have a copy of a lock that was held.
void __hostrpc_remove_symbol(const hostrpc::HostSymbol *symbol) {
  if (!hostrpc::Runtime::instance().is_forked_child())
    modules::HostSymbols::instance().remove(*symbol);
}
