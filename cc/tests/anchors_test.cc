#include "cc/core/anchors.h"

#include <cstdint>
#include <vector>

#include "cc/core/offsets.h"
#include "cc/tests/testing.h"

namespace tf_sliding {
namespace {

TEST(OffsetsKnowTheirSizeReachAndGrid) {
  const auto offsets = Offsets::Make({{-8, 3, 4}, {10, 2, -6}});
  REQUIRE(offsets && offsets->size() == 5 && !offsets->consecutive());
  REQUIRE(offsets->reach().lowest == -8 && offsets->reach().highest == 10);
  REQUIRE(offsets->Grid(-8) == 2);
  REQUIRE(Offsets::Make({{5, 1, INT64_MAX}})->Grid(5) == 0);
}

TEST(ASliceOfOffsetsMayCrossRanges) {
  const Offsets slice =
      Offsets::Make({{-8, 3, 4}, {10, 3, -6}, {7, 1, 1}})->Slice(2, 3);
  REQUIRE(slice.size() == 3 && slice.ranges().size() == 2);
  REQUIRE(slice.ranges()[0].first == 0 && slice.ranges()[1].last() == 4);
}

TEST(OffsetsRefuseWhatIsEmptyOrTooWide) {
  REQUIRE(Offsets::Make({{0, kMaxSpan, 1}}));
  REQUIRE(!Offsets::Make({}));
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
    REQUIRE(!Offsets::Make({range}));
  }
  REQUIRE(!Offsets::Make({{0, kMaxSpan, 0}, {0, 1, 1}}));
}

TEST(AnchorsAreThoseOfAPlainLoop) {
  for (int64_t lowest = -3; lowest <= 0; ++lowest) {
    for (int64_t highest = 0; highest <= 3; ++highest) {
      for (int64_t shift = 1; shift <= 5; ++shift) {
        const AnchorRule rule{{lowest, highest}, {lowest, highest}, shift};
        for (int64_t rows = 0; rows <= 15; ++rows) {
          int64_t count = 0;
          for (int64_t row = -lowest; row < rows - highest; row += shift) {
            REQUIRE(rule.Anchor(count++) == row);
          }
          REQUIRE(rule.WindowsIn(rows) == count);
        }
      }
    }
  }
}

TEST(AnchorsSaturateUnderAHugeShift) {
  const AnchorRule rule{{-2, 0}, {-2, 0}, INT64_MAX};
  REQUIRE(rule.Anchor(0) == 2 && rule.Anchor(1) == kMaxRunRows);
  REQUIRE(rule.Anchor(5) == kMaxRunRows && rule.WindowsIn(kMaxRunRows) == 1);
}

TEST(APaddedWindowWaitsForItsRowsOrTheEndOfTheRun) {
  const AnchorRule rule{{0, 0}, {0, 2}, 1};
  REQUIRE(RunProgress{2, 0, false}.Ready(rule) == 0);
  REQUIRE(RunProgress{4, 1, false}.Ready(rule) == 1);
  REQUIRE(RunProgress{4, 1, true}.Ready(rule) == 3);
}

TEST(DemandCountsTheRowsUntilTheNextOneRead) {
  const RowDemand demand{-2, 3};
  const std::vector<int64_t> expected = {3, 2, 1, 0, 2, 1, 0, 2};
  for (int64_t row = 0; row < 8; ++row) {
    REQUIRE(demand.Unread(5, row) == expected[row]);
  }
}

}  // namespace
}  // namespace tf_sliding
