// Links the members of bitcode archives that a program needs.
#pragma once

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Object/Archive.h>

#include "compiler/pass/ir/bitcode.h"

namespace hostrpc::link {

// The members are asked what they define, as an archive need not have a symbol index.
class BitcodeArchives {
 public:
  explicit BitcodeArchives(llvm::Module &program) : program_(program) {}

  llvm::Error add(const std::string &path) {
    auto contents = llvm::MemoryBuffer::getFile(path);
    if (!contents) return llvm::createFileError(path, contents.getError());
    auto archive = llvm::object::Archive::create(**contents);
    if (!archive) return llvm::createFileError(path, archive.takeError());
    llvm::Error listing = llvm::Error::success();
    for (const llvm::object::Archive::Child &child : (*archive)->children(listing)) {
      if (llvm::Error error = add_member(child, path))
        return llvm::createFileError(path, std::move(error));
    }
    return listing ? llvm::createFileError(path, std::move(listing)) : llvm::Error::success();
  }

  // `prepare` sees each member just before it is linked.
  llvm::Error link_needed(llvm::function_ref<void(llvm::Module &)> prepare = {}) {
    while (Member *member = find_needed()) {
      std::unique_ptr<llvm::Module> code = std::move(member->code);
      if (llvm::Error error = code->materializeAll())
        return llvm::createFileError(member->archive, std::move(error));
      pass::adapt_to_any_processor(*code);
      // Another release of LLVM may spell the same layout differently.
      code->setDataLayout(program_.getDataLayout());
      if (prepare) prepare(*code);
      if (llvm::Linker::linkModules(program_, std::move(code)))
        return llvm::createStringError("cannot link " + member->archive);
    }
    return llvm::Error::success();
  }

 private:
  struct Member {
    std::string archive;
    std::unique_ptr<llvm::Module> code;  // Null once it is linked.
  };

  llvm::Error add_member(const llvm::object::Archive::Child &child, const std::string &path) {
    llvm::Expected<llvm::StringRef> bytes = child.getBuffer();
    if (!bytes) return bytes.takeError();
    if (llvm::identify_magic(*bytes) != llvm::file_magic::bitcode) return llvm::Error::success();
    auto code = llvm::getOwningLazyBitcodeModule(llvm::MemoryBuffer::getMemBufferCopy(*bytes, path),
                                                 program_.getContext());
    if (!code) return code.takeError();
    if ((*code)->getTargetTriple().getArch() != program_.getTargetTriple().getArch()) {
      return llvm::createStringError("it is for " + (*code)->getTargetTriple().str() +
                                     ", not for " + program_.getTargetTriple().str());
    }
    for (const llvm::GlobalValue &value : (*code)->global_values()) {
      if (!value.isDeclarationForLinker() && !value.hasLocalLinkage())
        first_definers_.try_emplace(value.getName(), members_.size());
    }
    members_.push_back({path, std::move(*code)});
    return llvm::Error::success();
  }

  Member *find_needed() {
    for (const llvm::GlobalValue &value : program_.global_values()) {
      if (!value.isDeclaration() || value.use_empty()) continue;
      const auto definer = first_definers_.find(value.getName());
      if (definer != first_definers_.end() && members_[definer->second].code)
        return &members_[definer->second];
    }
    return nullptr;
  }

  llvm::Module &program_;
  std::vector<Member> members_;
  llvm::StringMap<size_t> first_definers_;
};

}  // namespace hostrpc::link
