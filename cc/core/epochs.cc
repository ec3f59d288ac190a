#include "cc/core/epochs.h"

#include <algorithm>
#include <iterator>

namespace tf_sliding {

int64_t EpochCounter::Draw(const Pipeline& pipeline) {
  const Lock lock(mutex_);
  for (auto it = by_pipeline_.begin(); it != by_pipeline_.end();) {
    it = it->first.expired() ? by_pipeline_.erase(it) : std::next(it);
  }
  const auto [entry, is_new] = by_pipeline_.try_emplace(pipeline, upcoming_);
  if (is_new) ++upcoming_;
  return entry->second++;
}

void EpochCounter::MarkRead(int64_t epoch) {
  const Lock lock(mutex_);
  upcoming_ = std::max(upcoming_, epoch + 1);
}

int64_t EpochCounter::Upcoming(const Pipeline& pipeline) const {
  const Lock lock(mutex_);
  const auto entry = by_pipeline_.find(pipeline);
  return entry == by_pipeline_.end() ? upcoming_ : entry->second;
}

void EpochCounter::Resume(const Pipeline& pipeline, int64_t upcoming) {
  const Lock lock(mutex_);
  upcoming_ = by_pipeline_[pipeline] = upcoming;
}

}  // namespace tf_sliding
