#include <gtest/gtest.h>

#include "host-rt/reports/trace_file.h"

namespace hostrpc {
namespace {

TEST(JsonString, EscapesWhatJsonReserves) {
  EXPECT_EQ(json_string(""), R"("")");
  EXPECT_EQ(json_string(std::string_view("a\"b\\c\n\x1F\0/", 9)),
            R"("a\"b\\c\u000a\u001f\u0000/")");
}

TEST(JsonString, KeepsCharactersOfEveryLength) {
  EXPECT_EQ(json_string("\u00e9\u20ac\U0010FFFF"), "\"\u00e9\u20ac\U0010FFFF\"");
}

TEST(JsonString, ReplacesEachByteThatIsNotUtf8) {
  // A lone continuation, a cut one, an overlong form, a surrogate and one beyond Unicode.
  for (const std::string bytes :
       {"\x80", "\xE2\x82", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xFF"}) {
    std::string replaced;
    for (size_t i = 0; i < bytes.size(); ++i) replaced += "\\ufffd";
    EXPECT_EQ(json_string(bytes), '"' + replaced + '"');
    EXPECT_EQ(json_string(bytes + "z"), '"' + replaced + "z\"");
  }
}

}  // namespace
}  // namespace hostrpc
