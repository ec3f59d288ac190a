#include "cc/core/orders/epochs.h"

#include <algorithm>
#include <iterator>

#include "cc/core/orders/permutation.h"

namespace tf_sliding {
namespace {

// Part of the checkpoint format, as the orders are.
int64_t DerivedEpoch(int64_t first, const IteratorPath& path) {
  uint64_t digest = Scramble(first);
  for (int64_t index : path.indices) digest = Scramble(digest ^ index);
  return EpochCounter::kFirstDerived + digest % EpochCounter::kFirstDerived;
}

}  // namespace

EpochCounter::Ticket EpochCounter::Draw(const Pipeline& pipeline,
                                        const IteratorPath& path,
                                        bool restoring) {
  const Lock lock(mutex_);
  for (auto it = pipelines_.begin(); it != pipelines_.end();) {
    it = it->first.expired() ? pipelines_.erase(it) : std::next(it);
  }
  const auto [entry, is_new] = pipelines_.try_emplace(pipeline);
  auto& [count, has_begun, lost_count, sites] = entry->second;
  const bool first_pass = path.repetition == 0 && path.in_first_outer_pass;
  if (restoring || !first_pass) {
    // Only a restored pipeline can begin with a later pass.
    lost_count |= is_new;
    BeginAt(is_new ? FirstEpochOfSavedPipeline() : upcoming_, path,
            entry->second);
  }
  if (!first_pass && !likely_first_) likely_first_ = count.first;

  if (path.may_lose_count && !path.in_first_outer_pass && count.first) {
    return {DerivedEpoch(*count.first, path)};
  }
  if (lost_count) {
    const int64_t rank =
        std::find(sites.begin(), sites.end(), path.site) - sites.begin();
    if (rank == static_cast<int64_t>(sites.size())) sites.push_back(path.site);
    // Unsigned, as a damaged checkpoint may name any pass.
    const uint64_t drawn = path.repetition * uint64_t{sites.size()} + rank;
    count.upcoming = (*count.first + drawn) % kFirstDerived;
  }
  return {count.upcoming++, !has_begun};
}

int64_t EpochCounter::Read(const Pipeline& pipeline, const IteratorPath& path,
                           Ticket ticket) {
  Begin(pipeline, path);
  const int64_t epoch = Peek(pipeline, ticket).first;
  const Lock lock(mutex_);
  pipelines_[pipeline].lost_count = false;
  if (epoch < kFirstDerived)
    upcoming_ = std::max(upcoming_, After(epoch, path));
  return epoch;
}

void EpochCounter::Begin(const Pipeline& pipeline, const IteratorPath& path) {
  const Lock lock(mutex_);
  BeginAt(upcoming_, path, pipelines_[pipeline]);
}

void EpochCounter::BeginAt(int64_t first, const IteratorPath& path,
                           Progress& progress) {
  if (std::exchange(progress.has_begun, true)) return;
  progress.count = {first + progress.count.upcoming, first};
  upcoming_ = std::max(upcoming_, After(first, path));
}

int64_t EpochCounter::After(int64_t epoch, const IteratorPath& path) const {
  const bool takes_span =
      path.dealt_out && (path.repeated || !path.indices.empty());
  return takes_span ? epoch + kSpan - (epoch - origin_) % kSpan : epoch + 1;
}

// It was saved from a pipeline of this process, or is restored
// into the one that the same program has made anew.
int64_t EpochCounter::FirstEpochOfSavedPipeline() const {
  if (likely_first_) return *likely_first_;
  int64_t oldest = upcoming_;
  for (const auto& [pipeline, progress] : pipelines_) {
    oldest = std::min(oldest, progress.count.first.value_or(oldest));
  }
  return oldest;
}

std::pair<int64_t, EpochCounter::Count> EpochCounter::Peek(
    const Pipeline& pipeline, Ticket ticket) const {
  const Lock lock(mutex_);
  const Progress& progress = pipelines_.at(pipeline);
  Count count = progress.count;
  if (!progress.has_begun) count = {upcoming_ + count.upcoming, upcoming_};
  return {ticket.number + (ticket.is_relative ? count.first.value_or(0) : 0),
          count};
}

void EpochCounter::Resume(const Pipeline& pipeline, const IteratorPath& path,
                          Count count) {
  const Lock lock(mutex_);
  upcoming_ = After(count.upcoming - 1, path);
  Progress& progress = pipelines_[pipeline];
  progress.count = count;
  progress.has_begun = true;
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
