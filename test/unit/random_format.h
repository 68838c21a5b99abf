// Random calls of printf: any flags on any conversion, and the values at which formatters go wrong.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <random>
#include <string>

namespace hostrpc::printing_test {

class RandomFormat {
 public:
  RandomFormat(std::mt19937_64 &random, bool is_usual) : random_(random), is_usual_(is_usual) {
    for (size_t count = below(5); count != 0; --count) {
      add_text();
      add_conversion();
    }
    add_text();
  }

  const char *text() const { return text_.c_str(); }

  // Calls `print` with the format and its values. x86-64 keeps a list's integers and reals apart,
  // so one type of call serves every format.
  template <typename Print>
  auto apply(Print print) const {
    const auto &w = words_;
    return print(text(), w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11],
                 reals_[0], reals_[1], reals_[2], reals_[3]);
  }

 private:
  size_t below(size_t count) { return random_() % count; }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  bool is_odd() { return !is_usual_ && below(8) == 0; }

  void add_text() {
    text_ += one_of({"", "", " ", "\n", "%%", "\xc3\xa9", "just sixteen ...", "seventeen of them"});
    if (is_odd()) text_.append(below(5000), 'x');
  }

  void add_amount(size_t least) {
    if (below(3) != 0) {
      text_ += std::to_string(least + (is_odd() ? below(5000) : below(25)));
      return;
    }
    text_ += '*';
    words_[num_words_++] = static_cast<uint32_t>(below(50) - 20);
  }

  void add_layout(std::string_view flags, bool may_have_precision) {
    for (size_t count = below(4); count != 0; --count) text_ += flags[below(flags.size())];
    if (below(2) == 0) add_amount(1);
    if (below(2) == 0 || !may_have_precision) return;
    text_ += '.';
    if (below(8) != 0) add_amount(0);
  }

  void add_conversion() {
    const char letter = is_odd() ? one_of({'a', 'm', 'y', '%', 'C'})
                                 : one_of({'d', 'd', 'i', 'u', 'o', 'x', 'X', 'f', 'F', 'e', 'E',
                                           'g', 'G', 's', 's', 'c', 'p'});
    const auto is_any = [&](std::string_view letters) {
      return letters.find(letter) != letters.npos;
    };
    const char *flags = is_any("scp") ? "-" : is_any("oxX") ? "-+ 0#" : "-+ 0";
    text_ += '%';
    if (below(3) != 0) add_layout(is_odd() ? "-+ 0#'I" : flags, !is_any("cp") || is_odd());
    if (is_any("diuoxX"))
      text_ += is_odd() ? "q" : one_of({"", "", "hh", "h", "l", "ll", "j", "z", "t"});
    if (is_any("fFeEgG")) text_ += one_of({"", "l"});
    text_ += letter;
    if (is_any("fFeEgGa")) reals_[num_reals_++] = real();
    if (is_any("diuoxXcpC")) words_[num_words_++] = letter == 'C' ? below(300) : integer();
    if (letter == 's') words_[num_words_++] = reinterpret_cast<uint64_t>(string());
  }

  uint64_t integer() {
    uint64_t power = 1;
    for (size_t count = below(20); count != 0; --count) power *= 10;
    const auto near =
        one_of<uint64_t>({0, power, uint64_t{1} << below(64), random_() >> below(64)});
    const uint64_t value = near + below(3) - 1;
    return below(4) == 0 ? -value : value;
  }

  double real() {
    const double power = std::pow(10.0, static_cast<double>(below(30)) - 12);
    const double tie =
        std::ldexp(static_cast<double>(below(100'000)), -static_cast<int>(below(12)));
    const double value =
        is_odd() ? one_of<double>({INFINITY, NAN, 1e-310, std::bit_cast<double>(random_())})
                 : one_of({0.0, power, std::nextafter(power, 0.0), power * 0.9999995, tie,
                           power * static_cast<double>(random_()) / 0x1p64});
    return below(3) == 0 ? -value : value;
  }

  const char *string() {
    static const std::string longest(5000, 's');
    if (is_odd()) return below(2) == 0 ? nullptr : &longest[below(longest.size())];
    return below(2) == 0 ? &longest[longest.size() - below(40)] : "100%d \xc3\xa9";
  }

  std::mt19937_64 &random_;
  bool is_usual_;  // Nothing is left to glibc.
  std::string text_;
  std::array<uint64_t, 12> words_{};
  std::array<double, 4> reals_{};
  size_t num_words_ = 0;
  size_t num_reals_ = 0;
};

}  // namespace hostrpc::printing_test
