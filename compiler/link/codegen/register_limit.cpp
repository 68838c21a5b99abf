// How many registers a kernel with host calls may have (docs/internals/cold-calls.md).
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "compiler/link/codegen/call_path.h"
#include "compiler/pass/ir/names.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

constexpr unsigned kRegistersOfProcessor = 65536;
constexpr unsigned kMostOfThread = 255;
constexpr unsigned kWarpSize = 32;
// Registers are handed out in eights, from the files of four schedulers.
constexpr unsigned kGranule = 8;
constexpr unsigned kSchedulers = 4;

constexpr StringLiteral kTeamWrapper = "hostrpc-team-wrapper";

constexpr unsigned kSmallKernel = 24;
// The most that cost no occupancy.
constexpr unsigned kFullOccupancy = 32;
// The copy loops' loads in flight, and their addresses.
constexpr unsigned kRoomForCopies = 40;
// The most with which a block of 1024 threads still launches.
constexpr unsigned kAlwaysLaunchable = 64;

// The runtime's copy loops keep eight 16-byte loads in flight, which alone take 32 registers.
bool copies_in_batches(const Function *function) {
  const auto is_wide_load = [&](const Instruction &instruction) {
    return isa<LoadInst>(instruction) &&
           function->getDataLayout().getTypeStoreSize(instruction.getType()) == 16;
  };
  return any_of(*function,
                [&](const BasicBlock &block) { return count_if(block, is_wide_load) >= 8; });
}

bool copies_buffers(const Function &kernel) {
  return any_of(reachable_from(kernel), [](const Function *function) {
    return is_call_path_entry(*function) && any_of(reachable_from(*function), copies_in_batches);
  });
}

bool calls_as_team(const Function &kernel) {
  return any_of(reachable_from(kernel),
                [](const Function *function) { return function->hasFnAttribute(kTeamWrapper); });
}

// Nothing is parked around a helper that only may call the host, as it is probably hot.
bool keeps_values_in_registers(const Function &kernel) {
  const pass::FunctionSet reached = reachable_from(kernel);
  return kernel.hasOptNone() || any_of(drop_begin(reached), [](const Function *helper) {
           return reaches_call_path(*helper) &&
                  (helper->hasAddressTaken() || !always_calls_host(*helper));
         });
}

unsigned allowance(const Function &kernel, unsigned own) {
  // A kernel that always calls the host is there for its calls, and the calls of a warp or block
  // for their bandwidth.
  if (always_calls_host(kernel) || calls_as_team(kernel) || keeps_values_in_registers(kernel))
    return std::max(own, kAlwaysLaunchable);
  // A small kernel may do little besides copying.
  return own <= kSmallKernel && copies_buffers(kernel) ? kRoomForCopies
                                                       : std::max(own, kFullOccupancy);
}

// 0 if the kernel has no launch bounds.
unsigned bounded_threads(const Function &kernel) {
  for (const StringRef name : {"nvvm.reqntid", "nvvm.maxntid"}) {
    if (!kernel.hasFnAttribute(name)) continue;
    unsigned threads = 1;
    for (const StringRef text : split(kernel.getFnAttribute(name).getValueAsString(), ',')) {
      if (unsigned extent = 0; to_integer(text, extent)) threads *= extent;
    }
    return threads;
  }
  return 0;
}

// 0 for a value that is not a number, such as "archmin".
unsigned limit_in(ArrayRef<std::string> ptxas_arguments) {
  const std::string line = join(ptxas_arguments, " ");
  const StringRef option = "-maxrregcount";
  if (!StringRef(line).contains(option)) return kMostOfThread;
  unsigned limit = 0;
  StringRef value = StringRef(line).rsplit(option).second.ltrim("= ");
  return value.consumeInteger(10, limit) ? 0 : limit;
}

// Our directive would override both the option and the launch bounds.
unsigned users_limit(const Function &kernel, ArrayRef<std::string> ptxas_arguments) {
  if (kernel.hasFnAttribute("nvvm.maxnreg"))
    return kernel.getFnAttributeAsParsedInteger("nvvm.maxnreg");
  const unsigned threads = bounded_threads(kernel);
  if (threads == 0) return limit_in(ptxas_arguments);
  const uint64_t blocks =
      std::max<uint64_t>(1, kernel.getFnAttributeAsParsedInteger("nvvm.minctasm"));
  const uint64_t warps = alignTo(divideCeil(threads, kWarpSize) * blocks, kSchedulers);
  return alignDown(kRegistersOfProcessor / (warps * kWarpSize), kGranule);
}

}  // namespace

void mark_team_wrappers(Module &program) {
  Function *send = program.getFunction(pass::kSendTogether);
  if (send == nullptr) return;
  for (User *call : send->users()) cast<CallBase>(call)->getFunction()->addFnAttr(kTeamWrapper);
}

void limit_registers(Function &kernel, unsigned own, ArrayRef<std::string> ptxas_arguments) {
  const unsigned limit = allowance(kernel, own);
  if (limit < users_limit(kernel, ptxas_arguments))
    kernel.addFnAttr("nvvm.maxnreg", std::to_string(limit));
}

}  // namespace hostrpc::link
