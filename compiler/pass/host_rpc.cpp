#include "compiler/pass/host_rpc.h"

#include <hostrpc/wire.h>

#include "compiler/common/openmp_names.h"
#include "compiler/pass/emit/emit.h"
#include "compiler/pass/ir/target.h"
#include "compiler/pass/ir/thread_state.h"
#include "compiler/pass/plan/lending.h"
#include "compiler/pass/plan/plan.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

llvm::Error forward_host_calls(llvm::Module &program, const Options &options, CallTable &table) {
  Diagnostics diagnostics;
  Callees callees(options.side_files, options.summaries);
  target_of(program).prepare(program);
  if (openmp::is_device_program(program)) prepare_openmp_program(program, callees);
  refuse_device_functions_for_teams(program, diagnostics);
  check_statements(program, options, diagnostics);
  place_throws_in_users_code(program);
  use_host_addresses(program, table);
  lower_code_pointers(program, options.forward_only, table);
  make_aggregates_whole(program);
  inline_helpers(program);
  forward_library_variables(program, diagnostics);
  if (llvm::Error error = adapt_calls(program, options, callees)) return error;
  use_device_library(program, options.forward_only, callees, table);
  forward_host_accesses(program, callees, table);
  follow_library_state(program, table);
  std::vector<FoundCall> found = find_host_calls(program, options, callees, diagnostics);
  find_needless_trips(program, found, options);
  mark_calls_that_meet_kept_copies(found);
  mark_calls_that_carry_errno(program, found);
  if (!options.always_waits) allow_posting(program, found);
  report_full_heap(program, found);

  std::vector<HostCall> calls;
  calls.reserve(found.size());
  for (const FoundCall &call : found)
    calls.push_back(plan_call(call, options.side_files, table, diagnostics));
  order_calls(program, found, calls);

  bool host_finds_objects = false;
  for (const HostCall &call : calls) {
    host_finds_objects |=
        llvm::any_of(call.arguments, std::mem_fn(&DeviceArgument::host_finds_object));
    if (options.prints_remarks &&
        call.instruction->getFnAttr(kInCase).getValueAsString() != kForHostPointer) {
      const std::string remark = remark_on(call, table);
      if (table.is_new_remark(remark)) llvm::errs() << remark << "\n";
    }
  }
  if (llvm::Error error = diagnostics.take()) return error;
  if (table.sites().size() > wire::kMaxCallSites)
    return llvm::createStringError("too many host calls");
  const auto kernels_receipts = add_receipts_and_waits(program, calls, table);
  place_thread_state(program);
  if (calls.empty() && !uses_binding(program)) return llvm::Error::success();

  table.require_binding();
  table.require(static_cast<Image::Need>(target_of(program).needs));
  rewrite_calls(program, table, calls);
  for (llvm::Instruction *receipt : kernels_receipts) wait_at_thread_ends(*receipt);
  define_globals_table(program, table, host_finds_objects);
  define_binding(program, table, diagnostics);
  return diagnostics.take();
}

llvm::Error match_other_architectures(llvm::Module &program, CallTable &table) {
  Diagnostics diagnostics;
  if (!table.needs_binding()) return llvm::Error::success();
  if (program.getNamedGlobal(kGlobalsVariable) == nullptr)
    define_globals_table(program, table, false);
  define_binding(program, table, diagnostics);
  return diagnostics.take();
}

}  // namespace hostrpc::pass
