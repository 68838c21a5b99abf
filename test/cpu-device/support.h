// What the CPU device's kernel tests share.
#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <memory>
#include <thread>
#include <vector>

#include "test/e2e/parts/await.h"

inline constexpr unsigned kAllLanes = 0xFFFFFFFF;

#define ASSERT_CUDA(call) ASSERT_EQ(call, cudaSuccess)

// Zeroed managed memory, which lasts until the reset that ends each test.
template <typename Element>
Element *managed(size_t count = 1) {
  void *memory = nullptr;
  EXPECT_EQ(cudaMallocManaged(&memory, count * sizeof(Element), cudaMemAttachGlobal), cudaSuccess);
  return static_cast<Element *>(std::memset(memory, 0, count * sizeof(Element)));
}

// The elements, once all kernels have ended.
template <typename Element>
std::vector<Element> results(const Element *elements, size_t count) {
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  return std::vector<Element>(elements, elements + count);
}

template <typename Element, typename Rule>
void expect_each(const Element *elements, int count, Rule expected) {
  const std::vector<Element> got = results(elements, count);
  for (int index = 0; index < count; ++index) {
    ASSERT_EQ(got[index], static_cast<Element>(expected(index))) << "at " << index;
  }
}

// Sets `word` to 1 once the calling thread has blocked, which its next call is expected to do.
// Should that call return instead, the word is still 0 until the thread is joined.
inline std::jthread set_when_blocked(int *word) {
  const auto is_about_to_call = std::make_shared<std::atomic<bool>>();
  std::jthread setter([=] {
    await("the caller blocks", [&] { return *is_about_to_call && is_at_rest(); });
    std::atomic_ref<int>{*word}.store(1);
  });
  *is_about_to_call = true;
  return setter;
}

// A fault lasts as long as its process, so each needs a new one. `errors` must match what it
// prints.
template <typename Body>
void in_own_process(Body body, const char *errors = "") {
  const auto run = [&] {
    body();
    // GoogleTest prints nothing in a child.
    const testing::TestResult &result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int part = 0; part < result.total_part_count(); ++part)
      std::cerr << result.GetTestPartResult(part);
    std::exit(result.Failed() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), errors);
}

class DeviceTest : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(cudaDeviceReset(), cudaSuccess); }
};
