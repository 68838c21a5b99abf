#include "compiler/summary/known_calls.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Regex.h>

#include "compiler/summary/closure.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

using contracts::Entry;
using contracts::Verb;
using Yields = KnownCall::Yields;

// What a contract cannot ask for, the code behind it may need: the widest vector's alignment.
constexpr uint32_t kWidestAccess = 64;

// What host code calls and libc.contracts has no reason to describe, or describes for the device.
constexpr const char *kHostsContracts = R"(hostrpc-contracts 1
fflush, fclose, fgetc, getc, feof, ferror, clearerr, fileno, ftell, ftello, rewind(stream: handle)
flockfile, funlockfile(stream: handle)
fseek, fseeko(stream: handle, offset, whence)
ungetc(character, stream: handle)
strdup(text: string) -> host_string allocated
strndup(text: string, size) -> host_string allocated
strcat(to: inout_string, from: string)
strncat(to: inout_string, from: string, size)
frexp, frexpf, frexpl, modf, modff, modfl(value, part: out)
sincos, sincosf(angle, sine: out, cosine: out)
__printf_chk(flag, format: printf, ...)
__fprintf_chk(stream: handle, flag, format: printf, ...)
__sprintf_chk(buffer: out_string, flag, room, format: printf, ...)
__snprintf_chk(buffer: out_string, size, flag, room, format: printf, ...)
__vfprintf_chk(stream: handle, flag, format: printf, arguments)
__vsnprintf_chk(buffer: out_string, size, flag, room, format: printf, arguments)
__memcpy_chk, __memmove_chk, __strncpy_chk(to: out(size bytes), from: in(size bytes), size, room)
__memset_chk(to: out(size bytes), byte, size, room)
__strcpy_chk, __strcat_chk(to: inout_string, from: string, room)
__assert_fail(condition: string, file: string, line, function: string)
__cxa_guard_acquire, __cxa_guard_release, __cxa_guard_abort(guard: inout)
_ZSt11_Hash_bytesPKvmm(bytes: in(size bytes), size, seed)
)";

const Entry *find_library_entry(StringRef symbol) {
  static const contracts::ContractSet hosts = [] {
    contracts::ContractSet set;
    for (const contracts::Mistake &mistake : set.add_text("known_calls.cpp", kHostsContracts))
      report_fatal_error(mistake.text().c_str());
    return set;
  }();
  for (const std::string_view name : {std::string_view(symbol), contracts::library_name(symbol)}) {
    for (const contracts::ContractSet *set : {&hosts, &contracts::library()}) {
      if (const Entry *entry = set->first_named(name)) return entry;
    }
  }
  return nullptr;
}

bool is_pointer(const CallBase &call, unsigned operand) {
  return call.getArgOperand(operand)->getType()->isPtrOrPtrVectorTy();
}

// A call of which nothing is known but that it takes integers for what they are.
KnownCall with_plain_values(const CallBase &call, bool is_unseen) {
  KnownCall known{.roles = {}, .is_unseen = is_unseen};
  for (unsigned i = 0; i < call.arg_size(); ++i)
    known.roles.push_back(is_pointer(call, i) ? Role::kAnything : Role::kValue);
  return known;
}

// Unlike the `from` of bcopy, or the vectors of writev.
bool is_plain_buffer(const contracts::Parameter &parameter) {
  return !parameter.clause.counts.empty() && parameter.clause.counts.front().in_bytes &&
         is_contained({"buffer", "bytes", "first", "second", "wanted"}, parameter.name);
}

Role role_of(const contracts::Parameter &parameter, bool is_library) {
  switch (parameter.clause.verb) {
    case Verb::kString:
    case Verb::kWideString:
    case Verb::kNumber:
    case Verb::kPrintf:
    case Verb::kScanf: return Role::kBytesRead;
    case Verb::kIn:
      return is_library && is_plain_buffer(parameter) ? Role::kBytesRead : Role::kRead;
    case Verb::kOut:
      if (!is_library) return Role::kWritten;
      return parameter.name == "end" ? Role::kEnd : Role::kBytesWritten;
    case Verb::kOutString:
    case Verb::kInOutString: return Role::kBytesWritten;
    case Verb::kInOut:
    case Verb::kAllocated:
    case Verb::kAllocatedString: return Role::kWritten;
    case Verb::kKept: return Role::kKept;
    default: return is_library && parameter.name == "stream" ? Role::kStream : Role::kAnything;
  }
}

Yields yield_of(const Entry &entry, bool is_library) {
  // The library's result is in the caller's buffer, if the caller gives one.
  const bool has_buffer = any_of(entry.parameters, [&](const contracts::Parameter &parameter) {
    return is_contained({Role::kWritten, Role::kBytesWritten}, role_of(parameter, is_library));
  });
  if (entry.result.verb == Verb::kHandle) return Yields::kAnything;
  if (!is_library) return Yields::kArgumentOrAnything;
  if (entry.result.verb != Verb::kNone)
    return has_buffer ? Yields::kArgumentOrAnything : Yields::kAnything;
  return entry.on_device && !entry.parameters.empty() ? Yields::kFirstArgument
                                                      : Yields::kAnyArgument;
}

