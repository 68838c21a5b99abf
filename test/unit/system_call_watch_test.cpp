#include "host-rt/base/system_call_watch.h"

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "host-rt/base/address_space.h"

namespace hostrpc {
namespace {

class SystemCallWatchTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!SystemCallWatch().is_on()) GTEST_SKIP() << "Linux offers no syscall user dispatch here";
  }

  static bool is_blocked(int signal) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    return sigismember(&mask, signal) == 1;
  }

  static void set_blocked(int signal, bool blocks) {
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, signal);
    pthread_sigmask(blocks ? SIG_BLOCK : SIG_UNBLOCK, &mask, nullptr);
  }
};

TEST_F(SystemCallWatchTest, KeepsResultsAndSeesOnlyABadAddress) {
  const SystemCallWatch watch;
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  errno = EDOM;
  EXPECT_EQ(write(ends[1], "ab", 2), 2);
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(close(-1), -1);
  EXPECT_EQ(errno, EBADF);
  EXPECT_FALSE(host_can_read(8));
  EXPECT_FALSE(watch.saw_bad_address());
  EXPECT_EQ(syscall(SYS_read, ends[0], 8, 2), -1);
  EXPECT_EQ(errno, EFAULT);
  for (const int end : ends) close(end);
  EXPECT_TRUE(watch.saw_bad_address());
}

TEST_F(SystemCallWatchTest, KeepsTheMaskThatTheCodeSets) {
  {
    const SystemCallWatch watch;
    EXPECT_FALSE(is_blocked(SIGPIPE));
    set_blocked(SIGPIPE, true);
    EXPECT_TRUE(is_blocked(SIGPIPE));
    EXPECT_TRUE(watch.is_on());
  }
  EXPECT_TRUE(is_blocked(SIGPIPE));
  EXPECT_FALSE(is_blocked(SIGINT));
  set_blocked(SIGPIPE, false);
}

TEST_F(SystemCallWatchTest, LetsTheCodeStartThreadsAndProcesses) {
  bool is_blocked_in_thread = true;
  {
    const SystemCallWatch watch;
    std::thread([&] { is_blocked_in_thread = is_blocked(SIGINT); }).join();
  }
  EXPECT_FALSE(is_blocked_in_thread);
  {
    const SystemCallWatch watch;
    // NOLINTNEXTLINE(bugprone-command-processor): host functions call it, and it blocks signals.
    const int status = std::system("exit 7");
    EXPECT_EQ(WEXITSTATUS(status), 7);
  }
  EXPECT_FALSE(is_blocked(SIGINT));
}

TEST_F(SystemCallWatchTest, LetsAHandlerThatBlocksAllSignalsMakeSystemCalls) {
  static volatile sig_atomic_t parent;
  parent = 0;
  struct sigaction action{};
  struct sigaction before{};
  action.sa_handler = [](int /*signal*/) { parent = getppid(); };
  sigfillset(&action.sa_mask);
  sigaction(SIGALRM, &action, &before);
  {
    const SystemCallWatch watch;
    const itimerval soon{{}, {0, 1000}};
    setitimer(ITIMER_REAL, &soon, nullptr);
    // The signal comes while the code is in no system call.
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
    while (std::chrono::steady_clock::now() < end) {
    }
    while (parent == 0) usleep(1000);
  }
  EXPECT_EQ(parent, getppid());
  sigaction(SIGALRM, &before, nullptr);
}

}  // namespace
}  // namespace hostrpc
