// What nvcc accepts, and clang has no option for.
#pragma once

#include <clang/Basic/FileEntry.h>

#include <memory>

namespace clang {
class ASTConsumer;
class Decl;
class FunctionDecl;
class Preprocessor;
class Sema;
class SourceLocation;
class SourceManager;
}  // namespace clang

namespace hostrpc::frontend {

// preprocessor.cpp. The toolkit's cuda_runtime.h.
clang::OptionalFileEntryRef find_runtime_header(clang::Preprocessor &preprocessor);

// respelling.cpp. To be called before the main file is read.
void respell_users_files(clang::Preprocessor &preprocessor);

// declarations.cpp. The consumer that starts all of the following.
std::unique_ptr<clang::ASTConsumer> make_lenient_consumer();

// execution_spaces.cpp. `function` has its attributes, and is yet to be matched with earlier ones.
void merge_execution_spaces(clang::Sema &sema, clang::FunctionDecl &function);
void match_unmarked_instantiations(clang::Sema &sema);

// device_pass_text.cpp. Whether the text at `place`, or a macro that makes it, is under a condition
// on __CUDA_ARCH__. The first function starts the record.
void watch_conditions(clang::Preprocessor &preprocessor);
bool depends_on_pass(const clang::SourceManager &sources, clang::SourceLocation place);

// cast_alignment.cpp. For each declaration, ahead of CodeGen.
void trust_pointer_casts(clang::Decl &decl);

// lambda_traits.cpp. Answers __nv_is_extended_device_lambda_closure_type and its like.
void answer_lambda_traits(clang::Sema &sema);

}  // namespace hostrpc::frontend
