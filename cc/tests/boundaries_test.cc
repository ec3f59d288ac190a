#include "cc/core/geometry/boundaries.h"

#include <cmath>
#include <random>
#include <vector>

#include "cc/core/recent_set.h"
#include "gtest/gtest.h"

namespace tf_sliding {
namespace {

TEST(BoundariesTest, KeysAreComparedByValue) {
  const double rows[] = {0.0, NAN, -0.0, NAN, 0.0, 1.0};
  ASSERT_EQ(CountSameKey(rows, rows, 3, 2), 2);
  ASSERT_EQ(CountSameKey(rows + 1, rows + 3, 3, 1), 1);
  const bool starts[] = {false, false, true};
  ASSERT_EQ(CountNotStarting(starts, 3), 2);
  ASSERT_EQ(CountNotStarting(starts, 1), 1);
}

TEST(BoundariesTest, ScansStopAtEveryPosition) {
  for (int64_t stop = 0; stop <= 100; ++stop) {
    std::vector<int64_t> keys(100, 7), times(100);
    for (int64_t i = 0; i < 100; ++i) times[i] = 2 * (i + 1) + (i >= stop);
    if (stop < 100) keys[stop] = 8;
    const int64_t key = 7;
    ASSERT_EQ(CountSameKey(&key, keys.data(), 100, 1), stop);
    ASSERT_EQ(
        CountInStep<int64_t>(0, times.data(), 100, MaxGap::FromInteger(2)),
        stop);
  }
}

TEST(BoundariesTest, IntegerStepsDoNotOverflow) {
  ASSERT_TRUE(IsGap(INT64_MIN, INT64_MAX, MaxGap::FromInteger(INT64_MAX)));
  ASSERT_FALSE(IsGap(INT64_MIN, INT64_MAX, MaxGap::FromReal(INFINITY)));
  ASSERT_FALSE(IsGap<int8_t>(-100, 100, MaxGap::FromInteger(200)));
  ASSERT_TRUE(IsGap(0, 2, MaxGap::FromReal(1.9)));
}

template <typename T>
bool TenthsAreOneRun() {
  std::vector<T> times;
  for (int i = -5000; i < 5000; ++i) times.push_back(i * 0.1);
  return CountInStep(times[0], &times[1], 9999, MaxGap::FromReal(0.1)) == 9999;
}

TEST(BoundariesTest, FloatStepsMayBeOffByRounding) {
  ASSERT_TRUE(TenthsAreOneRun<float>());
  ASSERT_TRUE(TenthsAreOneRun<double>());
  const double unit = 0x1p-52;
  ASSERT_FALSE(IsGap(1.0, 1.5 + 2 * unit, MaxGap::FromReal(0.5)));
  ASSERT_TRUE(IsGap(1.0, 1.5 + 3 * unit, MaxGap::FromReal(0.5)));
  ASSERT_TRUE(IsGap<double>(0, INFINITY, MaxGap::FromReal(1)));
}

TEST(BoundariesTest, ATimeThatDoesNotIncreaseStopsTheScan) {
  for (const double bad : {2.0, 1.0, double{NAN}}) {
    const double times[] = {1, 2, bad, 9};
    ASSERT_EQ(CountInStep(0.0, times, 4, MaxGap::FromReal(INFINITY)), 2);
  }
}

TEST(EqualStepsTest, StopsAtALongerOrAShorterStepAndPassesOverTies) {
  for (const int last : {7, 9}) {
    const int times[] = {0, 2, 2, 4, 6, last};
    EXPECT_EQ(EqualSteps().Count(0, times, 6), 5);
  }
}

TEST(EqualStepsTest, KeepsTheFirstStepFromOneScanToTheNext) {
  EqualSteps steps;
  const int64_t times[] = {INT64_MAX - 1, INT64_MAX};
  ASSERT_EQ(steps.Count(INT64_MIN, times, 1), 1);
  EXPECT_EQ(steps.Count(times[0], times + 1, 1), 0);
  EXPECT_EQ(steps.first<uint64_t>(), UINT64_MAX - 1);
}

TEST(EqualStepsTest, FloatsMayBeOffByTwoUnitsOfTheLargestTime) {
  std::vector<float> tenths;
  for (int i = -5000; i < 5000; ++i) tenths.push_back(i * 0.1);
  EXPECT_EQ(EqualSteps().Count(tenths[0], &tenths[1], 9999), 9999);
  const float near[] = {1.25, 1.5 + 2 * 0x1p-23};
  const float far[] = {1.25, 1.5 + 3 * 0x1p-23};
  const float endless[] = {1.25, INFINITY};
  EXPECT_EQ(EqualSteps().Count(1.0f, near, 2), 2);
  EXPECT_EQ(EqualSteps().Count(1.0f, far, 2), 1);
  EXPECT_EQ(EqualSteps().Count(1.0f, endless, 2), 1);
}

TEST(RecentSetTest, HoldsTheLatestHashesAndForgetsOldOnes) {
  constexpr size_t kCount = RecentSet::kRemembered;
  std::mt19937_64 random;
  std::vector<uint64_t> hashes = {0};
  RecentSet set;
  for (size_t i = 0; i < 4 * kCount; ++i, hashes.push_back(random())) {
    ASSERT_FALSE(set.Has(hashes[i]));
    set.Add(hashes[i]);
    ASSERT_TRUE(set.Has(hashes[i < kCount ? 0 : i + 1 - kCount]));
  }
  EXPECT_FALSE(set.Has(hashes[kCount]));
}

}  // namespace
}  // namespace tf_sliding
