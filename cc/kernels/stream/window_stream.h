#ifndef TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_
#define TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "cc/kernels/shared/element_builder.h"
#include "cc/kernels/stream/input_chunk.h"
#include "cc/kernels/stream/open_keys.h"
#include "cc/kernels/stream/open_run.h"
#include "cc/kernels/stream/run_notices.h"
#include "cc/kernels/stream/shuffle_buffer.h"
#include "cc/kernels/stream/sliced_input.h"
#include "cc/kernels/stream/stream_plan.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_sliding {

// One pass over a stream. Rows move from the input chunk into an open run until
// windows are ready. Those go into an element, under a shuffle by way of the
// buffer. Not thread-safe.
class WindowStream {
 public:
  // `epochs` is needed only for a shuffle. `warned` is for `RunNotices`.
  WindowStream(const StreamPlan& plan, std::shared_ptr<BufferPool> pool,
               EpochCounter* epochs, std::atomic<bool>* warned);

  // If `sliced` is not null, rows are borrowed from it, and none is pulled.
  void Start(tensorflow::data::IteratorContext* ctx, const std::string& prefix,
             std::shared_ptr<SlicedInput> sliced);

  // Leaves `element` empty at the end. `input` is not used once it has ended.
  Status Next(tensorflow::data::IteratorContext* ctx,
              tensorflow::data::IteratorBase* input,
              std::vector<Tensor>* element);

  bool input_ended() const { return input_ended_; }

  // Between elements, no window is half built, so the builder has no state.
  Status Save(StateWriter& writer) const;
  Status Restore(const StateReader& reader);

 private:
  // The run that windows are due from.
  OpenRun& current() {
    OpenRun* keyed = keys_ ? keys_->current() : nullptr;
    return keyed ? *keyed : run_;
  }

  Status Fill(tensorflow::data::IteratorContext* ctx,
              tensorflow::data::IteratorBase* input,
              const Resources& resources);
  Status CopyWhileReading(tensorflow::data::IteratorContext* ctx,
                          tensorflow::data::IteratorBase* input,
                          Resources resources);
  void Read(tensorflow::data::IteratorContext* ctx,
            tensorflow::data::IteratorBase* input, Allocator* allocator);
  void Pull(tensorflow::data::IteratorContext* ctx,
            tensorflow::data::IteratorBase* input);
  void Borrow();
  void TakeRows(Allocator* allocator);
  void CloseKey();

  // Any error ends all runs, as it may stand for a lost row. Even a
  // cancellation may be that of one row's own work.
  void EndRuns(Status fault);

  const StreamPlan& plan_;
  const bool appends_;  // Whether rows may take `OpenRun::Append`.
  std::shared_ptr<SlicedInput> sliced_;
  InputChunk chunk_;
  bool input_ended_ = false;
  // With `keys_`, it has no rows, and ends when all of their runs are to.
  OpenRun run_;
  std::optional<OpenKeys> keys_;
  std::optional<ShuffleBuffer> buffer_;
  // What ended the runs, to be returned after their last windows.
  Status fault_;
  RunNotices notices_;
  ElementBuilder builder_;
  Crew crew_;
  std::vector<Tensor> pulled_;  // Kept only for its memory.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_
