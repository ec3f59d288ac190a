#ifndef TF_SLIDING_CC_CORE_EPOCHS_H_
#define TF_SLIDING_CC_CORE_EPOCHS_H_

#include <cstdint>
#include <map>
#include <memory>

#include "cc/core/mutex.h"

namespace tf_sliding {

// Numbers the passes over a table. Thread-safe.
//
// A new pipeline starts after every epoch begun so far, and from there counts
// its own repetitions. So its epochs, and what a checkpoint of it restores, do
// not depend on other pipelines that prefetch from the same table meanwhile.
class EpochCounter {
 public:
  // Any object that lives as long as one pipeline, and identifies it.
  using Pipeline = std::weak_ptr<const void>;

  // The epoch for a new iterator of `pipeline`.
  int64_t Draw(const Pipeline& pipeline);

  // Keeps later pipelines from repeating `epoch`. Apart from `Draw`, because
  // `repeat(n)` makes one more iterator than it reads.
  void MarkRead(int64_t epoch);

  // The epoch that `pipeline` would draw next.
  int64_t Upcoming(const Pipeline& pipeline) const;

  // Makes `pipeline`, or a new one, draw `upcoming` next.
  void Resume(const Pipeline& pipeline, int64_t upcoming);

 private:
  mutable Mutex mutex_;
  int64_t upcoming_ SLIDE_GUARDED_BY(mutex_) = 0;
  std::map<Pipeline, int64_t, std::owner_less<Pipeline>> by_pipeline_
      SLIDE_GUARDED_BY(mutex_);
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_EPOCHS_H_