// Nothing unless each parameter is one operand.
std::optional<KnownCall> from_contract(const CallBase &call, const Entry &entry, bool is_library) {
  const FunctionType &type = *call.getFunctionType();
  const unsigned first = call.hasStructRetAttr() ? 1 : 0;
  if (entry.refusal || entry.follows_pointers || entry.is_variadic != type.isVarArg() ||
      first + entry.parameters.size() != type.getNumParams())
    return std::nullopt;
  KnownCall known = with_plain_values(call, !is_library);
  known.entry = &entry;
  for (const auto [index, parameter] : enumerate(entry.parameters)) {
    const unsigned operand = first + index;
    const Verb verb = parameter.clause.verb;
    if (is_pointer(call, operand)) {
      known.roles[operand] = role_of(parameter, is_library);
    } else if (verb != Verb::kNone) {
      return std::nullopt;
    }
    if (verb != Verb::kPrintf && verb != Verb::kScanf) continue;
    known.format = verb == Verb::kPrintf ? Format::kPrintf : Format::kScanf;
    known.format_operand = operand;
  }
  if (known.format != Format::kNone && !entry.is_variadic) known.roles.back() = Role::kList;
  for (unsigned i = type.getNumParams(); known.format != Format::kNone && i < call.arg_size();
       ++i) {
    if (is_pointer(call, i)) known.roles[i] = Role::kFormatted;
  }
  known.is_unseen |= is_contained(known.roles, Role::kAnything);
  known.yields = yield_of(entry, is_library);
  known.reads_errno = entry.uses_errno;
  known.writes_errno = !entry.on_device;
  known.alignment = is_library ? 1 : kWidestAccess;
  return known;
}

bool allocates(StringRef symbol) {
  static const Regex names("^_Zn[wa]m(St11align_val_t)?(RKSt9nothrow_t)?$");
  return is_contained({"malloc", "calloc", "aligned_alloc", "realloc"}, symbol) ||
         names.match(symbol);
}

bool frees(StringRef symbol) {
  static const Regex names("^_Zd[la]Pvm?(St11align_val_t)?(RKSt9nothrow_t)?$");
  return symbol == "free" || symbol == "realloc" || names.match(symbol);
}

// A program's own allocator does the same to its callers, with memory that may be any.
KnownCall from_allocator(const CallBase &call, StringRef symbol, bool is_replaced) {
  KnownCall known{.roles = std::vector(call.arg_size(), Role::kValue), .is_unseen = is_replaced};
  if (frees(symbol)) known.roles.front() = Role::kFreed;
  if (!is_replaced) known.yields = Yields::kNewBlock;
  known.copies = symbol == "realloc";
  return known;
}

// The members of strings, streams and errors that take a `const char *` only read it. A stream's
// buffer and a string's memory may be anywhere, so they are unseen code otherwise.
bool reads_characters(StringRef symbol) {
  static const Regex names(
      "^_ZNK?St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"
      "(C[12](IS3_E)?|aS|pL|[0-9]+(_[MS]_)?[a-z_]+)E(m*|Pc)PKc|^_ZNSo5writeEPKcl$|"
      "^_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PK[cah]$|"
      "^_ZSt16__ostream_insertIcSt11char_traitsIcEE|^_ZNSt1[13](logic|runtime)_errorC[12]EPKc$|"
      "^_ZNSt1[34]basic_(filebuf|[io]?fstream)IcSt11char_traitsIcEE(C[12]|4open)EPKc");
  return symbol.starts_with("_Z") && names.match(symbol);
}

// These change only the links between the nodes of a map, a set or a list.
bool relinks_nodes(StringRef symbol) {
  return symbol.starts_with("_ZSt18_Rb_tree_") ||
         symbol.starts_with("_ZSt29_Rb_tree_insert_and_rebalance") ||
         symbol.starts_with("_ZSt28_Rb_tree_rebalance_for_erase") ||
         symbol.starts_with("_ZNSt8__detail15_List_node_base") ||
         symbol.starts_with("_ZNKSt8__detail20_Prime_rehash_policy");
}

// With `this` as its only pointer, such a member follows no pointer that lies beside the string.
bool uses_only_own_string(StringRef symbol) {
  static const Regex names("^_ZNK?(St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE|SaIcE)");
  return names.match(symbol);
}

// An exception of the program's own, whose destructor these may run, comes from __cxa_throw, which
// is unseen.
bool handles_exception(StringRef symbol) {
  return is_contained({"__cxa_begin_catch", "__cxa_end_catch", "__cxa_rethrow",
                       "__cxa_throw_bad_array_new_length", "_ZSt9terminatev"},
                      symbol);
}

