#include "cc/kernels/stream/window_stream.h"

#include <algorithm>
#include <string>
#include <utility>

#include "tensorflow/core/framework/cancellation.h"
#include "tensorflow/core/platform/logging.h"

namespace tf_sliding {
namespace {

constexpr char kInputEndedKey[] = "input_ended";
constexpr char kFaultCodeKey[] = "fault.code";
constexpr char kFaultMessageKey[] = "fault.message";
constexpr char kNumShortKey[] = "short_runs.streak";
constexpr char kShortLongestKey[] = "short_runs.longest";
constexpr char kSeenLongKey[] = "short_runs.seen_long";

}  // namespace

WindowStream::WindowStream(const StreamPlan& plan,
                           std::shared_ptr<BufferPool> pool,
                           std::atomic<bool>* warned)
    : plan_(plan),
      warned_(warned),
      chunk_(plan),
      run_(plan),
      builder_(plan.batching, std::move(pool)) {}

Status WindowStream::Next(tensorflow::data::IteratorContext* ctx,
                          tensorflow::data::IteratorBase* input,
                          std::vector<Tensor>* element) {
  const Resources resources{ctx->allocator({}), ctx->runner(),
                            ctx->runner_threadpool_size()};
  tensorflow::CancellationManager* cancellation = ctx->cancellation_manager();
  while (builder_.wanted() > 0) {
    Status interruption;
    const int64_t ready = run_.ready();
    const bool collecting =
        plan_.collects_batch && !run_.ended() && ready < builder_.wanted();
    if (cancellation != nullptr && cancellation->IsCancelled()) {
      interruption =
          Status(absl::StatusCode::kCancelled, "Iterator was cancelled");
    } else if (ready > 0 && !collecting) {
      builder_.Expect(ready, input_ended_);
      interruption = run_.CopyWindows(resources, ready, builder_);
    } else if (run_.ended()) {
      if (input_ended_) break;
      interruption = std::exchange(fault_, OkStatus());
      run_.Reopen();
    } else {
      if (chunk_.remaining() == 0) Pull(ctx, input);
      if (chunk_.remaining() > 0) {
        Status fault = run_.Extend(resources.allocator, chunk_);
        if (run_.ended()) EndRun(std::move(fault));
      }
    }
    if (!interruption.ok()) {
      builder_.Discard();
      return interruption;
    }
  }
  return builder_.Finish(resources, element);
}

// Rows between windows are pulled like any other, and then not stored. `Skip`
// would neither poll for cancellation nor update a symbolic checkpoint.
void WindowStream::Pull(tensorflow::data::IteratorContext* ctx,
                        tensorflow::data::IteratorBase* input) {
  bool end_of_input = false;
  Status status = input->GetNext(ctx, &pulled_, &end_of_input);
  input_ended_ = status.ok() && end_of_input;
  if (status.ok() && !end_of_input) status = chunk_.Reset(&pulled_);
  if (status.ok() && !plan_.run_fields.empty() && chunk_.remaining() > 0) {
    status = plan_.run_fields.CheckShapes(chunk_.components());
    if (!status.ok()) chunk_.Advance(chunk_.remaining());
  }
  if (!status.ok() || input_ended_) EndRun(std::move(status));
}

void WindowStream::EndRun(Status fault) {
  run_.End();
  fault_ = std::move(fault);
  if (plan_.run_fields.keys.empty()) return;
  const int64_t span = plan_.rule.full.span();
  short_runs_.Record(run_.rows(), span);
  if (short_runs_.Suspicious(input_ended_) && !warned_->exchange(true)) {
    LOG(WARNING)
        << "tf_sliding: " << short_runs_.num_short() << " of the last "
        << short_runs_.num_recent() << " runs were shorter than the " << span
        << " rows that the selection spans; the longest had "
        << short_runs_.longest()
        << ". A run ends wherever `key` changes, so if rows of different "
           "keys take turns, group them first or use from_table.";
  }
}

Status WindowStream::Save(StateWriter& writer) const {
  TF_RETURN_IF_ERROR(writer.WriteHeader(plan_.arguments));
  for (const auto& [key, value] :
       std::initializer_list<std::pair<const char*, int64_t>>{
           {kInputEndedKey, input_ended_},
           {kFaultCodeKey, static_cast<int64_t>(fault_.code())},
           {kNumShortKey, short_runs_.num_short()},
           {kShortLongestKey, short_runs_.longest()},
           {kSeenLongKey, short_runs_.seen_long()}}) {
    TF_RETURN_IF_ERROR(writer.WriteInt(key, value));
  }
  TF_RETURN_IF_ERROR(writer.WriteText(kFaultMessageKey, fault_.message()));
  TF_RETURN_IF_ERROR(run_.Save(writer));
  return chunk_.Save(writer);
}

Status WindowStream::Restore(const StateReader& reader) {
  TF_RETURN_IF_ERROR(reader.CheckHeader(plan_.arguments));
  TF_RETURN_IF_ERROR(reader.ReadBool(kInputEndedKey, &input_ended_));
  TF_RETURN_IF_ERROR(run_.Restore(reader));
  if (input_ended_ && !run_.ended()) {
    return reader.Damaged(kInputEndedKey, "is true, but the run has not ended");
  }

  int64_t code;
  std::string message;
  const auto last_code =
      static_cast<int64_t>(absl::StatusCode::kUnauthenticated);
  TF_RETURN_IF_ERROR(reader.ReadInt(
      kFaultCodeKey, 0, run_.ended() && !input_ended_ ? last_code : 0, &code));
  TF_RETURN_IF_ERROR(reader.ReadText(kFaultMessageKey, &message));
  fault_ = Status(static_cast<absl::StatusCode>(code), message);

  int64_t num_short, longest;
  bool seen_long;
  TF_RETURN_IF_ERROR(
      reader.ReadInt(kNumShortKey, 0, ShortRuns::kRemembered, &num_short));
  TF_RETURN_IF_ERROR(reader.ReadInt(kShortLongestKey, 0, kMaxSpan, &longest));
  TF_RETURN_IF_ERROR(reader.ReadBool(kSeenLongKey, &seen_long));
  short_runs_ = ShortRuns(num_short, longest, seen_long);

  TF_RETURN_IF_ERROR(chunk_.Restore(reader));
  return chunk_.remaining() > 0
             ? plan_.run_fields.CheckShapes(chunk_.components())
             : OkStatus();
}

}  // namespace tf_sliding
