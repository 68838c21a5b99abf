// hostrpc::print by the route that it takes without the pass, in C++17.
// levels: 2
// nvcc:
// nvcc: -std=c++20
// stderr: ^to standard error$
#undef HOSTRPC_ORDINARY_CALLS
#include "parts/print_program.cuh"

int main() { return print_program(); }
