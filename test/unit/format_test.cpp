#include "common/format/format.h"

#include <gmock/gmock.h>

namespace hostrpc {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using enum ListValue;

constexpr Usage kUnused;
constexpr Usage kWholeObject{Extent::kObject, Access::kReadWrite};

Usage text(uint64_t limit = Usage::kUnbounded) { return {Extent::kText, Access::kRead, limit}; }
Usage out_text(uint64_t room = Usage::kUnbounded) { return {Extent::kText, Access::kWrite, room}; }
Usage assigned(uint64_t size) { return {Extent::kBytes, Access::kReadWrite, size}; }

auto refused(const char *reason) { return Field(&Usage::problem, HasSubstr(reason)); }

std::vector<Usage> printed(std::string_view format, const std::vector<uint64_t> &arguments) {
  return format_usages(Format::kPrintf, format, arguments);
}

std::vector<Usage> scanned(std::string_view format, size_t count) {
  return format_usages(Format::kScanf, format, std::vector<uint64_t>(count));
}

TEST(Printf, ReadsStringsAndLeavesOtherPointersAlone) {
  EXPECT_THAT(printed("%p %%s %-08.3lld %m %s %y %#x", {0, 0, 0, 0}),
              ElementsAre(kUnused, kUnused, text(), kUnused));
}

TEST(Printf, APrecisionBoundsAString) {
  EXPECT_THAT(printed("%.3s %.s %*.*s %.*s", {0, 0, 9, 4, 0, UINT32_MAX, 0}),
              ElementsAre(text(3), text(0), kUnused, kUnused, text(4), kUnused, text()));
}

TEST(Printf, CountsAndWideStringsHaveTheirSizes) {
  EXPECT_THAT(
      printed("%hhn%hn%n%zn%w16n%wf16n", {0, 0, 0, 0, 0, 0}),
      ElementsAre(assigned(1), assigned(2), assigned(4), assigned(8), assigned(2), assigned(8)));
  EXPECT_THAT(printed("%.2ls%S", {0, 0}),
              ElementsAre(Usage{Extent::kWideText, Access::kRead, 2 * sizeof(wchar_t)},
                          Usage{Extent::kWideText}));
}

TEST(Printf, ANumberedArgumentNeedsTheMostThatAnyUseDoes) {
  EXPECT_THAT(printed("%2$.*1$s %2$.2s %2$p %3$s %3$n", {5, 0, 0}),
              ElementsAre(kUnused, text(5), kWholeObject));
}

TEST(Printf, SurvivesFormatsThatEndEarlyOrAskForTooMuch) {
  for (const char *format :
       {"%", "%.", "%.*", "%l", "%0$s", "%9$s", "%d%.*s", "%99999999999999999999$s"}) {
    EXPECT_THAT(printed(format, {0}), ElementsAre(kUnused)) << format;
  }
}

TEST(Printf, KnowsWhatAConstantFormatLeavesToRunTime) {
  EXPECT_TRUE(prints_errno("%s: %-20m"));
  EXPECT_FALSE(prints_errno("%%m %dm"));
  EXPECT_TRUE(has_precision_argument("%d %.*s"));
  EXPECT_FALSE(has_precision_argument("%*s %.*f %.3s"));
}

TEST(Scanf, EachConversionWritesItsTypesSize) {
  EXPECT_THAT(scanned("%hhd %hu %i %llx %f %lg %p %n", 8),
              ElementsAre(assigned(1), assigned(2), assigned(4), assigned(8), assigned(4),
                          assigned(8), assigned(8), assigned(4)));
}

TEST(Scanf, AWidthBoundsCharactersAndStrings) {
  EXPECT_THAT(scanned("%c %4c %2lc %15s %s %2ls", 6),
              ElementsAre(assigned(1), assigned(4), assigned(8), out_text(16), out_text(),
                          Usage{Extent::kWideText, Access::kWrite, 3 * sizeof(wchar_t)}));
}

TEST(Scanf, SkipsWhatIsNotAssignedAndWhatIsInsideASet) {
  EXPECT_THAT(scanned("%*d %% %7[]%d] %3[^]%s] %hd", 3),
              ElementsAre(out_text(8), out_text(4), assigned(2)));
}

TEST(Scanf, FollowsPositions) {
  EXPECT_THAT(scanned("%3$hd %1$hhd %1$d", 3), ElementsAre(assigned(4), kUnused, assigned(2)));
}

TEST(Scanf, TakesPositionZeroAsNoneAsGlibcDoes) {
  EXPECT_THAT(scanned("%0$*d %0$hhd %00$2[%d] %d", 3),
              ElementsAre(assigned(1), out_text(3), assigned(4)));
}

TEST(Scanf, AnUnknownConversionMayWriteAnything) {
  EXPECT_THAT(scanned("%y", 1), ElementsAre(kWholeObject));
}

TEST(Scanf, RefusesWhatTheDeviceCannotReceive) {
  EXPECT_THAT(scanned("%1$ms %2$Lf %1$d", 2),
              ElementsAre(refused("allocates"), refused("long double")));
}

TEST(ListValues, AreThePromotedTypesOfPrintfsArguments) {
  EXPECT_THAT(list_values(Format::kPrintf, "%hhd %lc %zu %f %Lf %s %n %Ld"),
              ElementsAre(kInt, kInt, kWord, kWord, kLongDouble, kWord, kWord, kWord));
  EXPECT_THAT(list_values(Format::kPrintf, "%*.*f"), ElementsAre(kInt, kInt, kWord));
  EXPECT_THAT(list_values(Format::kPrintf, "%% %m %y %"), IsEmpty());
}

TEST(ListValues, ArePointersForScanf) {
  EXPECT_THAT(list_values(Format::kScanf, "%hhd %*d %Lf"), ElementsAre(kWord, kWord));
}

TEST(ListValues, FollowPositionsAndFillGaps) {
  EXPECT_THAT(list_values(Format::kPrintf, "%3$Lf %1$s %1$d"),
              ElementsAre(kWord, kInt, kLongDouble));
  EXPECT_THAT(list_values(Format::kScanf, "%2$d"), ElementsAre(kWord, kWord));
  EXPECT_THAT(list_values(Format::kPrintf, "%2000000000$d"), IsEmpty());
}

}  // namespace
}  // namespace hostrpc
