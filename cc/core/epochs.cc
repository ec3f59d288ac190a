#include "cc/core/epochs.h"

#include <algorithm>
#include <iterator>

#include "cc/core/permutation.h"

namespace tf_sliding {
namespace {

// Part of the checkpoint format, as the orders are.
int64_t DerivedEpoch(int64_t first, const IteratorPath& path) {
  uint64_t digest = Scramble(first);
  for (int64_t index : path.indices) digest = Scramble(digest ^ index);
  return EpochCounter::kFirstDerived + digest % EpochCounter::kFirstDerived;
}

}  // namespace

int64_t EpochCounter::Draw(const Pipeline& pipeline, const IteratorPath& path,
                           bool restoring) {
  const Lock lock(mutex_);
  const bool first_pass = path.repetition == 0 && path.in_first_outer_pass;
  // Only a restored pipeline can begin with a later pass.
  auto& [count, lost_count, sites] =
      ProgressOf(pipeline, restoring || !first_pass);
  if (!first_pass && !likely_first_) likely_first_ = count.first;

  if (path.may_lose_count && !path.in_first_outer_pass && count.first) {
    return DerivedEpoch(*count.first, path);
  }
  if (lost_count) {
    const int64_t rank =
        std::find(sites.begin(), sites.end(), path.site) - sites.begin();
    if (rank == static_cast<int64_t>(sites.size())) sites.push_back(path.site);
    // Unsigned, as a damaged checkpoint may name any pass.
    const uint64_t drawn = path.repetition * uint64_t{sites.size()} + rank;
    count.upcoming = (*count.first + drawn) % kFirstDerived;
  }
  return count.upcoming++;
}

EpochCounter::Progress& EpochCounter::ProgressOf(const Pipeline& pipeline,
                                                 bool restored) {
  for (auto it = pipelines_.begin(); it != pipelines_.end();) {
    it = it->first.expired() ? pipelines_.erase(it) : std::next(it);
  }
  if (const auto it = pipelines_.find(pipeline); it != pipelines_.end())
    return it->second;
  const int64_t first = restored ? FirstEpochOfSavedPipeline() : upcoming_;
  upcoming_ = std::max(upcoming_, first + 1);
  return pipelines_[pipeline] = {{first, first}, restored, {}};
}

// It was saved from a pipeline of this process, or is restored into the one
// that the same program has made anew.
int64_t EpochCounter::FirstEpochOfSavedPipeline() const {
  if (likely_first_) return *likely_first_;
  int64_t oldest = upcoming_;
  for (const auto& [pipeline, progress] : pipelines_) {
    oldest = std::min(oldest, progress.count.first.value_or(oldest));
  }
  return oldest;
}

void EpochCounter::MarkRead(const Pipeline& pipeline, int64_t epoch) {
  const Lock lock(mutex_);
  if (epoch < kFirstDerived) upcoming_ = std::max(upcoming_, epoch + 1);
  if (const auto it = pipelines_.find(pipeline); it != pipelines_.end()) {
    it->second.lost_count = false;
  }
}

EpochCounter::Count EpochCounter::CountOf(const Pipeline& pipeline) const {
  const Lock lock(mutex_);
  const auto it = pipelines_.find(pipeline);
  return it == pipelines_.end() ? Count{upcoming_, {}} : it->second.count;
}

void EpochCounter::Resume(const Pipeline& pipeline, const IteratorPath& path,
                          Count count) {
  const Lock lock(mutex_);
  upcoming_ = count.upcoming;
  Progress& progress = pipelines_[pipeline];
  progress.count = count;
  progress.lost_count = false;
  const int64_t per_pass = std::max<int64_t>(progress.sites.size(), 1);
  if (count.first) {
    likely_first_ = count.first;
  } else if (path.in_first_outer_pass && path.repetition >= 0 &&
             path.repetition < count.upcoming / per_pass) {
    likely_first_ = count.upcoming - (path.repetition + 1) * per_pass;
  }
}

}  // namespace tf_sliding
