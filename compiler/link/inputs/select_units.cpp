// An archive member is needed by the host, by the device, or for a host function that the device
// calls, and each member brings needs of both kinds. The host linker's rules are not copied here:
// a trial link shows what it takes.
#include <llvm/ADT/StringSet.h>
#include <llvm/Object/ObjectFile.h>

#include "compiler/common/records.h"
#include "compiler/link/inputs/tools.h"
#include "compiler/link/inputs/units.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

template <typename Visit>
void for_each_symbol(const Unit &unit, Visit visit) {
  for (const auto &[arch, code] : unit.by_arch) {
    for (const GlobalValue &value : code.module->global_values()) {
      const bool is_private =
          value.hasLocalLinkage() || (unit.stands_alone && !value.isDeclarationForLinker());
      if (!is_private && !value.getName().starts_with("llvm.")) visit(value);
    }
  }
}

StringSet<> undefined_symbols(ArrayRef<Unit> units) {
  StringSet<> undefined;
  StringSet<> defined;
  for (const Unit &unit : units) {
    if (unit.is_optional) continue;
    for_each_symbol(unit, [&](const GlobalValue &value) {
      if (unit.is_whole_program && value.hasExternalWeakLinkage()) return;
      (value.isDeclarationForLinker() ? undefined : defined).insert(value.getName());
    });
  }
  if (any_of(units, std::mem_fn(&Unit::is_whole_program))) undefined.insert("main");
  for (const auto &name : defined.keys()) undefined.erase(name);
  return undefined;
}

// Returns what the device still lacks.
StringSet<> take_for_device(MutableArrayRef<Unit> units) {
  while (true) {
    StringSet<> undefined = undefined_symbols(units);
    auto *next = find_if(units, [&](const Unit &unit) {
      bool defines = false;
      for_each_symbol(unit, [&](const GlobalValue &value) {
        defines |= !value.isDeclarationForLinker() && undefined.contains(value.getName());
      });
      return unit.is_optional && defines;
    });
    if (next == units.end()) return undefined;
    next->is_optional = false;
  }
}

Expected<StringSet<>> units_in_trial_link(const Options &options, ArrayRef<Unit> units,
                                          const StringSet<> &host_functions) {
  std::vector<std::string> arguments;
  for (const auto &name : host_functions.keys()) {
    append_values(arguments, "-u", GlobalValue::dropLLVMManglingEscape(name).str());
  }
  for (const Unit &unit : units) {
    if (!unit.is_optional) append_values(arguments, "-u", records::kUnitSymbol.str() + unit.id);
  }
  append_range(arguments, options.linker_arguments);
  const std::string output = options.work_file("trial");
  append_values(arguments, "-o", output, "--unresolved-symbols=ignore-all", "--noinhibit-exec",
                "--no-fatal-warnings");
  const std::string log = options.work_file("trial.log");
  if (Error error = run_tool(options, options.linker, arguments, log)) {
    errs() << read_log(log);
    return error;
  }

  auto linked = object::ObjectFile::createObjectFile(output);
  if (!linked) return linked.takeError();
  StringSet<> ids;
  for (const object::SectionRef &section : linked->getBinary()->sections()) {
    if (expectedToOptional(section.getName()) != records::kUnitSection) continue;
    Expected<StringRef> contents = section.getContents();
    if (!contents) return contents.takeError();
    for (const StringRef id : split(*contents, '\0')) ids.insert(id);
  }
  return ids;
}

}  // namespace

void take_all_members(std::vector<Unit> &units) {
  StringSet<> defined;
  for (const bool of_members : {false, true}) {
    for (Unit &unit : units) {
      if (unit.is_optional != of_members) continue;
      SmallVector<StringRef> own;
      for_each_symbol(unit, [&](const GlobalValue &value) {
        if (value.isStrongDefinitionForLinker()) own.push_back(value.getName());
      });
      unit.is_optional &= any_of(own, [&](StringRef name) { return defined.contains(name); });
      if (!unit.is_optional) defined.insert_range(own);
    }
  }
  erase_if(units, std::mem_fn(&Unit::is_optional));
}

Error drop_unneeded_units(const Options &options, std::vector<Unit> &units) {
  for (bool took_more = true; took_more;) {
    const StringSet<> host_functions = take_for_device(units);
    if (none_of(units, std::mem_fn(&Unit::is_optional))) break;
    Expected<StringSet<>> linked = units_in_trial_link(options, units, host_functions);
    if (!linked) return linked.takeError();
    took_more = false;
    for (Unit &unit : units) {
      if (linked->contains(unit.id)) took_more |= std::exchange(unit.is_optional, false);
    }
  }
  erase_if(units, std::mem_fn(&Unit::is_optional));
  return Error::success();
}

}  // namespace hostrpc::link
