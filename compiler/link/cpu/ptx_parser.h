// Splits the text of an asm statement into PTX's statements. Each StringRef points into that text.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace hostrpc::cpu {

struct PtxOperand {
  enum Form {
    kPlain,    // a
    kAddress,  // [a] or [a+offset]
    kTexture,  // [a, {x, y, ...}]
    kVector,   // {a, b, ...}
    kPair      // a|p
  };
  Form form;
  llvm::SmallVector<llvm::StringRef, 2> parts;
};

struct PtxStatement {
  enum Kind { kOpenScope, kCloseScope, kLabel, kDeclaration, kInstruction };
  Kind kind;
  llvm::StringRef text;
  llvm::StringRef name = {};   // The label, the declared type, or the opcode with its modifiers.
  llvm::StringRef guard = {};  // The "p" or "!p" after an "@".
  llvm::SmallVector<PtxOperand, 4> operands = {};
};

// Drops comments, and puts a single space for each run of white space.
std::string tidy_ptx(llvm::StringRef text);

// Takes tidy text. What is malformed becomes an instruction or operand that nothing knows.
std::vector<PtxStatement> parse_ptx(llvm::StringRef text);

}  // namespace hostrpc::cpu
