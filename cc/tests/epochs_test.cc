#include "cc/core/orders/epochs.h"

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "cc/core/orders/epoch_checks.h"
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

// Makes an iterator, and reads it.
int64_t Read(EpochCounter& epochs, const EpochCounter::Pipeline& pipeline,
             const IteratorPath& path = {}) {
  return epochs.Read(pipeline, path,
                     epochs.Draw(pipeline, path, /*restoring=*/false));
}

EpochCounter::Pipeline NewPipeline() { return std::make_shared<int>(); }

TEST(EpochsTest, APipelineTakesItsEpochWhenItIsFirstRead) {
  EpochCounter epochs(5);
  const auto early = NewPipeline();
  const auto ticket = epochs.Draw(early, {}, /*restoring=*/false);
  EXPECT_EQ(epochs.Peek(early, ticket).first, 5);
  EXPECT_EQ(Read(epochs, NewPipeline()), 5);
  EXPECT_EQ(epochs.Read(early, {}, ticket), 6);
}

TEST(EpochsTest, PipelinesCountTheirOwn) {
  EpochCounter epochs;
  const auto first = NewPipeline(), second = NewPipeline();
  EXPECT_EQ(Read(epochs, first), 0);
  EXPECT_EQ(Read(epochs, second), 1);
  EXPECT_EQ(Read(epochs, first), 1);
  EXPECT_EQ(Read(epochs, first), 2);
  EXPECT_EQ(Read(epochs, NewPipeline()), 3);
  epochs.Resume(second, {}, {9, {}});
  EXPECT_EQ(Read(epochs, first), 3);
  EXPECT_EQ(Read(epochs, second), 9);
}

TEST(EpochsTest, DealtOutPipelinesIgnoreOthersAndEarlierOrders) {
  EpochCounters epochs(3, /*earlier_orders=*/2);
  const IteratorPath dealt = Under("Shard::Map");
  EXPECT_EQ(Read(epochs.For({}), NewPipeline()), 3 + 2 * EpochCounter::kSpan);
  EXPECT_EQ(Read(epochs.For(dealt), NewPipeline(), dealt), 3);
  EXPECT_EQ(Read(epochs.For(dealt), NewPipeline(), dealt), 4);
}

TEST(EpochsTest, DealtOutPipelinesIgnoreHowFarEarlierOnesRead) {
  const IteratorPath path = Under("Shard::Prefetch::ForeverRepeat[0]");
  for (int passes : {1, 4}) {
    EpochCounter epochs(3), restored(3);
    const auto first = NewPipeline();
    for (int i = 0; i < passes; ++i)
      EXPECT_EQ(Read(epochs, first, path), 3 + i);
    restored.Resume(first, path, {3 + passes, {}});
    EXPECT_EQ(Read(epochs, NewPipeline(), path), 3 + EpochCounter::kSpan);
    EXPECT_EQ(Read(restored, NewPipeline(), path), 3 + EpochCounter::kSpan);
  }
}

TEST(EpochsTest, ACheckpointWithNoFirstEpochGoesOnCounting) {
  EpochCounter epochs;
  const auto pipeline = NewPipeline();
  const IteratorPath nested =
      Under("ForeverRepeat[1]::FiniteRepeat[1]::BatchV2");
  epochs.Resume(pipeline, nested, {4, {}});
  EXPECT_EQ(Read(epochs, pipeline, nested), 4);
  epochs.Resume(pipeline, nested, {4, 0});
  EXPECT_GE(Read(epochs, pipeline, nested), EpochCounter::kFirstDerived);
}

TEST(EpochChecksTest, RefusesASkipWithinAPass) {
  EpochChecks checks;
  EXPECT_FALSE(checks.Refusal(Under("FiniteSkip"), false));
  checks.reorders = true;
  EXPECT_TRUE(checks.Refusal(Under("FiniteRepeat[0]::FiniteSkip::Map"), false));
  EXPECT_FALSE(checks.Refusal(Under("FiniteSkip::FiniteRepeat[0]"), false));
  EXPECT_FALSE(checks.Refusal(Under("FiniteSkip::FlatMap[0]"), false));
}

TEST(EpochChecksTest, RefusesOnePassOfDrawsInTheService) {
  EpochChecks checks;
  checks.reorders = checks.redraws = true;
  EXPECT_TRUE(checks.Refusal(Under("Map"), /*served=*/true));
  EXPECT_FALSE(checks.Refusal(Under("Map"), /*served=*/false));
  EXPECT_FALSE(checks.Refusal(Under("ForeverRepeat[0]"), /*served=*/true));
}

TEST(EpochChecksTest, RefusesToRebatchSingleWindows) {
  EpochChecks checks;
  checks.unbatched = true;
  EXPECT_TRUE(
      checks.Refusal(Under("RebatchV2::ParallelMapV2::Prefetch"), false));
  EXPECT_FALSE(checks.Refusal(Under("RebatchV2::MapAndBatch"), false));
}

TEST(EpochChecksTest, RefusesToDealOutByAGlobalSeed) {
  EpochChecks checks;
  checks.global_seed = "7";
  EXPECT_TRUE(checks.Refusal(Under("Shard::Rebatch"), false));
  EXPECT_FALSE(checks.Refusal(Under("Rebatch"), false));
}

TEST(EpochChecksTest, RefusesOneOrderInTwoInputsOfAZip) {
  const auto pipeline = NewPipeline();
  auto kept = ZipInput::Admit({pipeline, Under("Zip[0]::Concatenate[0]"), "a"});
  EXPECT_FALSE(ZipInput::Admit({pipeline, Under("Zip[1]::Zip[0]"), "a"}));
  EXPECT_TRUE(
      ZipInput::Admit({pipeline, Under("Zip[0]::Concatenate[1]"), "a"}));
  EXPECT_TRUE(ZipInput::Admit({pipeline, Under("Zip[1]"), "b"}));
  EXPECT_TRUE(ZipInput::Admit({NewPipeline(), Under("Zip[1]"), "a"}));
  kept.reset();
  EXPECT_TRUE(ZipInput::Admit({pipeline, Under("Zip[1]"), "a"}));
}

}  // namespace
}  // namespace tf_sliding
