// hostrpc-info builds this with OpenMP. It succeeds if a target region can call the host.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  pid_t thread = 0;
#pragma omp target map(from : thread)
  thread = gettid();

  // On this processor the region could run the function itself, but not on another thread.
  if (thread != gettid() && tgkill(getpid(), thread, 0) == 0) return 0;
  puts("the call did not reach a service thread");
  return 1;
}
