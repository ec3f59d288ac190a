#include "cc/core/boundaries.h"

#include <cmath>
#include <vector>

#include "cc/core/short_runs.h"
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

TEST(BoundariesTest, ShortRunsAreSuspiciousThroughout) {
  ShortRuns runs;
  runs.Record(2, 3);
  EXPECT_FALSE(runs.Suspicious(false));
  EXPECT_TRUE(runs.Suspicious(true));
  runs.Record(3, 3);
  EXPECT_FALSE(runs.Suspicious(true));
}

TEST(BoundariesTest, ShortRunsAreSuspiciousAsMostOfTheRecentOnes) {
  ShortRuns runs;
  for (int i = 0; i < 500; ++i) runs.Record(2, 3);
  for (int i = 0; i < 2000; ++i) runs.Record(3, 3);
  for (int i = 0; i < 500; ++i) runs.Record(1, 3);
  EXPECT_FALSE(runs.Suspicious(false));
  runs.Record(1, 3);
  EXPECT_TRUE(runs.Suspicious(false));
  EXPECT_EQ(runs.num_short(), 501);
}

}  // namespace
}  // namespace tf_sliding
