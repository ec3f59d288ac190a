#ifndef TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_
#define TF_SLIDING_CC_KERNELS_STREAM_WINDOW_STREAM_H_

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cc/kernels/stream/run_source.h"
#include "cc/kernels/unpublished/sliced_input.h"
#include "tensorflow/core/framework/cancellation.h"

namespace tf_sliding {

// One pass over a stream. It reads rows into the runs of a `RunSource`, and
// moves their windows into the element: straight, or through a `ShuffleBuffer`.
// Not thread-safe.
class WindowStream {
 public:
  // `epochs` is needed only for a shuffle. `warned` is for `OpenKeys`.
  WindowStream(const StreamPlan& plan, std::shared_ptr<BufferPool> pool,
               EpochCounters* epochs, std::atomic<bool>* warned)
      : plan_(plan),
        appends_(plan.input_elements == InputElements::kRows &&
                 plan.run_fields.empty() && plan.shuffle_rows == 0),
        chunk_(plan),
        builder_(plan.batching, std::move(pool)),
        runs_(plan.open_keys > 1 ? MakeOpenKeys(plan, warned)
                                 : MakeSingleRun(plan)) {
    if (plan.shuffle_rows > 0) shuffle_.emplace(plan, *epochs);
  }

  // `input` is not used once it has ended. If `sliced` is not null, rows are
  // borrowed from it, and none is pulled.
  void Start(IteratorContext* ctx, const std::string& prefix,
             data::IteratorBase* input, std::shared_ptr<SlicedInput> sliced) {
    input_ = input;
    sliced_ = std::move(sliced);
    if (ctx->symbolic_checkpoint()) chunk_.PackLargeRows();
    if (shuffle_) shuffle_->epoch().Start(ctx, prefix);
  }

  // Leaves `element` empty at the end.
  Status Next(IteratorContext* ctx, std::vector<Tensor>* element) {
    const Resources resources{ctx->allocator({}), ctx->runner(),
                              ctx->runner_threadpool_size(), &team_};
    const Status status =
        CatchOutOfMemory([&] { return Fill(ctx, resources); });
    if (sliced_) sliced_->Advance(-chunk_.ReturnBorrowed());
    if (status.ok()) return builder_.Finish(resources, element);
    builder_.Discard();
    return status;
  }

  bool input_ended() const { return input_ended_; }

  // Between elements, no window is half built, so the builder has no state.
  Status Save(StateWriter& writer) const {
    SLIDE_TRY(writer.WriteHeader(plan_.format, plan_.arguments));
    SLIDE_TRY(writer.WriteInt(kInputEndedKey, input_ended_));
    SLIDE_TRY(
        writer.WriteInt(kFaultCodeKey, static_cast<int64_t>(fault_.code())));
    SLIDE_TRY(writer.WriteText(kFaultMessageKey, fault_.message()));
    SLIDE_TRY(runs_->Save(writer));
    if (shuffle_) SLIDE_TRY(shuffle_->Save(writer));
    return chunk_.Save(writer);
  }

  Status Restore(const StateReader& reader) {
    SLIDE_TRY(reader.CheckHeader(plan_.format, plan_.arguments));
    SLIDE_TRY(reader.ReadBool(kInputEndedKey, &input_ended_));
    SLIDE_TRY(runs_->Restore(reader));
    if (input_ended_ && !runs_->is_ending()) {
      return reader.Damaged(kInputEndedKey,
                            "is true, but the run has not ended");
    }
    if (shuffle_) SLIDE_TRY(shuffle_->Restore(reader));

    int64_t code = 0;
    std::string message;
    const auto last_code =
        static_cast<int64_t>(absl::StatusCode::kUnauthenticated);
    SLIDE_TRY(reader.ReadInt(
        kFaultCodeKey, 0, runs_->is_ending() && !input_ended_ ? last_code : 0,
        &code));
    SLIDE_TRY(reader.ReadText(kFaultMessageKey, &message));
    fault_ = Status(static_cast<absl::StatusCode>(code), message);

    SLIDE_TRY(chunk_.Restore(reader));
    return chunk_.remaining() > 0
               ? plan_.run_fields.CheckShapes(chunk_.components())
               : OkStatus();
  }

 private:
  static constexpr char kInputEndedKey[] = "input_ended";
  static constexpr char kFaultCodeKey[] = "fault.code";
  static constexpr char kFaultMessageKey[] = "fault.message";

  static bool IsCancelled(IteratorContext* ctx) {
    tensorflow::CancellationManager* manager = ctx->cancellation_manager();
    return manager != nullptr && manager->IsCancelled();
  }