std::optional<KnownCall> from_cxx_library(const CallBase &call, StringRef symbol) {
  KnownCall known = with_plain_values(call, true);
  if (reads_characters(symbol)) {
    // A string may be a copy of a struct.
    std::replace(known.roles.begin() + 1, known.roles.end(), Role::kAnything,
                 symbol.contains("basic_string") ? Role::kRead : Role::kBytesRead);
  } else if (symbol == "_ZNSolsEPKv") {
    known.roles.back() = Role::kValue;
  } else if (relinks_nodes(symbol)) {
    replace(known.roles, Role::kAnything, Role::kNode);
    known.only_reads = call.onlyReadsMemory();
    known.is_unseen = false;
    known.writes_errno = false;
  } else if (uses_only_own_string(symbol) && count(known.roles, Role::kAnything) == 1) {
    replace(known.roles, Role::kAnything, Role::kNode);
    known.only_reads = symbol.starts_with("_ZNK");
    known.is_unseen = false;
  } else if (symbol == "__cxa_atexit" || symbol == "__cxa_thread_atexit") {
    replace(known.roles, Role::kAnything, Role::kKept);
    known.is_unseen = false;
  } else if (handles_exception(symbol)) {
    replace(known.roles, Role::kAnything, Role::kValue);
    known.is_unseen = false;
  } else if (symbol.starts_with("_ZSt") && symbol.contains("__throw_")) {
    replace(known.roles, Role::kAnything, Role::kBytesRead);
    known.is_unseen = false;
  } else {
    return std::nullopt;
  }
  return known;
}

std::optional<KnownCall> from_c_library(const CallBase &call, StringRef symbol) {
  if (symbol == "__errno_location" || symbol.starts_with("__ctype_")) {
    KnownCall known = with_plain_values(call, false);
    known.yields = Yields::kLibraryState;
    known.reads_errno = known.writes_errno = symbol == "__errno_location";
    return known;
  }
  if (const Entry *entry = find_library_entry(symbol)) {
    std::optional<KnownCall> known = from_contract(call, *entry, true);
    if (known)
      known->copies =
          is_contained({"memcpy", "mempcpy", "memmove", "__memcpy_chk", "__memmove_chk"}, symbol);
    return known;
  }
  // syscall and ioctl take addresses as integers.
  KnownCall known = with_plain_values(call, false);
  if (call.getFunctionType()->isVarArg() || is_contained(known.roles, Role::kAnything) ||
      !is_in_c_library(symbol))
    return std::nullopt;
  return known;
}

// Those that the analysis does not follow itself, such as a processor's vector loads.
KnownCall from_intrinsic(const CallBase &call) {
  KnownCall known = with_plain_values(call, !call.onlyAccessesInaccessibleMemOrArgMem());
  if (!known.is_unseen)
    replace(known.roles, Role::kAnything, call.onlyReadsMemory() ? Role::kRead : Role::kWritten);
  known.writes_errno = false;
  known.alignment = kWidestAccess;
  return known;
}

std::optional<KnownCall> from_side_file(const CallBase &call, StringRef symbol,
                                        const contracts::ContractSet &side_files) {
  contracts::Signature signature;
  signature.parameters.resize(call.getFunctionType()->getNumParams() -
                              (call.hasStructRetAttr() ? 1 : 0));
  signature.is_variadic = call.getFunctionType()->isVarArg();
  const std::string name = demangle(symbol);
  const Entry *entry = side_files.find(symbol, StringRef(name).split('(').first, signature);
  return entry != nullptr ? from_contract(call, *entry, false) : std::nullopt;
}

std::optional<KnownCall> from_name(const CallBase &call, const Function &callee,
                                   const contracts::ContractSet &side_files) {
  const StringRef symbol = callee.getName();
  const bool is_programs = callee.hasFnAttribute(kProgramsOwn);
  if (callee.isIntrinsic()) return from_intrinsic(call);
  if (!call.arg_empty() && (allocates(symbol) || frees(symbol)))
    return from_allocator(call, symbol, is_programs);
  if (auto known = from_side_file(call, symbol, side_files)) return known;
  if (auto known = from_cxx_library(call, symbol)) return known;
  return is_programs ? std::nullopt : from_c_library(call, symbol);
}

}  // namespace

KnownCall describe_call(const CallBase &call, const contracts::ContractSet &side_files) {
  const Function *callee = call.getCalledFunction();
  KnownCall known = (callee != nullptr ? from_name(call, *callee, side_files) : std::nullopt)
                        .value_or(KnownCall{std::vector(call.arg_size(), Role::kAnything)});
  known.reads_errno |= known.is_unseen;
  known.writes_errno |= known.is_unseen;
  return known;
}

bool is_known_without_code(StringRef symbol) {
  return allocates(symbol) || frees(symbol) || reads_characters(symbol);
}

bool is_library_state(StringRef symbol) {
  return is_contained({"stdin", "stdout", "stderr"}, symbol) ||
         contracts::is_library_variable(symbol);
}

}  // namespace hostrpc::summary
