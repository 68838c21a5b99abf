// Notices exit ahead of the program's handlers, and lets it go on only if no kernel is running.
// Otherwise the process leaves, as leaving.h describes.
#pragma once

namespace hostrpc {

// Once, at the first launch.
void watch_for_exit();
// At each. An exit handler's kernels must end before the next handler runs.
void note_launch();

// For a service thread, on which a host function may call exit. It takes the loader's lock.
void watch_for_exit_on_this_thread();

// For the calls of exit that the link could redirect. Only these can be kept from entering the C
// library, which from glibc 2.41 on holds a second exit back for ever.
void before_exit(int status);

// Leaves though no kernel runs.
[[noreturn]] void exit_before_teardown(int status);

}  // namespace hostrpc
