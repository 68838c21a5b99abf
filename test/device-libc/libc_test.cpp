// Compares the device's C functions with glibc's. Every buffer touches a guard page.
#include "device-rt/libc/libc.h"

#include <gtest/gtest.h>
#include <strings.h>

#include <algorithm>
#include <cctype>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <cwchar>
#include <memory>
#include <random>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "test/device-libc/guarded_page.h"

namespace hostrpc::test {
namespace {

using namespace std::string_literals;

#define EXPECT_AS_GLIBC(name, ...) EXPECT_EQ(__hostrpc_libc_##name(__VA_ARGS__), name(__VA_ARGS__))

// The arguments may name `to`, a buffer that starts as `initial`.
#define EXPECT_WRITES_AS_GLIBC(initial, name, ...)                                            \
  EXPECT_EQ(effect_on(initial, [&](auto *to) { return __hostrpc_libc_##name(__VA_ARGS__); }), \
            effect_on(initial, [&](auto *to) { return name(__VA_ARGS__); }))                  \
      << #name

template <typename Char>
class RandomInput : public testing::Test {
 protected:
  using String = std::basic_string<Char>;

  // Runs `check` on many pairs of strings, which often share a prefix or contain one another.
  template <typename Check>
  void for_each_input(Check check) {
    for (int round = 0; round < 4000 && !HasFailure(); ++round) {
      SCOPED_TRACE(round);
      edge_ = round % 4 == 0 ? Edge::kStart : Edge::kEnd;
      first_ = random_string(below(2) == 0 ? 5 : 70);
      const size_t start = below(2) == 0 ? 0 : below(first_.size() + 1);
      second_ = first_.substr(start, below(first_.size() + 2)) + random_string(below(3));
      if (!second_.empty() && below(4) == 0) second_[below(second_.size())] = random_char();
      wanted_ = below(8) == 0 ? 0 : random_char();
      limit_ = below(first_.size() + 4);
      check(first_page_.place(terminated(first_), edge_),
            second_page_.place(terminated(second_), edge_));
    }
  }

  // The first `limit_` characters have no terminator after them.
  Char *first_up_to_limit() {
    return first_page_.place(terminated(first_).substr(0, limit_), edge_);
  }
  Char *second_up_to_limit() {
    return second_page_.place(terminated(second_).substr(0, limit_), edge_);
  }

  // Arrays of exactly `limit_` characters, which may have zeroes inside.
  Char *first_array() { return first_page_.place(array_from(first_), edge_); }
  Char *second_array() { return second_page_.place(array_from(second_), edge_); }

  // Returns the result of `write`, and what it left in the buffer.
  template <typename Write>
  std::pair<const void *, String> effect_on(const String &initial, Write write) {
    Char *to = target_page_.place(initial, edge_);
    const void *result = nullptr;
    if constexpr (std::is_void_v<decltype(write(to))>) {
      write(to);
    } else {
      result = write(to);
    }
    return {result, String(to, initial.size())};
  }

  static String terminated(const String &text) { return text + Char{0}; }
  static String room_for(size_t count) { return String(count, '#'); }
  size_t below(size_t bound) { return random_() % bound; }

  String first_;
  String second_;
  Char wanted_ = 0;
  size_t limit_ = 0;

 private:
  // Few characters, so that matches are common, and those at the edges of each range.
  Char random_char() {
    constexpr int kCommon[] = {'a', 'A', 'b', ','};
    constexpr int kNarrow[] = {1, '@', 'Z', '[', '`', 'z', '{', 0x7F, 0x80, 0xC1, 0xE1, 0xFF};
    constexpr int kWide[] = {1, 0x100, 0x161, 0x10FFFF, INT_MAX, INT_MIN, -1};
    if (below(4) != 0) return static_cast<Char>(kCommon[below(std::size(kCommon))]);
    return static_cast<Char>(sizeof(Char) == 1 ? kNarrow[below(std::size(kNarrow))]
                                               : kWide[below(std::size(kWide))]);
  }

  String random_string(size_t longest) {
    String text(below(longest + 1), 0);
    for (Char &c : text) c = random_char();
    return text;
  }

  String array_from(const String &text) const {
    String array = terminated(text) + first_;
    array.resize(limit_);
    return array;
  }

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  Edge edge_ = Edge::kEnd;
  GuardedPage first_page_;
  GuardedPage second_page_;
  GuardedPage target_page_;
};

using Narrow = RandomInput<char>;
using Wide = RandomInput<wchar_t>;

// For some comparisons, the size of glibc's result varies with the processor and the addresses.
int sign(int value) { return (value > 0) - (value < 0); }

TEST_F(Narrow, MeasuresAndCompares) {
  for_each_input([&](const char *first, const char *second) {
    EXPECT_AS_GLIBC(strlen, first);
    EXPECT_AS_GLIBC(strcmp, first, second);
    EXPECT_AS_GLIBC(strcasecmp, first, second);
    EXPECT_AS_GLIBC(strnlen, first, SIZE_MAX - limit_);
    EXPECT_AS_GLIBC(strncmp, first, second, SIZE_MAX - limit_);
    EXPECT_AS_GLIBC(strnlen, first_up_to_limit(), limit_);
    EXPECT_AS_GLIBC(strncmp, first_up_to_limit(), second_up_to_limit(), limit_);
    EXPECT_AS_GLIBC(strncasecmp, first_up_to_limit(), second_up_to_limit(), limit_);
  });
}

TEST_F(Narrow, ComparesBytesByTheirDifference) {
  for_each_input([&](const char *, const char *) {
    const auto *left = reinterpret_cast<unsigned char *>(first_array());
    const auto *right = reinterpret_cast<unsigned char *>(second_array());
    const auto [in_left, in_right] = std::mismatch(left, left + limit_, right);
    const int difference = in_left != left + limit_ ? *in_left - *in_right : 0;
    EXPECT_EQ(sign(difference), sign(memcmp(left, right, limit_)));
    EXPECT_EQ(__hostrpc_libc_memcmp(left, right, limit_), difference);
    EXPECT_EQ(__hostrpc_libc_bcmp(left, right, limit_), difference);
  });
}

TEST_F(Narrow, FindsBytes) {
  for_each_input([&](const char *text, const char *) {
    const int wanted = wanted_ + 256 * static_cast<int>(below(3));  // Only the low byte counts.
    EXPECT_AS_GLIBC(strchr, text, wanted);
    EXPECT_AS_GLIBC(strchrnul, text, wanted);
    EXPECT_AS_GLIBC(strrchr, text, wanted);
    EXPECT_AS_GLIBC(index, text, wanted);
    EXPECT_AS_GLIBC(rindex, text, wanted);
    if (strchr(text, wanted) != nullptr) {
      EXPECT_AS_GLIBC(rawmemchr, text, wanted);
      EXPECT_AS_GLIBC(memchr, text, wanted, first_.size() + 100);  // It must stop at the match.
    }
    EXPECT_AS_GLIBC(memchr, first_array(), wanted, limit_);
    EXPECT_AS_GLIBC(memrchr, first_array(), wanted, limit_);
  });
}

TEST_F(Narrow, FindsRunsAndSets) {
  for_each_input([&](const char *text, const char *other) {
    EXPECT_AS_GLIBC(strstr, text, other);
    EXPECT_AS_GLIBC(strcasestr, text, other);
    EXPECT_AS_GLIBC(strspn, text, other);
    EXPECT_AS_GLIBC(strcspn, text, other);
    EXPECT_AS_GLIBC(strpbrk, text, other);
    EXPECT_AS_GLIBC(memmem, first_array(), limit_, other, second_.size());
    EXPECT_AS_GLIBC(memmem, first_array(), limit_, other, second_.size() + 1);
    EXPECT_AS_GLIBC(memmem, first_array(), limit_, second_array(), limit_);
  });
}

TEST_F(Narrow, CopiesStrings) {
  for_each_input([&](const char *from, const char *) {
    const String start = terminated(second_);
    EXPECT_WRITES_AS_GLIBC(room_for(first_.size() + 1), strcpy, to, from);
    EXPECT_WRITES_AS_GLIBC(room_for(first_.size() + 1), stpcpy, to, from);
    EXPECT_WRITES_AS_GLIBC(start + room_for(first_.size()), strcat, to, from);
    EXPECT_WRITES_AS_GLIBC(room_for(limit_), strncpy, to, first_up_to_limit(), limit_);
    EXPECT_WRITES_AS_GLIBC(room_for(limit_), stpncpy, to, first_up_to_limit(), limit_);
    EXPECT_WRITES_AS_GLIBC(start + room_for(limit_), strncat, to, first_up_to_limit(), limit_);
  });
}

// glibc has these two only from 2.38 on.
TEST_F(Narrow, TruncatesWithStrlcpyAndStrlcat) {
  const auto expect = [&](auto function, const String &initial, const char *from, size_t result,
                          const String &written) {
    const auto write = [&](char *to) { EXPECT_EQ(function(to, from, initial.size()), result); };
    EXPECT_EQ(effect_on(initial, write).second, written);
  };
  expect(__hostrpc_libc_strlcpy, "", "abc", 3, "");
  expect(__hostrpc_libc_strlcpy, "#", "abc", 3, "\0"s);
  expect(__hostrpc_libc_strlcpy, "###", "abc", 3, "ab\0"s);
  expect(__hostrpc_libc_strlcpy, "####", "abc", 3, "abc\0"s);
  expect(__hostrpc_libc_strlcpy, "#####", "abc", 3, "abc\0#"s);
  expect(__hostrpc_libc_strlcpy, "##", "", 0, "\0#"s);
  expect(__hostrpc_libc_strlcat, "", "abc", 3, "");
  expect(__hostrpc_libc_strlcat, "xy", "abc", 5, "xy");
  expect(__hostrpc_libc_strlcat, "xy\0"s, "abc", 5, "xy\0"s);
  expect(__hostrpc_libc_strlcat, "xy\0##"s, "abc", 5, "xyab\0"s);
  expect(__hostrpc_libc_strlcat, "xy\0####"s, "abc", 5, "xyabc\0#"s);
}

TEST_F(Narrow, CopiesAndFillsBytes) {
  for_each_input([&](const char *, const char *) {
    const size_t skip = below(17);
    const String room = room_for(skip + limit_ + below(2) * below(17));
    EXPECT_WRITES_AS_GLIBC(room, memcpy, to + skip, first_array(), limit_);
    EXPECT_WRITES_AS_GLIBC(room, mempcpy, to + skip, first_array(), limit_);
    EXPECT_WRITES_AS_GLIBC(room, memccpy, to + skip, first_array(), wanted_ + 256, limit_);
    EXPECT_WRITES_AS_GLIBC(room, memset, to + skip, wanted_ + 256, limit_);
    EXPECT_WRITES_AS_GLIBC(room, bzero, to + skip, limit_);  // NOLINT(bugprone-unsafe-functions)
    EXPECT_WRITES_AS_GLIBC(room, explicit_bzero, to + skip, limit_);
  });
}

TEST_F(Narrow, MovesAtEveryAlignmentAndOverlap) {
  String bytes;
  for (char c = 1; c <= 96; ++c) bytes += c;
  for (size_t source = 0; source <= 32; ++source) {
    for (size_t target = 0; target <= 32; ++target) {
      for (const size_t size : {0, 1, 3, 4, 15, 16, 17, 37, 64}) {
        EXPECT_WRITES_AS_GLIBC(bytes, memmove, to + target, to + source, size);
        // NOLINTNEXTLINE(bugprone-unsafe-functions)
        EXPECT_WRITES_AS_GLIBC(bytes, bcopy, to + source, to + target, size);
      }
    }
  }
}

TEST_F(Narrow, SplitsIntoTokens) {
  for_each_input([&](const char *, const char *delimiters) {
    // Goes on past the last token, and notes each result and position.
    const auto split = [&](auto next_token) {
      std::vector<const void *> steps;
      const auto write = [&](char *text) {
        char *position = text;
        for (size_t i = 0; i < first_.size() + 3; ++i) {
          steps.push_back(next_token(i == 0 ? text : nullptr, delimiters, &position));
          steps.push_back(position);
        }
      };
      const String left = effect_on(terminated(first_), write).second;
      return std::pair(steps, left);
    };
    EXPECT_EQ(split(__hostrpc_libc_strtok_r), split(strtok_r));
    EXPECT_EQ(split([](auto, auto set, char **next) { return __hostrpc_libc_strsep(next, set); }),
              split([](auto, auto set, char **next) { return strsep(next, set); }));
  });
}

template <typename T>
auto owned(T *block) {
  return std::unique_ptr<T, void (*)(void *)>(block, free);
}

TEST_F(Narrow, Duplicates) {
  for_each_input([&](const char *text, const char *) {
    EXPECT_STREQ(owned(__hostrpc_libc_strdup(text)).get(), owned(strdup(text)).get());
    EXPECT_STREQ(owned(__hostrpc_libc_strndup(first_up_to_limit(), limit_)).get(),
                 owned(strndup(first_up_to_limit(), limit_)).get());
  });
}

TEST(Calloc, ZeroesMemoryThatWasUsed) {
  memset(owned(malloc(91)).get(), 1, 91);
  const auto block = owned(static_cast<char *>(__hostrpc_libc_calloc(7, 13)));
  EXPECT_EQ(std::string(block.get(), 91), std::string(91, 0));
}

TEST(Calloc, FailsWhenTheSizeIsTooLarge) {
  EXPECT_EQ(__hostrpc_libc_calloc(SIZE_MAX / 2 + 2, 2), nullptr);
  EXPECT_EQ(__hostrpc_libc_calloc(SIZE_MAX / 2, 1), nullptr);
}

// A quadratic search would take minutes.
TEST(Search, StaysLinearOnRepetitiveText) {
  const std::string needle = std::string(500'000, 'a') + 'b';
  const std::string text = std::string(500'000, 'a') + needle;
  const char *match = text.data() + 500'000;
  EXPECT_EQ(__hostrpc_libc_strstr(text.c_str(), needle.c_str()), match);
  EXPECT_EQ(__hostrpc_libc_strcasestr(text.c_str(), needle.c_str()), match);
  EXPECT_EQ(__hostrpc_libc_memmem(text.data(), text.size(), needle.data(), needle.size()), match);
}

// The Thue-Morse word and its complement have the same hash in any odd radix.
TEST(Search, IsNotFooledByEqualHashes) {
  std::string text;
  std::string needle;
  for (unsigned i = 0; i < 1024; ++i) {
    text += "ab"[__builtin_parity(i)];
    needle += "ba"[__builtin_parity(i)];
  }
  EXPECT_EQ(__hostrpc_libc_strstr(text.c_str(), needle.c_str()), nullptr);
}

TEST_F(Wide, MeasuresComparesAndFinds) {
  for_each_input([&](const wchar_t *first, const wchar_t *second) {
    EXPECT_AS_GLIBC(wcslen, first);
    EXPECT_AS_GLIBC(wcschr, first, wanted_);
    EXPECT_AS_GLIBC(wcsrchr, first, wanted_);
    EXPECT_EQ(__hostrpc_libc_wcscmp(first, second), sign(wcscmp(first, second)));
    first = first_up_to_limit();
    second = second_up_to_limit();
    EXPECT_AS_GLIBC(wcsnlen, first, limit_);
    EXPECT_EQ(__hostrpc_libc_wcsncmp(first, second, limit_), sign(wcsncmp(first, second, limit_)));
    first = first_array();
    second = second_array();
    EXPECT_AS_GLIBC(wmemchr, first, wanted_, limit_);
    EXPECT_EQ(__hostrpc_libc_wmemcmp(first, second, limit_), sign(wmemcmp(first, second, limit_)));
  });
}

TEST_F(Wide, CopiesAndFills) {
  for_each_input([&](const wchar_t *from, const wchar_t *) {
    EXPECT_WRITES_AS_GLIBC(room_for(first_.size() + 1), wcscpy, to, from);
    EXPECT_WRITES_AS_GLIBC(terminated(second_) + room_for(first_.size()), wcscat, to, from);
    EXPECT_WRITES_AS_GLIBC(room_for(limit_), wcsncpy, to, first_up_to_limit(), limit_);
    EXPECT_WRITES_AS_GLIBC(room_for(limit_), wmemcpy, to, first_array(), limit_);
    EXPECT_WRITES_AS_GLIBC(room_for(limit_), wmemset, to, wanted_, limit_);
    const size_t shift = below(first_.size() + 1);
    EXPECT_WRITES_AS_GLIBC(first_, wmemmove, to + shift, to, first_.size() - shift);
    EXPECT_WRITES_AS_GLIBC(first_, wmemmove, to, to + shift, first_.size() - shift);
  });
}

TEST(Bits, FindsTheLowestSetBit) {
  for (int shift = 0; shift <= 64; ++shift) {
    const auto value = static_cast<long long>(shift < 64 ? ~0ULL << shift : 0);
    EXPECT_AS_GLIBC(ffs, static_cast<int>(value));
    EXPECT_AS_GLIBC(ffsl, value);
    EXPECT_AS_GLIBC(ffsll, value);
  }
}

TEST(Ctype, ClassifiesEveryChar) {
  for (int c = -128; c <= 255; ++c) {
    SCOPED_TRACE(c);
    EXPECT_AS_GLIBC(isalnum, c);
    EXPECT_AS_GLIBC(isalpha, c);
    EXPECT_AS_GLIBC(isblank, c);
    EXPECT_AS_GLIBC(iscntrl, c);
    EXPECT_AS_GLIBC(isdigit, c);
    EXPECT_AS_GLIBC(isgraph, c);
    EXPECT_AS_GLIBC(islower, c);
    EXPECT_AS_GLIBC(isprint, c);
    EXPECT_AS_GLIBC(ispunct, c);
    EXPECT_AS_GLIBC(isspace, c);
    EXPECT_AS_GLIBC(isupper, c);
    EXPECT_AS_GLIBC(isxdigit, c);
  }
}

TEST(Ctype, ConvertsAnyInt) {
  std::vector<int> values{INT_MIN, INT_MAX};
  for (int c = -600; c <= 600; ++c) values.push_back(c);
  for (const int c : values) {
    SCOPED_TRACE(c);
    EXPECT_AS_GLIBC(isascii, c);
    EXPECT_AS_GLIBC(toascii, c);
    EXPECT_AS_GLIBC(tolower, c);
    EXPECT_AS_GLIBC(toupper, c);
  }
}

}  // namespace
}  // namespace hostrpc::test
