// Binds modules that the pass has not linked to the calling thread's context. All throw an
// ApiError.
#pragma once

namespace hostrpc::modules {

void attach_module(void *module);
void attach_library(void *library);
// Those whose source files have registered themselves.
void attach_program();

}  // namespace hostrpc::modules
