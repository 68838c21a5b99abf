// What the front end records in an object file for the device link. Objects outlive releases, so a
// change here needs a new kObjectVersion, as the link step reads only one. See
// docs/internals/compiler.md.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/Metadata.h>

namespace hostrpc::records {

constexpr unsigned kObjectVersion = 7;

// Named metadata of a device module: a node for each source file, with these operands.
constexpr llvm::StringLiteral kUnits = "hostrpc.units";
enum UnitField : unsigned {
  kVersion,  // The first in every format.
  kId,
  kIsForCpuDevice,
  kOptimisationLevel,
  kFusesFreely,  // Whether -ffp-contract=fast is in force.
  kStandsAlone,  // Whether it gets an image of its own, as with -fno-gpu-rdc.
};

// 0 if the node has no such number.
inline uint64_t number_in(const llvm::MDNode &unit, UnitField field) {
  if (field >= unit.getNumOperands()) return 0;
  const auto *number =
      llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(unit.getOperand(field));
  return number != nullptr ? number->getLimitedValue() : 0;
}

// Named metadata that marks a file of a whole program, whose IR is the host's: one {the
// architectures that it was compiled for, with commas}.
constexpr llvm::StringLiteral kWholeProgram = "hostrpc.whole_program";

// On a declaration in a whole program: it is from omp.h.
constexpr llvm::StringLiteral kOpenMpRoutine = "hostrpc-openmp-routine";

// On a call: what reports and messages give for its function and its place, if not its own.
constexpr llvm::StringLiteral kShownName = "hostrpc-shown-name";
constexpr llvm::StringLiteral kShownPlace = "hostrpc-shown-place";

// The host object defines this prefix plus the unit id, in this section, holding the id as a
// string. That is how the device link learns which archive members the host link takes.
constexpr llvm::StringLiteral kUnitSymbol = "__hostrpc_unit_";
constexpr llvm::StringLiteral kUnitSection = "hostrpc_units";

// A CUDA file's kernels and variables are listed in a section of this prefix plus the unit id, as a
// program may have many images. clang would put all in kSharedEntries.
constexpr llvm::StringLiteral kEntriesSection = "hostrpc_entries_";
constexpr llvm::StringLiteral kSharedEntries = "llvm_offload_entries";
// Such a file refers to this prefix plus the unit id, which the object with its image defines. So a
// link takes that object from an archive, and fails if there has been no device link.
constexpr llvm::StringLiteral kLinkedSymbol = "__hostrpc_device_link_of_";

// Named metadata of a device module: a node with the file's options for ptxas.
constexpr llvm::StringLiteral kPtxasOptions = "hostrpc.ptxas";

// The host object has a copy of its code for the device link in this section, which the host link
// leaves out. See compiler/summary/embedded_code.h.
constexpr llvm::StringLiteral kHostCodeSection = ".hostrpc.code";

// A host function with internal linkage is exported as its symbol, this, and the unit id.
constexpr llvm::StringLiteral kLocalInfix = ".hostrpc.";

// What HOSTRPC(...) puts before its text. The prefix does not reach the object.
constexpr llvm::StringLiteral kAnnotationPrefix = "hostrpc ";

// Follows a virtual method's symbol in a call that the host is to dispatch.
constexpr llvm::StringLiteral kVirtualSuffix = ".virtual";

// Named metadata of a device module: the kSignature of each type of function pointer that the
// file's host code makes.
constexpr llvm::StringLiteral kHostPointers = "hostrpc.host_pointers";

// Wraps each function pointer that device code compares, as a host function has two addresses.
constexpr llvm::StringLiteral kComparedPointer = "__hostrpc_compared_pointer";

// Attributes of each host function that device code uses, and of each call of one.
constexpr llvm::StringLiteral kName = "hostrpc-name";  // As in the source, qualified.
// See signature_record.h. A call through a pointer has this one too.
constexpr llvm::StringLiteral kSignature = "hostrpc-signature";
constexpr llvm::StringLiteral kContract = "hostrpc-contract";  // The user's, as a side file's line.
constexpr llvm::StringLiteral kFormat = "hostrpc-format";  // "printf N" or "scanf N": parameter N.
constexpr llvm::StringLiteral kVirtualSlot = "hostrpc-virtual-slot";

// With OpenMP: why the call cannot be forwarded, should no file define the function for the device.
constexpr llvm::StringLiteral kRefusal = "hostrpc-refusal";

// Present, as kUser, if no system header declares the function. It is then not the C library's,
// whatever its name.
constexpr llvm::StringLiteral kOrigin = "hostrpc-origin";
constexpr llvm::StringLiteral kUser = "user";

// Present if the function is written `__host__`, or with OpenMP `device_type(host)`.
constexpr llvm::StringLiteral kMeant = "hostrpc-meant";

// Present if the front end has made the function from part of a kernel's statement. It is
// kPlainOutput if the function only prints, and so is as harmless as printf.
constexpr llvm::StringLiteral kStatement = "hostrpc-statement";
constexpr llvm::StringLiteral kPlainOutput = "output";
constexpr llvm::StringLiteral kStatementPrefix = "hostrpc_statement_";  // Starts its symbol.
// What only the link can check of such a function, each a list with semicolons: the names that
// --hostrpc-forward-only must have; the symbols that the device must not define; and those of the
// device functions that must make no host call, as they now run before the statement.
constexpr llvm::StringLiteral kCallees = "hostrpc-callees";
constexpr llvm::StringLiteral kHostOnly = "hostrpc-host-only";
constexpr llvm::StringLiteral kOvertaking = "hostrpc-overtaking";
// Of such a function that does nothing but read host variables: their names, with commas.
constexpr llvm::StringLiteral kVariables = "hostrpc-variables";

// The hostrpc_team of a call that a whole warp or block makes once. The attribute takes the place
// of the header's call of kTeamMark.
constexpr llvm::StringLiteral kTeam = "hostrpc-team";
constexpr llvm::StringLiteral kTeamMark = "__hostrpc_next_call_is_for";

constexpr llvm::StringLiteral kOfCallee[] = {kName,        kSignature, kContract, kFormat,
                                             kVirtualSlot, kOrigin,    kRefusal,  kStatement};

}  // namespace hostrpc::records
