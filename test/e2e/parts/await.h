// Lets a test wait for the state that it needs. A sleep may end before that state is reached, and
// the test then fails on a busy machine, or passes without having tested anything.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

constexpr std::chrono::seconds kAsLongAsAHang{40};

// Returns once `holds()`. Ends the process, naming `state`, if that takes as long as a hang.
template <typename Condition>
void await(const char *state, Condition holds) {
  constexpr int kNeverReached = 70;
  const auto deadline = std::chrono::steady_clock::now() + kAsLongAsAHang;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) {
      dprintf(STDERR_FILENO, "the test waited in vain until %s\n", state);
      _exit(kNeverReached);
    }
    usleep(100);
  }
}

// One of a thread's files in /proc, or nothing if the thread is gone. This takes no lock of stdio.
inline std::string thread_file(pid_t thread, const char *name, pid_t process = getpid()) {
  const std::string path =
      "/proc/" + std::to_string(process) + "/task/" + std::to_string(thread) + "/" + name;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  std::string text;
  char piece[4096];
  for (ssize_t bytes = 0; (bytes = read(file, piece, sizeof piece)) > 0;) text.append(piece, bytes);
  close(file);
  return text;
}

inline bool shows_sleep(const std::string &status) {
  return status.find("\nState:\tS") != std::string::npos;
}

// A thread that has been woken is not asleep, however long it has to wait for a core.
inline bool is_asleep(pid_t thread) { return shows_sleep(thread_file(thread, "status")); }

// How often each thread but the caller has left its core, unless one of them is awake.
inline std::optional<std::string> switches_of_sleepers(pid_t process) {
  DIR *threads = opendir(("/proc/" + std::to_string(process) + "/task").c_str());
  if (threads == nullptr) return std::nullopt;
  std::optional<std::string> switches = "";
  while (const dirent *entry = readdir(threads)) {
    const auto thread = static_cast<pid_t>(strtol(entry->d_name, nullptr, 10));
    if (thread == 0 || thread == gettid()) continue;
    const std::string status = thread_file(thread, "status", process);
    const size_t counts = status.find("\nvoluntary_ctxt_switches");
    if (!shows_sleep(status) || counts == std::string::npos) {
      switches.reset();
      break;
    }
    *switches += entry->d_name + status.substr(counts);
  }
  closedir(threads);
  return switches;
}

// Whether all threads but the caller were asleep at one moment. Each has then gone as far as it
// can, whereas a single sleeping thread may only be waiting for a lock that is about to be free.
inline bool is_at_rest(pid_t process = getpid()) {
  const std::optional<std::string> first = switches_of_sleepers(process);
  return first && first == switches_of_sleepers(process);
}
