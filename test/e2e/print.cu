// hostrpc::print as an ordinary call. The expected text is what std::format gives.
// flags: -std=c++20
// stderr: ^to standard error$
#include "parts/print_program.cuh"

int main() { return print_program(); }
