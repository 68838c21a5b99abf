// Recognises the C++ library's streams and containers, also inside other types.
#pragma once

#include <clang/AST/DeclCXX.h>

namespace hostrpc::frontend {

// The definition of the class, or of the class that the type is an array of. Otherwise null.
const clang::CXXRecordDecl *class_of(clang::QualType type);
llvm::SmallVector<clang::QualType> type_arguments(const clang::CXXRecordDecl &record);

// A class of the C++ library's streams, or one derived from them.
bool is_stream(clang::QualType type);
// A class of the C++ library that keeps its elements in std::allocator's memory, or wraps one.
bool is_container(clang::QualType type);
bool is_iterator(clang::QualType type);
// Whether the class, or a base or member of it, passes the test.
bool has_part(clang::QualType type, llvm::function_ref<bool(clang::QualType)> test);
// Whether some part is a stream or a container.
bool has_library_part(clang::QualType type);
// The type without any pointer, reference or array around it.
clang::QualType innermost(clang::QualType type);
// One of the functions through which the library's headers throw.
bool is_thrower(const clang::FunctionDecl &function);

}  // namespace hostrpc::frontend
