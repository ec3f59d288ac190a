#ifndef TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_
#define TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "cc/kernels/stream/run_source.h"
#include "cc/kernels/unpublished/sliced_input.h"

namespace tf_sliding {

// One pass over a stream. It reads rows into the runs of a `RunSource`, and
// moves their windows into the element: straight, or through a `ShuffleBuffer`.
// Not thread-safe.
class WindowStream {
 public:
  // `epochs` is needed only for a shuffle. `warned` is for `OpenKeys`.
  WindowStream(const StreamPlan& plan, std::shared_ptr<BufferPool> pool,
               EpochCounters* epochs, std::atomic<bool>* warned);

  // `input` is not used once it has ended. If `sliced` is not null, rows are
  // borrowed from it, and none is pulled.
  void Start(IteratorContext* ctx, const std::string& prefix,
             data::IteratorBase* input, std::shared_ptr<SlicedInput> sliced);

  // Leaves `element` empty at the end.
  Status Next(IteratorContext* ctx, std::vector<Tensor>* element);

  bool input_ended() const { return input_ended_; }

  // Between elements, no window is half built, so the builder has no state.
  Status Save(StateWriter& writer) const;
  Status Restore(const StateReader& reader);

 private:
  Status Fill(IteratorContext* ctx, const Resources& resources);
  // Whether some windows should move on before more rows are read.
  bool HasWindowsDue(const OpenRun* run) const;
  Status MoveWindows(const Resources& resources);
  Status CopyWhileReading(IteratorContext* ctx, Resources resources);
  void Read(IteratorContext* ctx, Allocator* allocator);
  void Pull(IteratorContext* ctx);
  void Borrow();
  // Lets the runs take some rows of the chunk, as `RunSource::Extend` does.
  Status Admit(Allocator* allocator);

  // Any error ends all runs, as it may stand for a lost row. Even a
  // cancellation may be that of one row's own work.
  void EndRuns(Status fault);

  const StreamPlan& plan_;
  const bool appends_;  // Whether rows may take `OpenRun::Append`.
  data::IteratorBase* input_ = nullptr;
  std::shared_ptr<SlicedInput> sliced_;
  InputChunk chunk_;
  bool input_ended_ = false;
  // What ended the runs, to be returned after their last windows.
  Status fault_;
  ElementBuilder builder_;
  LookbackFilter output_{plan_, builder_};
  const std::unique_ptr<RunSource> runs_;
  std::optional<ShuffleBuffer> shuffle_;
  ThreadTeam team_;
  std::vector<Tensor> pulled_;  // Kept only for its memory.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_
