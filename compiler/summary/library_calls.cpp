#include "compiler/summary/library_calls.h"

#include <llvm/Support/Regex.h>

#include "common/format/format.h"

namespace hostrpc::summary {
namespace {

using contracts::PointerEffects;

bool may_print_address(llvm::StringRef format) {
  static const llvm::Regex conversion("%[^a-zA-Z%]*p");
  return conversion.match(format);
}

class AppliedCall {
 public:
  AppliedCall(const KnownCall &call, llvm::ArrayRef<Objects> arguments, MemoryModel &memory)
      : call_(call), arguments_(arguments), memory_(memory) {}

  Objects apply(const Objects &block) {
    if (call_.is_unseen) memory_.run_unseen_code();
    memory_.summary().reads_errno |= call_.reads_errno;
    memory_.summary().writes_errno |= call_.writes_errno;
    if (call_.format != Format::kNone) read_formats();
    for (size_t i = 0; i < arguments_.size(); ++i) use_argument(i);
    if (call_.copies) {
      const bool is_to_block = call_.yields == KnownCall::Yields::kNewBlock;
      const Objects &from = arguments_[is_to_block ? 0 : 1];
      memory_.access(from, &PointerEffects::reads, 1);
      memory_.store(is_to_block ? block : arguments_[0], memory_.load(from));
    }
    return result(block);
  }

 private:
  // An empty text is a format that is not known.
  void read_formats() {
    for (const unsigned number : arguments_[call_.format_operand]) {
      const MemoryModel::Object &object = memory_.object(number);
      const std::string &text =
          formats_.emplace_back(object.kind == MemoryModel::Kind::kConstant ? object.text : "");
      if (call_.format == Format::kPrintf && (text.empty() || prints_errno(text)))
        memory_.summary().reads_errno = true;
    }
  }

  // The callee may make anything of the addresses among the bytes.
  void read(const Objects &pointer) {
    memory_.access(pointer, &PointerEffects::reads, call_.alignment);
    if (call_.copies) return;
    memory_.give_to_unseen_code(memory_.load_private(pointer) - memory_.inner());
  }

  // The callee may follow the pointers that an argument came with, or copy them.
  void follow(const Objects &pointer) {
    if (!call_.copies) memory_.give_to_unseen_code(memory_.load(pointer) & memory_.inner());
  }

  void write(const Objects &pointer) {
    read(pointer);
    memory_.access(pointer, &PointerEffects::writes, call_.alignment);
    if (!call_.copies) memory_.store(pointer, memory_.anything());
  }

  // `position` counts from the format. Without one, the pointer may be any of the arguments.
  void format(const Objects &pointer, std::optional<size_t> position) {
    for (const std::string &text : formats_) {
      if (text.empty()) {
        memory_.flag(pointer, &PointerEffects::shows_address);
        write(pointer);
        continue;
      }
      const std::vector<uint64_t> values(position ? arguments_.size() - call_.format_operand - 1
                                                  : count_list_values(call_.format, text),
                                         1);
      const std::vector<Usage> usages = format_usages(call_.format, text, values);
      for (const auto [index, usage] : llvm::enumerate(usages)) {
        if (position && index != *position) continue;
        if (usage.extent != Extent::kNone || usage.problem != nullptr) {
          usage.writes() || usage.problem != nullptr ? write(pointer) : read(pointer);
        } else if (position || may_print_address(text)) {
          memory_.flag(pointer, &PointerEffects::shows_address);
        }
      }
    }
  }

  void use_argument(size_t index) {
    const Objects &pointer = arguments_[index];
    switch (call_.roles[index]) {
      case Role::kAnything:
      case Role::kStream: return memory_.give_to_unseen_code(pointer);
      case Role::kValue: return memory_.flag(pointer, &PointerEffects::shows_address);
      case Role::kRead: follow(pointer); [[fallthrough]];
      case Role::kBytesRead: return read(pointer);
      case Role::kWritten: follow(pointer); [[fallthrough]];
      case Role::kBytesWritten:
        // A user's contract does not say whether an output is an end pointer.
        if (call_.is_unseen)
          memory_.store(pointer - memory_.parameters(), all_arguments() - pointer);
        return write(pointer);
      case Role::kEnd:
        memory_.access(pointer, &PointerEffects::writes, sizeof(void *));
        return memory_.store(pointer, arguments_.front());
      case Role::kNode: return use_node(pointer);
      case Role::kKept:
        follow(pointer);
        write(pointer);
        return memory_.keep(pointer);
      case Role::kFreed: return memory_.flag(pointer, &PointerEffects::frees);
      case Role::kFormatted: return format(pointer, index - call_.format_operand - 1);
      case Role::kList: {
        // A va_list points to where the arguments are.
        const Objects area = memory_.load(pointer);
        memory_.access(pointer | area, &PointerEffects::reads, 1);
        return format(memory_.load(area), std::nullopt);
      }
    }
  }

  Objects nodes() const {
    const Objects given = all_arguments();
    return given | (memory_.reachable_from(given | memory_.load(given)) - memory_.parameters());
  }

  void use_node(const Objects &pointer) {
    memory_.access(nodes(), &PointerEffects::reads, sizeof(void *));
    if (call_.only_reads) return;
    memory_.access(pointer, &PointerEffects::writes, sizeof(void *));
    for (const MemoryModel::Flag flag : {&PointerEffects::writes, &PointerEffects::frees})
      memory_.flag(nodes() & memory_.inner(), flag);
    memory_.store(pointer, nodes());
  }

  Objects all_arguments() const {
    Objects all;
    for (const auto [role, argument] : llvm::zip(call_.roles, arguments_)) {
      if (role != Role::kValue && role != Role::kStream) all |= argument;
    }
    return all;
  }

  Objects result(const Objects &block) const {
    if (llvm::is_contained(call_.roles, Role::kNode)) return nodes();
    const Objects all = all_arguments();
    switch (call_.yields) {
      case KnownCall::Yields::kNewBlock: return block;
      case KnownCall::Yields::kLibraryState: return memory_.library();
      case KnownCall::Yields::kFirstArgument: return arguments_.front();
      case KnownCall::Yields::kAnyArgument: return all.empty() ? memory_.anything() : all;
      case KnownCall::Yields::kArgumentOrAnything: return all | memory_.anything();
      case KnownCall::Yields::kAnything: break;
    }
    return memory_.anything();
  }

  const KnownCall &call_;
  llvm::ArrayRef<Objects> arguments_;
  MemoryModel &memory_;
  std::vector<std::string> formats_;
};

}  // namespace

Objects apply_call(const KnownCall &call, llvm::ArrayRef<Objects> arguments, const Objects &block,
                   MemoryModel &memory) {
  return AppliedCall(call, arguments, memory).apply(block);
}

}  // namespace hostrpc::summary
