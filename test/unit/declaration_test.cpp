#include "host-rt/modules/declaration.h"

#include <gmock/gmock.h>

namespace hostrpc::modules {
namespace {

Declaration one(std::string_view text) { return parse_declarations(text).at(0); }

TEST(Declarations, AreReadAsCReadsThem) {
  const std::pair<const char *, const char *> cases[] = {
      {"void f(void)", "void ()"},
      {"extern unsigned f();", "uint32_t ()"},
      {"long unsigned int f(short int a, int signed, long long b)",
       "uint64_t (int16_t, int32_t, int64_t)"},
      {"float f(char const *const name, double *__restrict out)", "float (const char *, double *)"},
      {"char *const *f(const char **, char *argv[], const float m[3])",
       "const void * * (void * *, void * *, const float *)"},
      {"size_t f(FILE *, const struct stat *s, ...)", "uint64_t (struct *, const struct *, ...)"},
      {"bool f(int (*compare)(const void *, int (*)(void)), uint8_t)",
       "uint8_t (struct *, uint8_t)"},
      {"void f(float *__restrict__ a, float b[3][3], const float (*c)[3])",
       "void (float *, struct *, const struct *)"},
      {"/* a */ int // b\n f(int /* c */)", "int32_t (int32_t)"}};
  for (const auto &[text, type] : cases) {
    EXPECT_EQ(one(text).name, "f");
    EXPECT_EQ(one(text).type_text(), type) << text;
  }
  EXPECT_EQ(parse_declarations(";int a();; int b(int);\n").size(), 2);
}

TEST(Declarations, AreReadHoweverTheyWereSaved) {
  for (const char *text :
       {"\xEF\xBB\xBFint a(); // one\nlong b(int);\n", "int a(); // one\r\nlong b(int);\r\n",
        "int a(); // one\rlong b(int);\r", "\xEF\xBB\xBFint a();\n\xEF\xBB\xBFlong b(int) // two",
        "int\ta();\f\vlong b(int) /* \xB5m, \xC2\xB5m */"}) {
    const std::vector<Declaration> found = parse_declarations(text);
    ASSERT_EQ(found.size(), 2) << text;
    EXPECT_EQ(found[0].name + ", " + found[1].type_text(), "a, int64_t (int32_t)");
  }
}

TEST(Declarations, NameWhatIsWrong) {
  const std::pair<const char *, const char *> cases[] = {
      {"int (int)", "expected the function's name"},
      {"int f(int", "of 'f', at the end: expected ','"},
      {"int f(int,)", "at ')': expected a type"},
      {"int f(...)", "expected a type"},
      {"int f(int, ..., int)", "expected ')'"},
      {"int f(int, void)", "cannot be void"},
      {"int f(int a[)", "expected ']'"},
      {"int f() int g()", "expected ';'"},
      {"int f(struct point p)", "'point' cannot be passed by name"},
      {"long double f()", "'double long' cannot be passed by name"},
      {"double f(double complex)", "'complex double' cannot be passed by name"},
      {"int f(float _Complex z)", "cannot be passed by name"},
      {"unsigned __int128 f()", "cannot be passed by name"},
      {"int f(\xff)", "at byte 0xFF: expected a type"},
      {"int\xC2\xA0g()", "at byte 0xC2: expected the function's name. Outside comments"},
      {"\xFF\xFEi", "save the text as UTF-8"},
      {"int f(int /* size)", "of 'f', at '/*': this comment has no '*/'"},
      {"int f();\r\n/*/ int g();", "line 2, in a declaration, at '/*': this comment has no '*/'"},
      {"int f();\r\rint g(", "line 3, in the declaration of 'g', at the end"}};
  for (const auto &mistake : cases) {
    EXPECT_THAT([&] { parse_declarations(mistake.first); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(mistake.second)))
        << mistake.first;
  }
}

TEST(Declarations, AcceptOnlyCallsThatPassWhatTheyTake) {
  const Declaration declared = one("int f(const float *, void *, char *, long)");
  EXPECT_TRUE(declared.accepts(one("int f(float *, double *, uint8_t *, long long)")));
  for (const char *other :
       {"void f(const float *, void *, char *, long)", "int f(const int *, void *, char *, long)",
        "int f(const float *, const void *, char *, long)",
        "int f(const float *, long, char *, long)", "int f(const float *, void *, char *, double)",
        "int f(const float *, void *, char *, unsigned long)",
        "int f(const float *, void *, char *, long, ...)",
        "int f(const float *, void *, char *)"}) {
    EXPECT_FALSE(declared.accepts(one(other))) << other;
  }
}

}  // namespace
}  // namespace hostrpc::modules
