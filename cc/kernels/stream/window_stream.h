#ifndef TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_
#define TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "cc/core/short_runs.h"
#include "cc/kernels/shared/buffer_pool.h"
#include "cc/kernels/shared/checkpoint.h"
#include "cc/kernels/shared/common.h"
#include "cc/kernels/shared/element_builder.h"
#include "cc/kernels/stream/input_chunk.h"
#include "cc/kernels/stream/open_run.h"
#include "cc/kernels/stream/stream_plan.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_sliding {

// One pass of `SlideDataset` over its input, one run at a time. Rows move from
// the input chunk into the open run until windows are ready, and from there
// into an element. Not thread-safe.
class WindowStream {
 public:
  // `warned` makes the warning about short runs one per dataset.
  WindowStream(const StreamPlan& plan, std::shared_ptr<BufferPool> pool,
               std::atomic<bool>* warned);

  // Leaves `element` empty at the end. `input` is not used once it has ended.
  Status Next(tensorflow::data::IteratorContext* ctx,
              tensorflow::data::IteratorBase* input,
              std::vector<Tensor>* element);

  bool input_ended() const { return input_ended_; }

  // Between elements, no window is half built, so the builder has no state.
  Status Save(StateWriter& writer) const;
  Status Restore(const StateReader& reader);

 private:
  // Any error ends the run, as it may stand for a lost row. Even a cancellation
  // may be that of one row's own work.
  void Pull(tensorflow::data::IteratorContext* ctx,
            tensorflow::data::IteratorBase* input);
  void EndRun(Status fault);

  const StreamPlan& plan_;
  std::atomic<bool>* const warned_;

  InputChunk chunk_;
  bool input_ended_ = false;

  OpenRun run_;
  // What ended the run, to be returned after the run's last windows.
  Status fault_;
  ShortRuns short_runs_;

  ElementBuilder builder_;
  std::vector<Tensor> pulled_;  // Kept only for its memory.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_
