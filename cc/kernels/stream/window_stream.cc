#include "cc/kernels/stream/window_stream.h"

#include <string>
#include <utility>

#include "tensorflow/core/framework/cancellation.h"

namespace tf_sliding {
namespace {

constexpr char kInputEndedKey[] = "input_ended";
constexpr char kFaultCodeKey[] = "fault.code";
constexpr char kFaultMessageKey[] = "fault.message";

bool IsCancelled(tensorflow::data::IteratorContext* ctx) {
  tensorflow::CancellationManager* manager = ctx->cancellation_manager();
  return manager != nullptr && manager->IsCancelled();
}

}  // namespace

WindowStream::WindowStream(const StreamPlan& plan,
                           std::shared_ptr<BufferPool> pool,
                           EpochCounter* epochs, std::atomic<bool>* warned)
    : plan_(plan),
      appends_(plan.input_elements == InputElements::kRows &&
               plan.run_fields.empty() && plan.shuffle_rows == 0),
      chunk_(plan),
      run_(plan),
      notices_(plan, warned),
      builder_(plan.batching, std::move(pool)) {
  if (plan.open_keys > 1) keys_.emplace(plan);
  if (plan.shuffle_rows > 0) buffer_.emplace(plan, *epochs);
}

void WindowStream::Start(tensorflow::data::IteratorContext* ctx,
                         const std::string& prefix,
                         std::shared_ptr<SlicedInput> sliced) {
  sliced_ = std::move(sliced);
  if (ctx->symbolic_checkpoint()) chunk_.PackLargeRows();
  if (buffer_) buffer_->epoch().Start(ctx, Lineage::Parse(prefix));
}

Status WindowStream::Next(tensorflow::data::IteratorContext* ctx,
                          tensorflow::data::IteratorBase* input,
                          std::vector<Tensor>* element) {
  const Resources resources{ctx->allocator({}), ctx->runner(),
                            ctx->runner_threadpool_size(), &crew_};
  const Status status =
      CatchOutOfMemory([&] { return Fill(ctx, input, resources); });
  if (sliced_) sliced_->TakeBack(chunk_);
  if (status.ok()) return builder_.Finish(resources, element);
  builder_.Discard();
  return status;
}

// Each turn does the first thing that is due, so all state is in the members.
Status WindowStream::Fill(tensorflow::data::IteratorContext* ctx,
                          tensorflow::data::IteratorBase* input,
                          const Resources& resources) {
  const bool may_overlap = resources.threads > 1 && plan_.collects_batch &&
                           plan_.input_elements == InputElements::kRows &&
                           !sliced_ && !buffer_;
  const int64_t head_start = may_overlap ? builder_.HeadStart() : 0;
  while (builder_.wanted() > 0) {
    if (IsCancelled(ctx)) {
      return Status(absl::StatusCode::kCancelled, "Iterator was cancelled");
    }
    OpenRun& run = current();
    const int64_t ready = run.ready();
    const bool collecting =
        !run.ended() &&
        (buffer_ || (plan_.collects_batch && ready < builder_.wanted()));
    if (buffer_ && buffer_->sealed()) {
      TF_RETURN_IF_ERROR(
          buffer_->CopyWindows(resources, input_ended_, builder_));
    } else if (ready > 0 && !collecting && buffer_) {
      run.MoveWindows(*buffer_);
    } else if (head_start > 0 && ready >= head_start) {
      TF_RETURN_IF_ERROR(CopyWhileReading(ctx, input, resources));
    } else if (ready > 0 && !collecting) {
      builder_.Expect(ready, input_ended_ && !keys_);
      TF_RETURN_IF_ERROR(run.CopyWindows(resources, ready, builder_));
    } else if (!run.ended()) {
      Read(ctx, input, resources.allocator);
    } else if (&run != &run_) {
      CloseKey();
    } else if (buffer_ && !buffer_->empty() && (input_ended_ || !fault_.ok())) {
      buffer_->Seal();
    } else if (input_ended_) {
      break;
    } else {
      run_.Reopen();
      TF_RETURN_IF_ERROR(std::exchange(fault_, OkStatus()));
    }
  }
  return OkStatus();
}

// Helpers copy the ready windows, while this thread reads on. It reads only the
// rows that this batch needs, so what is held between elements stays the same.
Status WindowStream::CopyWhileReading(tensorflow::data::IteratorContext* ctx,
                                      tensorflow::data::IteratorBase* input,
                                      Resources resources) {
  Status reading;
  const Errand errand = [&] {
    if (!reading.ok() || run_.ended() || run_.ready() >= builder_.wanted() ||
        IsCancelled(ctx))
      return false;
    reading = CatchOutOfMemory([&] {
      Read(ctx, input, resources.allocator);
      return OkStatus();
    });
    return true;
  };
  resources.errand = &errand;
  builder_.Expect(run_.ready(), input_ended_);
  TF_RETURN_IF_ERROR(run_.CopyWindows(resources, run_.ready(), builder_));
  return reading;
}

void WindowStream::Read(tensorflow::data::IteratorContext* ctx,
                        tensorflow::data::IteratorBase* input,
                        Allocator* allocator) {
  if (chunk_.remaining() == 0) sliced_ ? Borrow() : Pull(ctx, input);
  if (chunk_.remaining() > 0) TakeRows(allocator);
}

// Rows between windows are pulled like any other, and then not stored. `Skip`
// would neither poll for cancellation nor update a symbolic checkpoint.
void WindowStream::Pull(tensorflow::data::IteratorContext* ctx,
                        tensorflow::data::IteratorBase* input) {
  bool end_of_input = false;
  Status status = CatchOutOfMemory(
      [&] { return input->GetNext(ctx, &pulled_, &end_of_input); });
  input_ended_ = status.ok() && end_of_input;
  if (status.ok() && !end_of_input) {
    if (appends_ && run_.Append(pulled_)) return pulled_.clear();
    status = chunk_.Reset(&pulled_);
  }
  if (status.ok() && !plan_.run_fields.empty() && chunk_.remaining() > 0) {
    status = plan_.run_fields.CheckShapes(chunk_.components());
    if (!status.ok()) chunk_.Advance(chunk_.remaining());
  }
  if (!status.ok() || input_ended_) EndRuns(std::move(status));
}

// No more than this element needs, so that a checkpoint holds as few as if they
// were pulled.
void WindowStream::Borrow() {
  const int64_t needed =
      buffer_ ? buffer_->room() : run_.RowsLacking(builder_.wanted());
  input_ended_ = !sliced_->Lend(std::max<int64_t>(needed, 1), chunk_);
  if (input_ended_) EndRuns(OkStatus());
}

void WindowStream::TakeRows(Allocator* allocator) {
  // A full buffer waits for one row more. If the input ends instead, its padded
  // last windows belong among the others.
  if (buffer_ && buffer_->room() == 0) {
    keys_ ? keys_->MoveWindows(*buffer_) : run_.MoveWindows(*buffer_);
    return buffer_->Seal();
  }
  const int64_t most = buffer_ ? buffer_->room() : INT64_MAX;
  const int64_t before = chunk_.remaining();
  Status fault = keys_ ? keys_->Extend(allocator, chunk_, most)
                       : run_.Extend(allocator, chunk_, most);
  if (buffer_)
    buffer_->CountArrivals(std::min(before - chunk_.remaining(), most));
  if (keys_ && keys_->has_lost_windows()) notices_.KeyCameBack();
  if (run_.ended() || !fault.ok()) EndRuns(std::move(fault));
}

void WindowStream::CloseKey() {
  const int64_t rows = keys_->current()->rows();
  keys_->CloseCurrent();
  notices_.RunEnded(rows, input_ended_ && keys_->empty());
  if (run_.ended()) keys_->EndLeastRecent();
}

void WindowStream::EndRuns(Status fault) {
  run_.End();
  fault_ = std::move(fault);
  if (keys_) return keys_->EndLeastRecent();
  notices_.RunEnded(run_.rows(), input_ended_);
}

Status WindowStream::Save(StateWriter& writer) const {
  TF_RETURN_IF_ERROR(writer.WriteHeader(plan_.format, plan_.arguments));
  TF_RETURN_IF_ERROR(writer.WriteInt(kInputEndedKey, input_ended_));
  TF_RETURN_IF_ERROR(
      writer.WriteInt(kFaultCodeKey, static_cast<int64_t>(fault_.code())));
  TF_RETURN_IF_ERROR(writer.WriteText(kFaultMessageKey, fault_.message()));
  TF_RETURN_IF_ERROR(notices_.Save(writer));
  TF_RETURN_IF_ERROR(run_.Save(writer));
  if (keys_) TF_RETURN_IF_ERROR(keys_->Save(writer));
  if (buffer_) TF_RETURN_IF_ERROR(buffer_->Save(writer));
  return chunk_.Save(writer);
}

Status WindowStream::Restore(const StateReader& reader) {
  TF_RETURN_IF_ERROR(reader.CheckHeader(plan_.format, plan_.arguments));
  TF_RETURN_IF_ERROR(reader.ReadBool(kInputEndedKey, &input_ended_));
  TF_RETURN_IF_ERROR(run_.Restore(reader));
  if (input_ended_ && !run_.ended()) {
    return reader.Damaged(kInputEndedKey, "is true, but the run has not ended");
  }
  if (keys_) TF_RETURN_IF_ERROR(keys_->Restore(reader));
  // The input is gone by then, so no run may go on.
  if (keys_ && run_.ended()) keys_->EndLeastRecent();
  if (buffer_) TF_RETURN_IF_ERROR(buffer_->Restore(reader));

  int64_t code;
  std::string message;
  const auto last_code =
      static_cast<int64_t>(absl::StatusCode::kUnauthenticated);
  TF_RETURN_IF_ERROR(reader.ReadInt(
      kFaultCodeKey, 0, run_.ended() && !input_ended_ ? last_code : 0, &code));
  TF_RETURN_IF_ERROR(reader.ReadText(kFaultMessageKey, &message));
  fault_ = Status(static_cast<absl::StatusCode>(code), message);
  TF_RETURN_IF_ERROR(notices_.Restore(reader));

  TF_RETURN_IF_ERROR(chunk_.Restore(reader));
  return chunk_.remaining() > 0
             ? plan_.run_fields.CheckShapes(chunk_.components())
             : OkStatus();
}

}  // namespace tf_sliding
