// What the front end records in an object file for the device link. Objects outlive releases, so a
// change here needs a new kObjectVersion and a reader for the old one. See docs/compiler.md.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace hostrpc::records {

// Only the files of a whole program need version 4, so the others keep the one before.
constexpr unsigned kObjectVersion = 4;
constexpr unsigned kVersionWithKernels = 3;

// Named metadata of a device module: one {version, unit id, built for the CPU device} a source
// file.
constexpr llvm::StringLiteral kUnits = "hostrpc.units";

// Named metadata of a device module, from version 3: one {unit id, optimisation level, whether
// -ffp-contract=fast is in force} a source file.
constexpr llvm::StringLiteral kBackEnd = "hostrpc.back_end";

// Named metadata that marks a file of a whole program, whose IR is the host's: one {the
// architectures that it was compiled for, with commas}.
constexpr llvm::StringLiteral kWholeProgram = "hostrpc.whole_program";

// The host object defines this prefix plus the unit id, in this section, holding the id as a
// string. That is how the device link learns which archive members the host link takes.
constexpr llvm::StringLiteral kUnitSymbol = "__hostrpc_unit_";
constexpr llvm::StringLiteral kUnitSection = "hostrpc_units";

// A host function with internal linkage is exported as its symbol, this, and the unit id.
constexpr llvm::StringLiteral kLocalInfix = ".hostrpc.";

// What HOSTRPC(...) puts before its text. It does not reach the object.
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

// Of a call that a whole warp or block makes once: its hostrpc_team. It stands for the header's
// mark.
constexpr llvm::StringLiteral kTeam = "hostrpc-team";
constexpr llvm::StringLiteral kTeamMark = "__hostrpc_next_call_is_for";

constexpr llvm::StringLiteral kOfCallee[] = {kName,        kSignature, kContract, kFormat,
                                             kVirtualSlot, kOrigin,    kRefusal};

// Version 1 has this in place of kSignature: a letter for the result, then for each parameter.
constexpr llvm::StringLiteral kTypes = "hostrpc-types";
constexpr char kHandle = 'h';  // FILE *, or a pointer to an incomplete type.

}  // namespace hostrpc::records
