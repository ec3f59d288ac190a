#ifndef TF_SLIDING_CC_CORE_EPOCHS_H_
#define TF_SLIDING_CC_CORE_EPOCHS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cc/core/iterator_path.h"
#include "cc/core/mutex.h"

namespace tf_sliding {

// Numbers the passes over a table. Thread-safe.
//
// A new pipeline starts after every epoch begun so far, and from there counts
// its own iterators. So its epochs, and what a checkpoint of it restores, do
// not depend on other pipelines that prefetch from the same table meanwhile.
//
// A stock `batch` drops its input at the end of a pass, so a checkpoint may
// hold nothing of ours. The count is then worked out from the path. That
// cannot be done under nested `repeat`s, whose lengths it does not give. There,
// the epochs after the first outer pass are always derived from the path.
class EpochCounter {
 public:
  // Counted epochs lie below this one, and derived epochs below twice as much.
  static constexpr int64_t kFirstDerived = int64_t{1} << 61;

  // Any object that lives as long as one pipeline, and identifies it.
  using Pipeline = std::weak_ptr<const void>;

  // What a checkpoint holds of a pipeline.
  struct Count {
    int64_t upcoming = 0;
    // The pipeline's first epoch. Without it, none is derived.
    std::optional<int64_t> first;
  };

  explicit EpochCounter(int64_t first = 0) : upcoming_(first) {}

  // The epoch for a new iterator of `pipeline`.
  int64_t Draw(const Pipeline& pipeline, const IteratorPath& path,
               bool restoring);

  // Keeps later pipelines from repeating `epoch`. Apart from `Draw`, because
  // `repeat(n)` makes one more iterator than it reads.
  void MarkRead(const Pipeline& pipeline, int64_t epoch);

  Count CountOf(const Pipeline& pipeline) const;

  // Makes `pipeline`, or a new one, go on from `count`.
  void Resume(const Pipeline& pipeline, const IteratorPath& path, Count count);

 private:
  struct Progress {
    Count count;
    // Restored, and as yet without any state of ours.
    bool lost_count = false;
    // Each use of the table in the pipeline, in order of appearance.
    std::vector<std::string> sites;
  };

  Progress& ProgressOf(const Pipeline& pipeline, bool restored)
      SLIDE_REQUIRES(mutex_);
  int64_t FirstEpochOfSavedPipeline() const SLIDE_REQUIRES(mutex_);

  mutable Mutex mutex_;
  int64_t upcoming_ SLIDE_GUARDED_BY(mutex_);
  // The first epoch of the pipeline that was last resumed, or else of the
  // earliest that came to a second pass.
  std::optional<int64_t> likely_first_ SLIDE_GUARDED_BY(mutex_);
  std::map<Pipeline, Progress, std::owner_less<Pipeline>> pipelines_
      SLIDE_GUARDED_BY(mutex_);
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_EPOCHS_H_
