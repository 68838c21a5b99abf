// Keeps the table of allocations for OpenMP. libomptarget allocates for map clauses by itself, and
// tells only a tool (OMPT) of that.
#pragma once

#include <cstdint>

namespace hostrpc::openmp {

// An ompt_start_tool_result_t.
void *allocation_tool();

void note_free(uint64_t base);

}  // namespace hostrpc::openmp
