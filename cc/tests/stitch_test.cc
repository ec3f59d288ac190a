#include "cc/core/copying/stitch.h"

#include <cmath>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

using Doubles = std::vector<double>;

// Unless a test changes it, two windows of three rows that share row 2 of 5.
class StitchTest : public testing::Test {
 protected:
  template <typename Value = double, typename Total = Value>
  std::vector<Total> Stitched(Reduce reduce, const std::vector<Value>& values,
                              StitchTypes types = StitchTypes::kDouble) {
    const int64_t count = anchors_.size();
    const std::vector<int64_t> begins(count, begin_), ends(count, end_);
    std::vector<Total> totals(rows_ * width_);
    reached_.assign(rows_, 0);
    Stitch({reduce, types, count, anchors_.data(), begins.data(), ends.data(),
            static_cast<int64_t>(ranges_.size()), ranges_.data(),
            weights_.data(), width_,
            static_cast<int64_t>(values.size()) / count / width_, values.data(),
            totals.data(), reached_.data()});
    return totals;
  }

  int64_t rows_ = 5, begin_ = 0, end_ = 5, width_ = 1;
  std::vector<int64_t> anchors_ = {0, 2};
  std::vector<IndexedRange> ranges_ = {{0, 3, 1, 0}};
  Doubles weights_ = {1, 1, 1}, reached_;
};

TEST_F(StitchTest, ASumIsWeightedAndKeepsTheTotalWeight) {
  weights_ = {1, 2, 4};
  EXPECT_EQ(Stitched(Reduce::kSum, {1, 2, 3, 10, 20, 30}),
            (Doubles{1, 4, 22, 40, 120}));
  EXPECT_EQ(reached_, (Doubles{1, 2, 5, 2, 4}));
}

TEST_F(StitchTest, TheInitialZeroIsNeitherMinimumNorMaximum) {
  EXPECT_EQ(Stitched(Reduce::kMin, {1, 2, 4, 3, 5, 6}),
            (Doubles{1, 2, 3, 5, 6}));
  EXPECT_EQ(Stitched(Reduce::kMax, {-1, -2, -4, -3, -5, -6}),
            (Doubles{-1, -2, -3, -5, -6}));
}

TEST_F(StitchTest, ANanSpreadsWhetherItComesFirstOrLast) {
  for (Reduce reduce : {Reduce::kMin, Reduce::kMax}) {
    EXPECT_TRUE(std::isnan(Stitched(reduce, {1, 1, NAN, 1, 1, 1})[2]));
    EXPECT_TRUE(std::isnan(Stitched(reduce, {1, 1, 1, NAN, 1, 1})[2]));
  }
}

TEST_F(StitchTest, TheHighestWeightIsNearest) {
  weights_ = {3, 2, 1};
  EXPECT_EQ(Stitched(Reduce::kNearest, {1, 2, 3, 4, 5, 6}),
            (Doubles{1, 2, 4, 5, 6}));
  EXPECT_EQ(reached_, (Doubles{3, 2, 3, 2, 1}));
}

TEST_F(StitchTest, ATieGoesToTheEarlierWindowAcrossRanges) {
  ranges_ = {{0, 1, 1, 0}, {1, 2, 1, 1}};
  EXPECT_EQ(Stitched(Reduce::kNearest, {1, 2, 3, 4, 5, 6}),
            (Doubles{1, 2, 3, 5, 6}));
}

TEST_F(StitchTest, OutputsOutsideTheRunAreDropped) {
  begin_ = 1;
  end_ = 4;
  anchors_ = {-3, 0, 2, 4};
  EXPECT_EQ(Stitched(Reduce::kSum, {9, 9, 9, 1, 2, 3, 10, 20, 30, 9, 9, 9}),
            (Doubles{0, 2, 13, 20, 0}));
}

TEST_F(StitchTest, DescendingOffsetsEnterTheRunFromItsEnd) {
  anchors_ = {5};
  ranges_ = {{0, 3, -2, 0}};
  EXPECT_EQ(Stitched(Reduce::kSum, {1, 2, 3}), (Doubles{0, 3, 0, 2, 0}));
}

TEST_F(StitchTest, OneOutputOfAWindowReachesAllItsRows) {
  EXPECT_EQ(Stitched(Reduce::kSum, {1, 10}), (Doubles{1, 1, 11, 10, 10}));
}

TEST_F(StitchTest, TheValuesOfAWideRowStayApart) {
  width_ = 2;
  anchors_ = {0};
  ranges_ = {{0, 3, 2, 0}};
  EXPECT_EQ(Stitched(Reduce::kMin, {1, 2, 3, 4, 5, 6}),
            (Doubles{1, 2, 0, 0, 3, 4, 0, 0, 5, 6}));
}

TEST_F(StitchTest, EachOfManyWindowsCountsOnce) {
  rows_ = end_ = 3 * 37;
  anchors_.clear();
  for (int64_t row = 0; row < rows_; row += 3) anchors_.push_back(row);
  Doubles values(rows_);
  std::iota(values.begin(), values.end(), 1);
  EXPECT_EQ(Stitched(Reduce::kSum, values), values);
}

TEST_F(StitchTest, FloatsAreSummedAsDoubles) {
  const Doubles totals = Stitched<float, double>(
      Reduce::kSum, {0, 0, 1 << 24, 1, 0, 0}, StitchTypes::kFloatDouble);
  EXPECT_EQ(totals[2], (1 << 24) + 1);
}

TEST_F(StitchTest, ASumOfIntegersWrapsAround) {
  EXPECT_EQ(Stitched<int64_t>(Reduce::kSum, {0, 0, INT64_MAX, 1, 0, 0},
                              StitchTypes::kInt64)[2],
            INT64_MIN);
}

TEST_F(StitchTest, UnsignedIntegersCompareWithoutASign) {
  EXPECT_EQ(Stitched<uint64_t>(Reduce::kMax, {0, 0, 1, UINT64_MAX, 0, 0},
                               StitchTypes::kUint64)[2],
            UINT64_MAX);
}

}  // namespace
}  // namespace tf_sliding
