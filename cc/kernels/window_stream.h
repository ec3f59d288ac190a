#ifndef TF_SLIDING_CC_KERNELS_WINDOW_STREAM_H_
#define TF_SLIDING_CC_KERNELS_WINDOW_STREAM_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "cc/core/anchors.h"
#include "cc/core/short_runs.h"
#include "cc/core/window.h"
#include "cc/kernels/buffer_pool.h"
#include "cc/kernels/checkpoint.h"
#include "cc/kernels/common.h"
#include "cc/kernels/element_builder.h"
#include "cc/kernels/input_chunk.h"
#include "cc/kernels/row_store.h"
#include "cc/kernels/run_scanner.h"
#include "cc/kernels/stream_plan.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_sliding {

// One pass of `SlideDataset` over its input, one run at a time. Rows move from
// the input chunk into the stores until windows are ready, and from there into
// an element. Not thread-safe.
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
  Status CopyReadyWindows(const Resources& resources, int64_t ready);
  // Fails only on cancellation. Any other error ends the run.
  Status Pull(tensorflow::data::IteratorContext* ctx,
              tensorflow::data::IteratorBase* input);
  void ExtendRun(Allocator* allocator);
  Status StoreRows(Allocator* allocator, int64_t count);
  void EndRun(Status fault);
  void StartRun();

  const StreamPlan& plan_;
  std::atomic<bool>* const warned_;
  const bool has_run_fields_;

  InputChunk chunk_;
  bool input_ended_ = false;

  RunProgress run_;
  RunScanner scanner_;
  // For each column, the run's rows that the windows still to come may read.
  std::vector<RowStore> stores_;
  // What ended the run, to be returned after the run's last windows.
  Status fault_;
  ShortRuns short_runs_;

  ElementBuilder builder_;
  // Kept only for their memory.
  std::vector<Tensor> pulled_;
  std::vector<Window> windows_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_WINDOW_STREAM_H_
