#include "compiler/link/program/source_names.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "compiler/common/records.h"
#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/plan/callee.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

std::string name_in_source(const CallInst &call) {
  const auto &function = *cast<Function>(call.getCalledOperand());
  if (function.getName().starts_with("__kmpc_")) return "(OpenMP)";
  const StringRef recorded = function.getFnAttribute(records::kName).getValueAsString();
  return (recorded.empty() ? pass::callee_symbol(call) : recorded).str();
}

// A call that the optimiser has moved or merged has no line of its own.
std::string place_of(const CallBase &call) {
  const DILocation &location = *call.getDebugLoc();
  if (location.getLine() != 0) return pass::source_location(call);
  const DISubprogram &function = *location.getScope()->getSubprogram();
  return (function.getFilename() + ":" + Twine(function.getLine())).str();
}

std::string list_names(ArrayRef<std::string> names) {
  constexpr size_t kMostListed = 4;
  return join(names.take_front(kMostListed), ", ") + (names.size() > kMostListed ? ", ..." : "");
}

std::string list_places(ArrayRef<std::string> places) {
  if (places.empty()) return "the program's start or end";
  return places.front() + (places.size() > 1 ? " and " + utostr(places.size() - 1) + " more" : "");
}

}  // namespace

SourceNames::SourceNames(Module &program) {
  for (const CallInst *call : pass::calls_of_declarations(program))
    by_place_[pass::source_location(*call)].insert(name_in_source(*call));
}

void SourceNames::add_origin(const CallBase &call, StringRef name, Origins &origins) const {
  const std::string place = place_of(call);
  origins.places.insert(place);
  const auto found = by_place_.find(place);
  if (name.starts_with("__ctype_")) {
    origins.names.insert("(ctype.h)");
  } else if (found == by_place_.end()) {
    if (!name.starts_with("__hostrpc_")) origins.names.insert(name.str());
  } else if (found->second.contains(name.str())) {
    origins.names.insert(name.str());
  } else {
    origins.names.insert_range(found->second);
  }
}

// The program's own calls that lead to a function of the runtime, which has no lines.
SourceNames::Origins SourceNames::origins_of(Function &function) const {
  Origins origins;
  SetVector<Function *> callees;
  callees.insert(&function);
  for (size_t next = 0; next < callees.size(); ++next) {
    StringRef name = callees[next]->getName();
    name.consume_front(kLibraryPrefix);
    const SmallVector<CallBase *> calls = pass::direct_calls(*callees[next]);
    for (CallBase *call : reverse(calls)) {
      if (call->getDebugLoc()) {
        add_origin(*call, name, origins);
      } else if (call->getFunction()->getName() != "__hostrpc_serve_callbacks") {
        callees.insert(call->getFunction());
      }
    }
  }
  return origins;
}

void SourceNames::label_host_calls(Module &program) const {
  std::map<Function *, Origins> by_function;
  for (CallInst *call : pass::calls_of_declarations(program)) {
    if (call->hasFnAttr(records::kShownName) ||
        (pass::callee_symbol(*call).starts_with("__hostrpc_") && !pass::is_of_helper(*call)))
      continue;
    const std::string own = pass::callee_name(*call);
    Origins at_call;
    const Origins *origins = &at_call;
    if (call->getDebugLoc()) {
      add_origin(*call, own, at_call);
    } else {
      const auto [entry, is_new] = by_function.try_emplace(call->getFunction());
      if (is_new) entry->second = origins_of(*call->getFunction());
      origins = &entry->second;
    }
    pass::add_attribute(*call, records::kShownPlace, list_places(origins->places.getArrayRef()));
    if (origins->names.contains(own) || own.starts_with("(")) continue;
    if (!origins->names.empty()) {
      pass::add_attribute(*call, records::kShownName, list_names(origins->names.getArrayRef()));
    } else if (StringRef(own).starts_with(pass::kHelperPrefix)) {
      pass::add_attribute(*call, records::kShownName, "(runtime)");
    }
  }
}

}  // namespace hostrpc::program
