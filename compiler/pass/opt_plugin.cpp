// Makes the pass available to opt, as host-rpc<host-module=FILE;only=NAME;contracts=FILE;remarks>.
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/TargetParser/Host.h>

#include "compiler/pass/emit/host_module.h"
#include "compiler/pass/host_rpc.h"

namespace hostrpc::pass {
namespace {

using namespace llvm;

struct HostRpcPass : PassInfoMixin<HostRpcPass> {
  PreservedAnalyses run(Module &program, ModuleAnalysisManager & /*analyses*/) const {
    if (Error error = transform(program))
      program.getContext().emitError(toString(std::move(error)));
    return PreservedAnalyses::none();
  }

  static bool isRequired() { return true; }

  Error transform(Module &program) const {
    NeedlessTrips trips;
    Options options{.forward_only = forward_only,
                    .side_files = {},
                    .prints_remarks = prints_remarks,
                    .needless_trips = &trips};
    for (const std::string &path : contract_files) {
      if (Error error = options.add_contracts(path)) return error;
    }
    CallTable table;
    if (Error error = forward_host_calls(program, options, table)) return error;
    errs() << trips.note();
    if (host_module.empty()) return Error::success();
    Module host("hostrpc-host", program.getContext());
    host.setTargetTriple(Triple(sys::getProcessTriple()));
    add_host_half(host, table, program.getTargetTriple().isAMDGCN() ? kHipBinding : HostBinding{});
    return writeToOutput(host_module, [&](raw_ostream &out) {
      out << host;
      return Error::success();
    });
  }

  ForwardList forward_only;
  std::string host_module;
  std::vector<std::string> contract_files;
  bool prints_remarks = false;
};

bool parse_pass(StringRef name, ModulePassManager &passes,
                ArrayRef<PassBuilder::PipelineElement> /*inner*/) {
  if (!name.consume_front("host-rpc")) return false;
  if (!name.empty() && !(name.consume_front("<") && name.consume_back(">"))) return false;
  HostRpcPass pass;
  for (StringRef parameter : split(name, ';')) {
    if (parameter.consume_front("host-module=")) {
      pass.host_module = parameter;
    } else if (parameter.consume_front("only=")) {
      pass.forward_only.add(parameter);
    } else if (parameter.consume_front("contracts=")) {
      pass.contract_files.push_back(parameter.str());
    } else if (parameter == "remarks") {
      pass.prints_remarks = true;
    } else if (!parameter.empty()) {
      return false;
    }
  }
  passes.addPass(std::move(pass));
  return true;
}

}  // namespace
}  // namespace hostrpc::pass

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "host-rpc", HOSTRPC_VERSION, [](llvm::PassBuilder &builder) {
            builder.registerPipelineParsingCallback(hostrpc::pass::parse_pass);
          }};
}
