#ifndef TF_SLIDING_CC_KERNELS_STREAM_RUN_NOTICES_H_
#define TF_SLIDING_CC_KERNELS_STREAM_RUN_NOTICES_H_

#include <atomic>

#include "cc/core/short_runs.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/stream/stream_plan.h"

namespace tf_sliding {

// Warns of keys that take turns in a way that loses windows.
class RunNotices {
 public:
  // `warned` makes the warning one for each dataset.
  RunNotices(const StreamPlan& plan, std::atomic<bool>* warned)
      : plan_(plan), warned_(warned) {}

  void RunEnded(int64_t rows, bool is_last);
  void KeyCameBack();

  Status Save(StateWriter& writer) const;
  Status Restore(const StateReader& reader);

 private:
  const StreamPlan& plan_;
  std::atomic<bool>* const warned_;
  ShortRuns short_runs_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_RUN_NOTICES_H_