  // Each turn does the first thing that is due, so all state is in the members.
  Status Fill(IteratorContext* ctx, const Resources& resources) {
    // A conversion reads the columns' own lists, which reading on would change.
    const bool may_overlap = !plan_.selection.Converts() &&
                             resources.threads > 1 && plan_.collects_batch &&
                             plan_.input_elements == InputElements::kRows &&
                             !sliced_ && !shuffle_;
    const int64_t head_start = may_overlap ? builder_.HeadStart() : 0;
    while (builder_.wanted() > 0) {
      if (IsCancelled(ctx))
        return absl::CancelledError("Iterator was cancelled");
      const OpenRun* run = runs_->current();
      if (head_start > 0 && run->ready() >= head_start) {
        SLIDE_TRY(CopyWhileReading(ctx, resources));
      } else if (HasWindowsDue(run)) {
        SLIDE_TRY(MoveWindows(resources));
      } else if (run ? !run->ended() : !runs_->is_ending()) {
        Read(ctx, resources.allocator);
      } else if (!runs_->CloseCurrent()) {
        // The end of the input, or an error, comes after all windows before it.
        if ((input_ended_ || !fault_.ok()) && shuffle_ && !shuffle_->empty()) {
          shuffle_->Seal();
          continue;
        }
        if (input_ended_) break;
        runs_->Reopen();
        SLIDE_TRY(std::exchange(fault_, OkStatus()));
      }
    }
    return OkStatus();
  }

  // Whether some windows should move on before more rows are read.
  bool HasWindowsDue(const OpenRun* run) const {
    // A run leaves its windows to a shuffle when it ends, or the buffer is
    // full.
    if (shuffle_)
      return shuffle_->sealed() || (run && run->ended() && run->ready() > 0);
    if (run == nullptr) return false;
    const bool waits = plan_.collects_batch && !run->ended();
    return run->ready() >= (waits ? builder_.wanted() : 1);
  }

  Status MoveWindows(const Resources& resources) {
    if (shuffle_ && shuffle_->sealed())
      return shuffle_->CopyWindows(resources, input_ended_, output_);
    OpenRun& run = *runs_->current();
    if (shuffle_) {
      run.MoveWindows(*shuffle_);
      return OkStatus();
    }
    builder_.Expect(run.ready(), input_ended_ && plan_.open_keys == 1);
    return run.CopyWindows(resources, run.ready(), output_);
  }

  // Helpers copy the ready windows, while this thread reads on. It reads only
  // the rows that this batch needs, so what is held between elements stays the
  // same.
  Status CopyWhileReading(IteratorContext* ctx, Resources resources) {
    const OpenRun& run = *runs_->current();
    Status reading;
    const SideWork side_work = [&] {
      if (!reading.ok() || run.ended() || run.ready() >= builder_.wanted() ||
          IsCancelled(ctx))
        return false;
      reading = CatchOutOfMemory([&] {
        Read(ctx, resources.allocator);
        return OkStatus();
      });
      return true;
    };
    resources.side_work = &side_work;
    SLIDE_TRY(MoveWindows(resources));
    return reading;
  }

  void Read(IteratorContext* ctx, Allocator* allocator) {
    if (chunk_.remaining() == 0) sliced_ ? Borrow() : Pull(ctx);
    if (chunk_.remaining() == 0) return;
    Status fault = Admit(allocator);
    if (runs_->is_ending() || !fault.ok()) EndRuns(std::move(fault));
  }

  // Rows between windows are pulled like any other, and then not stored. `Skip`
  // would neither poll for cancellation nor update a symbolic checkpoint.
  void Pull(IteratorContext* ctx) {
    bool end_of_input = false;
    Status status = CatchOutOfMemory(
        [&] { return input_->GetNext(ctx, &pulled_, &end_of_input); });
    input_ended_ = status.ok() && end_of_input;
    if (status.ok() && !end_of_input) {
      if (appends_ && runs_->current()->Append(pulled_)) return pulled_.clear();
      status = chunk_.Reset(&pulled_);
    }
    if (status.ok() && !plan_.run_fields.empty() && chunk_.remaining() > 0) {
      status = plan_.run_fields.CheckShapes(chunk_.components());
      if (!status.ok()) chunk_.Advance(chunk_.remaining());
    }
    if (!status.ok() || input_ended_) EndRuns(std::move(status));
  }

  // No more than this element needs, so that a checkpoint holds as few as if
  // they were pulled.
  void Borrow() {
    const int64_t next = sliced_->next_row();
    const int64_t wanted =
        shuffle_ ? shuffle_->room() : runs_->RowsLacking(builder_.wanted());
    const int64_t count = std::min(std::max<int64_t>(wanted, 1),
                                   sliced_->components()[0].num_rows() - next);
    if ((input_ended_ = count <= 0)) return EndRuns(OkStatus());
    chunk_.Borrow(sliced_->components(), next, count);
    sliced_->Advance(count);
  }

  // Lets the runs take some rows of the chunk, as `RunSource::Extend` does.
  Status Admit(Allocator* allocator) {
    if (!shuffle_) return runs_->Extend(allocator, chunk_, INT64_MAX);
    const int64_t room = shuffle_->room(), before = chunk_.remaining();
    // A full buffer has waited for this row. Had the input ended instead, its
    // padded last windows would belong among the others.
    if (room == 0) {
      runs_->MoveWindows(*shuffle_);
      shuffle_->Seal();
      return OkStatus();
    }
    const Status fault = runs_->Extend(allocator, chunk_, room);
    shuffle_->CountArrivals(std::min(before - chunk_.remaining(), room));
    return fault;
  }

  // Any error ends all runs, as it may stand for a lost row. Even a
  // cancellation may be that of one row's own work.
  void EndRuns(Status fault) {
    fault_ = std::move(fault);
    runs_->EndAll();
  }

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
