#include "cc/core/geometry/anchors.h"

#include <cstdint>
#include <vector>

#include "cc/core/geometry/offsets.h"
#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

TEST(AnchorsTest, OffsetsKnowTheirSizeReachAndGrid) {
  const auto offsets = Offsets::Make({{-8, 3, 4}, {10, 2, -6}});
  ASSERT_TRUE(offsets);
  ASSERT_EQ(offsets->size(), 5);
  ASSERT_FALSE(offsets->consecutive());
  ASSERT_EQ(offsets->reach().lowest, -8);
  ASSERT_EQ(offsets->reach().highest, 10);
  ASSERT_EQ(offsets->Grid(-8), 2);
  ASSERT_EQ(Offsets::Make({{5, 1, INT64_MAX}})->Grid(5), 0);
}

TEST(AnchorsTest, TheStepBetweenTwoOffsetsNarrowsTheGrid) {
  ASSERT_EQ(Offsets::Make({{0, 2, 3}})->Grid(0), 3);
  ASSERT_EQ(Offsets::Make({{0, 3, 4}, {12, 2, -2}})->Grid(0), 2);
}

TEST(AnchorsTest, ASliceOfOffsetsMayCrossRanges) {
  const Offsets slice =
      Offsets::Make({{-8, 3, 4}, {10, 3, -6}, {7, 1, 1}})->Slice(2, 3);
  ASSERT_EQ(slice.size(), 3);
  ASSERT_EQ(slice.ranges().size(), 2u);
  ASSERT_EQ(slice.ranges()[0].first, 0);
  ASSERT_EQ(slice.ranges()[1].last(), 4);
}

TEST(AnchorsTest, OffsetsRefuseWhatIsEmptyOrTooWide) {
  ASSERT_TRUE(Offsets::Make({{0, kMaxSpan, 1}}));
  ASSERT_FALSE(Offsets::Make({}));
  for (const OffsetRange& range :
       std::vector<OffsetRange>{{0, 0, 1},
                                {0, -1, 1},
                                {1, kMaxSpan, 1},
                                {0, int64_t{1} << 62, 4},
                                {0, 2, INT64_MAX},
                                {0, 2, INT64_MIN},
                                {INT64_MIN, 1, 1},
                                {0, kMaxSpan, kMaxSpan},
                                {-kMaxSpan, 1, 1}}) {
    ASSERT_FALSE(Offsets::Make({range}));
  }
  ASSERT_FALSE(Offsets::Make({{0, kMaxSpan, 0}, {0, 1, 1}}));
}

TEST(AnchorsTest, AnchorsAreThoseOfAPlainLoop) {
  for (int64_t lowest = -3; lowest <= 0; ++lowest) {
    for (int64_t highest = 0; highest <= 3; ++highest) {
      for (int64_t shift = 1; shift <= 5; ++shift) {
        const AnchorRule rule{{lowest, highest}, {lowest, highest}, shift};
        for (int64_t rows = 0; rows <= 15; ++rows) {
          int64_t count = 0;
          for (int64_t row = -lowest; row < rows - highest; row += shift) {
            ASSERT_EQ(rule.Anchor(count++), row);
          }
          ASSERT_EQ(rule.WindowsIn(rows), count);
        }
      }
    }
  }
}

TEST(AnchorsTest, AnchorsSaturateUnderAHugeShift) {
  const AnchorRule rule{{-2, 0}, {-2, 0}, INT64_MAX};
  ASSERT_EQ(rule.Anchor(0), 2);
  ASSERT_EQ(rule.Anchor(1), kMaxRunRows);
  ASSERT_EQ(rule.Anchor(5), kMaxRunRows);
  ASSERT_EQ(rule.WindowsIn(kMaxRunRows), 1);
}

TEST(AnchorsTest, APaddedWindowWaitsForItsRowsOrTheEndOfTheRun) {
  const AnchorRule rule{{0, 0}, {0, 2}, 1};
  ASSERT_EQ((RunProgress{2, 0, false}.Ready(rule)), 0);
  ASSERT_EQ((RunProgress{4, 1, false}.Ready(rule)), 1);
  ASSERT_EQ((RunProgress{4, 1, true}.Ready(rule)), 3);
}

TEST(AnchorsTest, DemandCountsTheRowsUntilTheNextOneRead) {
  const RowDemand demand{-2, 3};
  const std::vector<int64_t> expected = {3, 2, 1, 0, 2, 1, 0, 2};
  for (int64_t row = 0; row < 8; ++row) {
    ASSERT_EQ(demand.Unread(5, row), expected[row]);
  }
}

}  // namespace
}  // namespace tf_sliding
