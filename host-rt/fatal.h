// Ends the process when going on would give a wrong result.
#pragma once

#include <hostrpc/image.h>

#include <string>

namespace hostrpc {

// Flushes what was written so far, prints the message and exits with status 1. Exit handlers do not
// run, since CUDA's would wait for the kernel that is waiting for us.
[[noreturn]] void fatal(const std::string &message);
[[noreturn]] void fatal(const CallSite &site, const std::string &problem);
[[noreturn]] void fatal(const CallSite &site, const CallArgument &argument,
                        const std::string &problem);

// For a message that no device runtime would have sent.
[[noreturn]] void corrupt_message(const char *what_it_has);

}  // namespace hostrpc
