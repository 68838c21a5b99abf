// Spellings that nvcc's parser takes and clang's does not. clang has no hook between its lexer and
// its parser, so it reads a mended copy of such a file, with the same lines.
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

#include "compiler/frontend/nvcc/leniency.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

class Respeller {
 public:
  Respeller(StringRef text, LangOptions language) : text_(text) {
    language.CUDA = true;
    Lexer lexer({}, language, text.begin(), text.begin(), text.end());
    for (Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
      words_.push_back({StringRef(lexer.getBufferLocation() - token.getLength(), token.getLength()),
                        token.isAtStartOfLine()});
    }
  }

  // Nothing if the text needs no change.
  std::optional<std::string> run() {
    for (size_t at = 0; at < words_.size(); ++at) {
      join_chevrons(at);
      escape_registers(at);
      drop_stray_unroll(at);
      name_member_template(at);
      if (word(at) == "__device__" &&
          (word(at + 1) == "__shared__" || word(at - 1) == "__shared__"))
        blank(at);
    }
    if (edits_.empty()) return std::nullopt;
    std::string mended;
    const char *done = text_.begin();
    for (const auto &[start, edit] : edits_) {
      mended.append(done, start).append(edit.text);
      done = start + edit.length;
    }
    return mended.append(done, text_.end());
  }

 private:
  struct Word {
    StringRef text;
    bool starts_line;
  };
  struct Edit {
    size_t length;
    std::string text;
  };

  StringRef word(size_t at) const { return at < words_.size() ? words_[at].text : ""; }
  void replace(size_t at, std::string text) {
    edits_[word(at).data()] = {word(at).size(), std::move(text)};
  }
  void blank(size_t at) {
    replace(at, std::string(word(at).count('\n') == 0 ? word(at).size() : 0, ' '));
  }

  // Editors that do not know CUDA write `kernel << <1, 1 >> > ()`.
  void join_chevrons(size_t at) {
    const auto join = [&](size_t first, const char *chevrons) {
      replace(first, chevrons);
      replace(first + 1, "");
    };
    const auto is_split = [&](size_t first, StringRef one, StringRef two) {
      return (word(first) == two && word(first + 1) == one) ||
             (word(first) == one && word(first + 1) == two);
    };
    if (word(at - 1) == "operator") return;
    const bool opens_split = is_split(at, "<", "<<");
    if (!opens_split && word(at) != "<<<") return;
    if (opens_split) join(at, "<<<");
    for (size_t end = at + 1; end < words_.size() && word(end) != ";"; ++end) {
      if (word(end) == ">>>" && word(end + 1) == "(") return;
      if (is_split(end, ">", ">>") && word(end + 2) == "(") return join(end, ">>>");
    }
  }

  // nvcc needs no comma in `"r"(value) "l"(address)`.
  void separate_operands(size_t colon) {
    int depth = 1;
    for (size_t at = colon; depth != 0 && !word(at).empty(); ++at) {
      if (word(at) == "(") ++depth;
      if (word(at) == ")" && --depth == 1 && word(at + 1).starts_with("\"") && word(at + 2) == "(")
        replace(at, "),");
    }
  }

  // In an asm with operands, clang wants %%laneid. `%k0` and `%l[name]` are the host's operands.
  void escape_registers(size_t at) {
    if (!llvm::is_contained({"asm", "__asm", "__asm__"}, word(at))) return;
    const size_t open = at + (word(at + 1).contains("volatile") ? 2 : 1);
    if (word(open) != "(") return;
    size_t end = open + 1;
    for (int depth = 1; !word(end).starts_with(":"); ++end) {
      if (word(end) == "(") ++depth;
      if (word(end).empty() || (word(end) == ")" && --depth == 0)) return;
    }
    separate_operands(end);
    for (size_t next = open + 1; next < end; ++next) {
      StringRef rest = word(next);
      if (!rest.ends_with("\"")) continue;
      std::string escaped;
      for (size_t sign = 0; (sign = rest.find('%')) != StringRef::npos;) {
        const size_t kept = sign + (rest[sign + 1] == '%' ? 2 : 1);
        escaped += rest.take_front(kept);
        rest = rest.drop_front(kept);
        if (kept == sign + 1 && (llvm::isAlpha(rest[0]) || rest[0] == '_') &&
            !llvm::isDigit(rest[1]) && rest[1] != '[')
          escaped += '%';
      }
      if (escaped.size() + rest.size() != word(next).size()) replace(next, escaped + rest.str());
    }
  }

  // nvcc looks into the class template to read `Vector<T>::cast<4>(x)`. clang wants `template`.
  void name_member_template(size_t at) {
    if (!word(at - 2).ends_with(">") || word(at - 1) != "::" || word(at + 1) != "<" ||
        word(at).end() != word(at + 1).begin() || word(at) == "operator")
      return;
    size_t end = at + 2;
    while (word(end) == "," || word(end) == "::" || word(end) == "*" ||
           (!word(end).empty() && (llvm::isAlnum(word(end)[0]) || word(end)[0] == '_')))
      ++end;
    if (word(end) == ">" && word(end + 1) == "(") replace(at, "template " + word(at).str());
  }

