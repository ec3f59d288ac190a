#include "cc/core/epochs.h"

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "cc/kernels/unpublished/iterator_prefix.h"

namespace tf_sliding {
namespace {

IteratorPath Under(const std::string& ancestors) {
  return ParseIteratorPrefix("Iterator::Root::" + ancestors + "::SlideTable");
}

TEST(IteratorPrefixTest, FindsThePassOfTheNearestRepeat) {
  EXPECT_EQ(Under("Prefetch").repetition, 0);
  EXPECT_EQ(Under("ForeverRepeat[12]::FiniteRepeat[3]::Zip[1]").repetition, 3);
  EXPECT_EQ(Under("ForeverRepeat[12]::FlatMap[4]").repetition, 0);
  EXPECT_EQ(Under("ForeverRepeat[2]::DirectedInterleave[1]").repetition, 2);
}

TEST(IteratorPrefixTest, TellsSitesApartButNotPasses) {
  EXPECT_EQ(Under("FiniteRepeat[0]::Zip[1]").site,
            Under("FiniteRepeat[5]::Zip[1]").site);
  EXPECT_NE(Under("FiniteRepeat[0]::Zip[1]").site,
            Under("FiniteRepeat[0]::Zip[0]").site);
}

TEST(IteratorPrefixTest, OnlyNestedRepeatsThatMayDropUsLoseCount) {
  EXPECT_FALSE(Under("ForeverRepeat[1]::BatchV2").may_lose_count);
  EXPECT_FALSE(
      Under("BatchV2::ForeverRepeat[1]::FiniteRepeat[1]::Map").may_lose_count);
  EXPECT_TRUE(
      Under("ForeverRepeat[1]::FiniteRepeat[1]::BatchV2").may_lose_count);
  EXPECT_TRUE(
      Under("ForeverRepeat[1]::Prefetch::FiniteRepeat[1]").may_lose_count);
}

TEST(EpochsTest, PipelinesCountTheirOwn) {
  EpochCounter epochs;
  const auto draw = [&](const std::shared_ptr<int>& pipeline) {
    return epochs.Draw(pipeline, Under("Prefetch"), /*restoring=*/false);
  };
  const auto first = std::make_shared<int>(), second = std::make_shared<int>();
  EXPECT_EQ(draw(first), 0);
  EXPECT_EQ(draw(second), 1);
  EXPECT_EQ(draw(first), 1);
  EXPECT_EQ(draw(first), 2);
  epochs.MarkRead(first, 2);
  EXPECT_EQ(epochs.CountOf(second).upcoming, 2);
  EXPECT_EQ(draw(std::make_shared<int>()), 3);
  epochs.Resume(second, Under("Prefetch"), {9, {}});
  EXPECT_EQ(draw(first), 3);
  EXPECT_EQ(draw(second), 9);
}

TEST(EpochsTest, ACheckpointWithNoFirstEpochGoesOnCounting) {
  EpochCounter epochs;
  const auto pipeline = std::make_shared<int>();
  const IteratorPath nested =
      Under("ForeverRepeat[1]::FiniteRepeat[1]::BatchV2");
  epochs.Resume(pipeline, nested, {4, {}});
  EXPECT_EQ(epochs.Draw(pipeline, nested, /*restoring=*/false), 4);
  epochs.Resume(pipeline, nested, {4, 0});
  EXPECT_GE(epochs.Draw(pipeline, nested, /*restoring=*/false),
            EpochCounter::kFirstDerived);
}

}  // namespace
}  // namespace tf_sliding
