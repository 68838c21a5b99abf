#include "host-rt/base/settings.h"

#include <gmock/gmock.h>

#include <map>

namespace hostrpc::settings_test {
namespace {

using namespace std::chrono_literals;

class WithSettings : public testing::Test {
 protected:
  WithSettings() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
  ~WithSettings() override { unset_all(); }

  void set(const std::string &name, const char *value) {
    setenv(names.emplace_back("HOSTRPC_" + name).c_str(), value, 1);
  }
  void unset_all() {
    for (const std::string &name : names) unsetenv(name.c_str());
  }

  std::vector<std::string> names;
};

TEST_F(WithSettings, EachIsRead) {
  set("THREADS", "7");
  set("STUCK_SECONDS", "0.25");
  set("EXIT_SECONDS", "60");
  set("FLUSH", "line");
  set("STATS", "1");
  set("TRACE", "a b.json");
  set("AFFINITY", "off");
  set("WAIT", "spin");
  set("RESULT_MIB", "9");
  set("RING_SLOTS", "2");
  set("POLL_DELAY", "0");
  set("WRAP_AFTER", "100");
  const Settings settings = Settings::read();
  EXPECT_EQ(settings.poll_delay, 0U);
  EXPECT_EQ(std::tuple(settings.threads, settings.stuck_time, settings.exit_time),
            std::tuple(7U, 250ms, 60s));
  EXPECT_TRUE(settings.flushes_lines && settings.prints_statistics && !settings.binds_threads);
  EXPECT_TRUE(settings.spins);
  EXPECT_EQ(settings.trace_file, "a b.json");
  EXPECT_EQ(std::tuple(settings.result_bytes, settings.ring_slots, settings.wrap_after),
            std::tuple(9U << 20, 2U, 100U));
  EXPECT_THAT(describe_unknown_settings(), testing::IsEmpty());
}

TEST_F(WithSettings, ABadValueEndsTheProcessWithItsName) {
  const std::map<std::string, std::vector<const char *>> bad = {
      {"THREADS", {"", "0", "-1", "2x", " 2", "1.5", "513", "4294967298"}},
      {"STUCK_SECONDS", {"0", "nan", "inf", "1s"}},
      {"EXIT_SECONDS", {"-1"}},
      {"FLUSH", {"1"}},
      {"STATS", {"yes"}},
      {"TRACE", {""}},
      {"AFFINITY", {"0"}},
      {"WAIT", {"sleep"}},
      {"RESULT_MIB", {"0", "99999999"}},
      {"RING_SLOTS", {"0"}},
      {"POLL_DELAY", {"-1", "300ns"}},
      {"WRAP_AFTER", {"soon"}}};
  for (const auto &[name, values] : bad) {
    for (const char *value : values) {
      set(name, value);
      EXPECT_EXIT(Settings::read(), testing::ExitedWithCode(1),
                  "HOSTRPC_" + name + " must be .*, not '" + value + "'");
    }
    unset_all();
  }
}

TEST_F(WithSettings, AnUnknownNameIsReportedWithTheOneThatIsNearIt) {
  set("THREAD", "2");
  set("NOTHING_LIKE_ONE", "1");
  EXPECT_THAT(describe_unknown_settings(),
              testing::UnorderedElementsAre(
                  "HOSTRPC_THREAD is no setting, and is ignored; did you mean HOSTRPC_THREADS?",
                  "HOSTRPC_NOTHING_LIKE_ONE is no setting, and is ignored"));
}

}  // namespace
}  // namespace hostrpc::settings_test
