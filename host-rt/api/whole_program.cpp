#include <hostrpc/whole_program.h>

#include "host-rt/base/fatal.h"
#include "host-rt/base/settings.h"
#include "host-rt/runtime/exit.h"

hostrpc::ProgramSizes __hostrpc_begin_program() {
  hostrpc::Settings::suit_whole_program();
  const hostrpc::Settings settings = hostrpc::Settings::read();
  return {uint64_t{settings.stack_mebibytes} << 20, uint64_t{settings.heap_mebibytes} << 20};
}

void __hostrpc_end_program(int status) { hostrpc::exit_before_teardown(status); }

void __hostrpc_tell(const char *severity, const char *message) { hostrpc::tell(severity, message); }

void __hostrpc_fail(const char *message) { hostrpc::fatal(message); }
