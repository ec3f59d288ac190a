#include "cc/core/copying/boxes.h"

#include <array>
#include <vector>

#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

// Where a line goes and comes from, its span, its count and its step.
using Lines = std::vector<std::array<int64_t, 5>>;

// The axes, of values of 4 bytes, are given from the innermost on.
Lines LinesOf(const std::vector<BoxAxis>& axes) {
  static const std::byte memory[2000] = {};
  const std::byte* first = memory + 1000;
  Box box(4);
  for (BoxAxis axis : axes) box.AddOuter(axis);
  Lines lines;
  box.ForEachLine(first, int64_t{0},
                  [&](int64_t out, const std::byte* in, int64_t span,
                      int64_t count, int64_t step) {
                    lines.push_back({out, in - first, span, count, step});
                  });
  return lines;
}

TEST(BoxTest, AContiguousBoxIsOneSpan) {
  EXPECT_EQ(LinesOf({{3, 4, 4}, {2, 12, 12}}), (Lines{{0, 0, 24, 1, 24}}));
}

TEST(BoxTest, TheStridesOfAnAxisOfOneValueDoNotMatter) {
  EXPECT_EQ(LinesOf({{1, 99, 7}, {3, 4, 4}}), (Lines{{0, 0, 12, 1, 12}}));
}

TEST(BoxTest, ACropOfOneImageIsOneLine) {
  EXPECT_EQ(LinesOf({{3, 4, 4}, {2, 40, 12}}), (Lines{{0, 0, 12, 2, 40}}));
}

TEST(BoxTest, StridedAxesThatContinueEachOtherBecomeOne) {
  EXPECT_EQ(LinesOf({{3, 8, 4}, {2, 24, 12}}), (Lines{{0, 0, 4, 6, 8}}));
}

TEST(BoxTest, AGapInTheOutputKeepsSpansApart) {
  EXPECT_EQ(LinesOf({{3, 4, 4}, {2, 12, 20}}),
            (Lines{{0, 0, 12, 1, 12}, {20, 12, 12, 1, 12}}));
}

TEST(BoxTest, NegativeStridesReadBackwards) {
  EXPECT_EQ(LinesOf({{3, -4, 4}, {2, -40, 12}}),
            (Lines{{0, 0, 4, 3, -4}, {12, -40, 4, 3, -4}}));
}

TEST(LiesWithinTest, TheLastValueMayEndAtTheLimit) {
  const int64_t extents[] = {2, 3}, strides[] = {12, 4};
  EXPECT_TRUE(LiesWithin(8, extents, strides, 2, 4, 32));
  EXPECT_FALSE(LiesWithin(8, extents, strides, 2, 4, 31));
}

TEST(LiesWithinTest, StridesOfOppositeSignsDoNotCancel) {
  const int64_t extents[] = {3, 3}, strides[] = {4, -4};
  EXPECT_TRUE(LiesWithin(8, extents, strides, 2, 4, 20));
  EXPECT_FALSE(LiesWithin(7, extents, strides, 2, 4, 20));
  EXPECT_FALSE(LiesWithin(9, extents, strides, 2, 4, 20));
}

TEST(LiesWithinTest, AReachThatWrapsAroundIsRefused) {
  const int64_t extents[] = {5}, strides[] = {int64_t{1} << 62};
  EXPECT_FALSE(LiesWithin(0, extents, strides, 1, 4, 100));
}

}  // namespace
}  // namespace tf_sliding