  bool is_unroll(size_t at) const {
    return word(at) == "#" && word(at + 1) == "pragma" &&
           (word(at + 2) == "unroll" || word(at + 2) == "nounroll");
  }

  size_t next_line(size_t at) const {
    do ++at;
    while (at < words_.size() && !words_[at].starts_line);
    return at;
  }

  // nvcc ignores the pragma if no loop follows, or if its count is negative. A name in capitals may
  // be a macro for a loop.
  void drop_stray_unroll(size_t at) {
    if (!is_unroll(at)) return;
    const size_t end = next_line(at);
    size_t next = end;
    while (word(next) == "#" && !is_unroll(next)) {
      if (word(next + 1).starts_with("el") || word(next + 1).starts_with("if")) return;
      next = next_line(next);
    }
    const StringRef first = word(next);
    const bool may_be_loop =
        llvm::is_contained({"for", "while", "do"}, first) ||
        (llvm::any_of(first, llvm::isUpper) && llvm::none_of(first, llvm::isLower));
    if (may_be_loop && word(at + 3) != "-") return;
    for (size_t part = at; part < end; ++part) blank(part);
  }

  StringRef text_;
  std::vector<Word> words_;
  std::map<const char *, Edit> edits_;
};

bool respell(Preprocessor &preprocessor, FileEntryRef file) {
  SourceManager &sources = preprocessor.getSourceManager();
  const std::optional<llvm::MemoryBufferRef> buffer = sources.getMemoryBufferForFileOrNone(file);
  if (!buffer) return false;
  const StringRef text = buffer->getBuffer();
  const auto has = [&](StringRef part) { return text.contains(part); };
  if (!has("<<") && !has("asm") && !has("unroll") && !has("__shared__") && !has(">::"))
    return false;
  const std::optional<std::string> mended = Respeller(text, preprocessor.getLangOpts()).run();
  if (mended)
    sources.overrideFileContents(file,
                                 llvm::MemoryBuffer::getMemBufferCopy(*mended, file.getName()));
  return mended.has_value();
}

// clang's prelude includes "cuda.h", and would get a project's own header of that name.
void name_toolkits_header(Preprocessor &preprocessor, FileEntryRef prelude) {
  constexpr StringRef kName = "\"cuda.h\"";
  SourceManager &sources = preprocessor.getSourceManager();
  const std::optional<llvm::MemoryBufferRef> buffer = sources.getMemoryBufferForFileOrNone(prelude);
  const OptionalFileEntryRef runtime = find_runtime_header(preprocessor);
  if (!buffer || !runtime || !buffer->getBuffer().contains(kName)) return;
  const auto [before, after] = buffer->getBuffer().split(kName);
  const std::string text =
      (before + "\"" + runtime->getDir().getName() + "/cuda.h\"" + after).str();
  sources.overrideFileContents(prelude,
                               llvm::MemoryBuffer::getMemBufferCopy(text, prelude.getName()));
}

class IncludeWatcher : public PPCallbacks {
 public:
  explicit IncludeWatcher(Preprocessor &preprocessor) : preprocessor_(preprocessor) {
    const SourceManager &sources = preprocessor.getSourceManager();
    seen_.insert(sources.getFileEntryForID(sources.getMainFileID()));
  }

  void InclusionDirective(SourceLocation /*hash*/, const Token & /*directive*/, StringRef name,
                          bool /*is_angled*/, CharSourceRange /*range*/, OptionalFileEntryRef file,
                          StringRef /*folder*/, StringRef /*relative*/, const Module * /*module*/,
                          bool /*is_imported*/, SrcMgr::CharacteristicKind kind) override {
    if (!file || !seen_.insert(&file->getFileEntry()).second) return;
    if (name == "__clang_cuda_runtime_wrapper.h") name_toolkits_header(preprocessor_, *file);
    if (!SrcMgr::isSystem(kind)) respell(preprocessor_, *file);
  }

 private:
  Preprocessor &preprocessor_;
  llvm::DenseSet<const FileEntry *> seen_;  // A file that is being read must keep its buffer.
};

}  // namespace

void respell_users_files(Preprocessor &preprocessor) {
  SourceManager &sources = preprocessor.getSourceManager();
  const OptionalFileEntryRef file = sources.getFileEntryRefForID(sources.getMainFileID());
  // The old id has the old size.
  if (file && respell(preprocessor, *file))
    sources.setMainFileID(sources.createFileID(*file, {}, SrcMgr::C_User));
  preprocessor.addPPCallbacks(std::make_unique<IncludeWatcher>(preprocessor));
}

}  // namespace hostrpc::frontend
