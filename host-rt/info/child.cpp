#include "host-rt/info/child.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <sstream>
#include <thread>

#include "host-rt/base/fatal.h"

namespace hostrpc::info {
namespace {

int checked(int result, const char *action) {
  if (result < 0) throw Error(std::string(action) + ": " + std::strerror(errno));
  return result;
}

std::string wait_for_child(pid_t child, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  int status = 0;
  while (checked(waitpid(child, &status, WNOHANG), "cannot wait for a process") == 0) {
    if (std::chrono::steady_clock::now() > deadline) {
      // The child is not waited for, as a process that hangs inside a driver may never end.
      kill(child, SIGKILL);
      return "no answer in " + std::to_string(limit.count()) + " s";
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  if (WIFSIGNALED(status)) return strsignal(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : "exit status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace

std::vector<std::string> Outcome::lines() const {
  std::vector<std::string> all;
  std::istringstream text(output);
  for (std::string line; std::getline(text, line);) {
    if (!line.empty()) all.push_back(line);
  }
  return all;
}

Outcome run_in_child(const std::function<int()> &work, std::chrono::seconds limit) {
  const int output = checked(memfd_create("output", MFD_CLOEXEC), "cannot make a file in memory");
  std::fflush(nullptr);
  const pid_t child = checked(fork(), "cannot start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    try {
      std::exit(work());
    } catch (const Error &error) {
      std::puts(error.what());
      std::exit(1);
    }
  }
  Outcome outcome;
  outcome.failure = wait_for_child(child, limit);
  char piece[4096];
  const auto read_on = [&] {
    return pread(output, piece, sizeof piece, std::ssize(outcome.output));
  };
  for (ssize_t size = read_on(); size > 0; size = read_on()) outcome.output.append(piece, size);
  close(output);
  return outcome;
}

Outcome run_command(Command command, std::chrono::seconds limit) {
  const auto replace_process = [&] {
    std::vector<char *> words;
    for (std::string &word : command) words.push_back(word.data());
    words.push_back(nullptr);
    execv(words[0], words.data());
    std::perror(words[0]);
    return 127;
  };
  return run_in_child(replace_process, limit);
}

}  // namespace hostrpc::info
