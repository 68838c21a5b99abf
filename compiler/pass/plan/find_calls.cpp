// Finds the calls to forward, and refuses those that cannot be carried.
#include <hostrpc/wire.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>

#include "compiler/common/openmp_names.h"
#include "compiler/common/records.h"
#include "compiler/common/signature_record.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/ir/target.h"
#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// Whether the driver, the math library or the device runtime has a function that looks undefined.
bool device_provides(const Function &function) {
  const StringRef name = function.getName();
  return function.isIntrinsic() || function.hasFnAttribute(kProvided) ||
         name.starts_with("__kmpc_host_rpc_") ||
         (name.starts_with("__hostrpc_") && name != kThroughPointer &&
          !name.starts_with(kHelperPrefix)) ||
         target_of(*function.getParent()).provides(name);
}

bool is_scalar(const Type *type) {
  if (type->isIntegerTy()) return type->getIntegerBitWidth() <= 64 || type->isIntegerTy(128);
  return type->isPointerTy() || (type->isFloatingPointTy() && type->getScalarSizeInBits() <= 64);
}

// The front end has refused most of this already, but IR from elsewhere has not been through it.
std::string type_refusal(const CallInst &call, const Callee &callee) {
  constexpr unsigned kMostArguments = wire::kMaxValues / (1 + wire::Location::kValues) - 1;
  if (call.arg_size() > kMostArguments) {
    return "it has more than " + std::to_string(kMostArguments) + " arguments";
  }
  const bool has_types = call.hasFnAttr(records::kSignature);
  if (has_types && !is_through_pointer(call) && !records::describes(callee.signature, call)) {
    return "the call's types are not the function's; call it as it is declared";
  }
  for (unsigned i = callee.first_operand; i < callee.end_operand; ++i) {
    const Value *argument = call.getArgOperand(i);
    const std::string subject =
        "argument " + std::to_string(callee.number_of(i - callee.first_operand));
    if (!is_scalar(argument->getType()) || (!has_types && call.isPassPointeeByValueArgument(i))) {
      return subject + " is neither a scalar nor a pointer";
    }
    const Value *target = argument->stripPointerCasts();
    if (isa<Function>(target) && !is_token(*target) && !call.hasFnAttr(kInCase))
      return subject + " " + kDeviceCallbackReason.str();
  }
  if (has_types ||
      (!call.hasStructRetAttr() && (call.getType()->isVoidTy() || is_scalar(call.getType()))))
    return "";
  return "its result is neither a scalar nor a pointer";
}

std::string refusal(const CallInst &call, const Callee &callee, const ForwardList &forward_only) {
  // Only the front end can tell the user's own cudaHelper from the toolkit's functions.
  if (!call.hasFnAttr(records::kName) && has_gpu_api_name(callee_symbol(call)))
    return kGpuApiReason.str();
  if (callee.use.refusal) return *callee.use.refusal;
  if (call.hasFnAttr(records::kRefusal))
    return call.getFnAttr(records::kRefusal).getValueAsString().str();
  if (!forward_only.allows(callee_name(call)) && !is_thrower(call) &&
      !call.hasFnAttr(records::kStatement) && !call.hasFnAttr(kForAssertion) && !is_of_helper(call))
    return kUnlistedReason.str();
  const std::string reason = team_refusal(callee);
  return reason.empty() ? type_refusal(call, callee) : reason;
}

void report_undefined(CallInst &call, Diagnostics &diagnostics) {
  std::string name = demangle(callee_symbol(call));
  // The toolkit's header defines cudaX for the device as a call of this. Blame that call's caller.
  constexpr StringLiteral kNestedLaunchPrefix = "__cudaCDP2";
  const bool is_nested = name.starts_with(kNestedLaunchPrefix);
  if (is_nested) name.replace(0, kNestedLaunchPrefix.size(), "cuda");
  if (!has_gpu_api_name(name)) {
    return diagnostics.error(call, "device function '" + name +
                                       "' is not defined; define it, or link the file that does");
  }
  const std::string message =
      "cannot call '" + name +
      "' from device code: it cannot be forwarded, and dynamic parallelism is not supported";
  if (is_nested && call.getDebugLoc() && call.getDebugLoc().getInlinedAt() != nullptr) {
    call.setDebugLoc(call.getDebugLoc().getInlinedAt());
  } else if (is_nested && !is_kernel(*call.getFunction())) {
    return diagnostics.error_at_use(*call.getFunction(), message);
  }
  diagnostics.error(call, message);
}

void check_other_uses(Module &program, Diagnostics &diagnostics) {
  for (const Function &function : program) {
    if (function.isDeclaration() && !device_provides(function) &&
        function.hasAddressTaken(nullptr, false, true, true, false, true)) {
      diagnostics.error_at_use(function, "cannot take the address of '" +
                                             demangle(function.getName()) +
                                             "', which the device does not define");
    }
  }
  for (GlobalVariable &variable : program.globals()) {
    variable.removeDeadConstantUsers();
    if (!variable.isDeclaration() || variable.use_empty() || is_shared(variable) ||
        variable.hasAttribute(kProvided) || is_contained(kStreams, variable.getName()) ||
        variable.getName() == kFunctionsVariable) {
      continue;
    }
    diagnostics.error_at_use(
        variable, "variable '" + demangle(variable.getName()) + "' is not defined on the device" +
                      (openmp::is_device_program(program)
                           ? "; make it 'declare target', or make the function that uses it "
                             "'declare target device_type(host)'"
                           : ""));
  }
}

}  // namespace

std::vector<FoundCall> find_host_calls(Module &program, const Options &options, Callees &callees,
                                       Diagnostics &diagnostics) {
  check_other_uses(program, diagnostics);
  // With the front end's records, a call that has none is to a function declared __device__.
  const bool has_records = program.getNamedMetadata(records::kUnits) != nullptr;
  std::vector<FoundCall> calls;
  for (CallInst *call : calls_of_declarations(program)) {
    // CUDA has a vprintf too.
    const bool is_marked = call->hasFnAttr(records::kSignature);
    if (device_provides(*cast<Function>(call->getCalledOperand())) &&
        !(is_marked && callee_symbol(*call) == "vprintf"))
      continue;
    if (has_records && !call->hasFnAttr(records::kName)) {
      report_undefined(*call, diagnostics);
      continue;
    }
    const Callee &callee = callees.of(*call);
    if (callee.use.mistake) {
      diagnostics.add(callee.use.mistake->text());
    } else if (const std::string reason = refusal(*call, callee, options.forward_only);
               !reason.empty()) {
      diagnostics.error(*call, call->hasFnAttr(records::kStatement)
                                   ? cannot_outline(callee_name(*call), reason)
                                   : cannot_forward(callee_name(*call), reason));
    } else {
      calls.push_back({call, callee});
    }
  }
  return calls;
}

}  // namespace hostrpc::pass
