#include "cc/kernels/window_stream.h"

#include <algorithm>
#include <string>
#include <utility>

#include "tensorflow/core/framework/cancellation.h"
#include "tensorflow/core/platform/logging.h"

namespace tf_sliding {
namespace {

constexpr char kInputEndedKey[] = "input_ended";
constexpr char kRunRowsKey[] = "run.rows";
constexpr char kRunWindowsKey[] = "run.windows";
constexpr char kRunEndedKey[] = "run.ended";
constexpr char kFaultCodeKey[] = "fault.code";
constexpr char kFaultMessageKey[] = "fault.message";
constexpr char kShortStreakKey[] = "short_runs.streak";
constexpr char kShortLongestKey[] = "short_runs.longest";
constexpr char kSeenLongKey[] = "short_runs.seen_long";

std::string ColumnName(size_t column) {
  return absl::StrCat("column[", column, "]");
}

}  // namespace

WindowStream::WindowStream(const StreamPlan& plan,
                           std::shared_ptr<BufferPool> pool,
                           std::atomic<bool>* warned)
    : plan_(plan),
      warned_(warned),
      has_run_fields_(!plan.run_fields.Components().empty()),
      chunk_(plan),
      scanner_(plan.run_fields),
      stores_(plan.selection.columns.size()),
      builder_(plan.batching, std::move(pool)) {}

Status WindowStream::Next(tensorflow::data::IteratorContext* ctx,
                          tensorflow::data::IteratorBase* input,
                          std::vector<Tensor>* element) {
  const Resources resources{ctx->allocator({}), ctx->runner(),
                            ctx->runner_threadpool_size()};
  tensorflow::CancellationManager* cancellation = ctx->cancellation_manager();
  while (builder_.wanted() > 0) {
    Status interruption;
    const int64_t ready = run_.Ready(plan_.rule);
    const bool collecting =
        plan_.collects_batch && !run_.ended && ready < builder_.wanted();
    if (cancellation != nullptr && cancellation->IsCancelled()) {
      interruption =
          Status(absl::StatusCode::kCancelled, "Iterator was cancelled");
    } else if (ready > 0 && !collecting) {
      interruption = CopyReadyWindows(resources, ready);
    } else if (run_.ended) {
      if (input_ended_) break;
      interruption = std::exchange(fault_, OkStatus());
      StartRun();
    } else {
      if (chunk_.remaining() == 0) interruption = Pull(ctx, input);
      if (chunk_.remaining() > 0) ExtendRun(resources.allocator);
    }
    if (!interruption.ok()) {
      builder_.Discard();
      return interruption;
    }
  }
  return builder_.Finish(resources, element);
}

Status WindowStream::CopyReadyWindows(const Resources& resources,
                                      int64_t ready) {
  builder_.Expect(ready, input_ended_);
  windows_.resize(
      std::min({ready, builder_.wanted(), ElementBuilder::kMaxWindowsPerAdd}));
  const int64_t first = plan_.rule.Anchor(run_.windows);
  const int64_t shift = plan_.rule.shift;
  const int64_t rows = run_.rows;
  int64_t index = 0;
  for (Window& window : windows_) window = {first + shift * index++, 0, rows};

  const Selection* selection = &plan_.selection;
  Selection short_selection;
  if (plan_.IsShort(windows_.front())) {
    TF_RETURN_IF_ERROR(
        plan_.ShortSelection(windows_.front(), &short_selection));
    selection = &short_selection;
  }
  int64_t used;
  const Status status =
      builder_.Add(resources, *selection, stores_, windows_, &used);
  run_.windows += used;
  const int64_t anchor = plan_.rule.Anchor(run_.windows);
  for (size_t i = 0; i < stores_.size(); ++i) {
    stores_[i].DropBelow(plan_.demands[i].FirstRow(anchor));
  }
  return status;
}

// Rows between windows are pulled like any other, and then not stored. `Skip`
// would neither poll for cancellation nor update a symbolic checkpoint.
Status WindowStream::Pull(tensorflow::data::IteratorContext* ctx,
                          tensorflow::data::IteratorBase* input) {
  bool end_of_input = false;
  Status status = input->GetNext(ctx, &pulled_, &end_of_input);
  if (status.code() == absl::StatusCode::kCancelled) return status;
  input_ended_ = status.ok() && end_of_input;
  if (status.ok() && !end_of_input) status = chunk_.Reset(&pulled_);
  if (status.ok() && has_run_fields_ && chunk_.remaining() > 0) {
    status = scanner_.CheckShapes(chunk_.components());
    if (!status.ok()) chunk_.Advance(chunk_.remaining());
  }
  if (!status.ok() || input_ended_) EndRun(std::move(status));
  return OkStatus();
}

// Moves rows from the chunk to the run, and ends the run if it ends there.
void WindowStream::ExtendRun(Allocator* allocator) {
  const int64_t piece = chunk_.MaxPiece();
  int64_t count = piece;
  Status fault;
  if (has_run_fields_) {
    const int64_t begin = chunk_.position();
    const bool first = run_.rows == 0;
    if (first) scanner_.StartRun(chunk_.components(), begin);
    count = scanner_.Continue(chunk_.components(), begin + first, begin + piece,
                              &fault) -
            begin;
  }
  Status stored = CatchOutOfMemory([&] { return StoreRows(allocator, count); });
  if (!stored.ok()) {
    // These rows are lost, as if the input had failed to give them.
    chunk_.Advance(chunk_.remaining());
    return EndRun(std::move(stored));
  }
  run_.rows += count;
  chunk_.Advance(count);
  if (count < piece || (plan_.input_elements == InputElements::kRuns &&
                        chunk_.remaining() == 0)) {
    EndRun(std::move(fault));
  }
}

Status WindowStream::StoreRows(Allocator* allocator, int64_t count) {
  if (count > kMaxRunRows - run_.rows) {
    return ResourceExhausted("A run may have at most ", kMaxRunRows, " rows.");
  }
  const int64_t anchor = plan_.rule.Anchor(run_.windows);
  for (size_t i = 0; i < stores_.size(); ++i) {
    const Column& column = plan_.selection.columns[i];
    const RowDemand& demand = plan_.demands[i];
    const int64_t early =
        std::max<int64_t>(demand.FirstRow(anchor) - run_.rows, 0);
    if (early >= count) continue;
    // Small rows off the grid are packed anyway, to keep their block whole.
    if (demand.grid > 1 && demand.Unread(anchor, run_.rows) >= count &&
        chunk_.IsLarge(column, chunk_.position())) {
      continue;
    }
    TF_RETURN_IF_ERROR(chunk_.Store(allocator, column,
                                    chunk_.position() + early, count - early,
                                    run_.rows + early, &stores_[i]));
  }
  return OkStatus();
}

void WindowStream::EndRun(Status fault) {
  run_.ended = true;
  fault_ = std::move(fault);
  if (plan_.run_fields.keys.empty()) return;
  const int64_t span = plan_.rule.full.span();
  short_runs_.Record(run_.rows, span);
  if (short_runs_.Suspicious(input_ended_) && !warned_->exchange(true)) {
    LOG(WARNING)
        << "tf_sliding: " << short_runs_.streak
        << " runs in a row were shorter than the " << span
        << " rows that the selection spans; the longest had "
        << short_runs_.longest
        << ". A run ends wherever `key` changes, so if rows of different "
           "keys take turns, group them first or use from_table.";
  }
}

void WindowStream::StartRun() {
  run_ = RunProgress();
  for (RowStore& store : stores_) store.Clear();
}

Status WindowStream::Save(StateWriter& writer) const {
  TF_RETURN_IF_ERROR(writer.WriteHeader(plan_.arguments));
  for (const auto& [key, value] :
       std::initializer_list<std::pair<const char*, int64_t>>{
           {kInputEndedKey, input_ended_},
           {kRunRowsKey, run_.rows},
           {kRunWindowsKey, run_.windows},
           {kRunEndedKey, run_.ended},
           {kFaultCodeKey, static_cast<int64_t>(fault_.code())},
           {kShortStreakKey, short_runs_.streak},
           {kShortLongestKey, short_runs_.longest},
           {kSeenLongKey, short_runs_.seen_long}}) {
    TF_RETURN_IF_ERROR(writer.WriteInt(key, value));
  }
  TF_RETURN_IF_ERROR(writer.WriteText(kFaultMessageKey, fault_.message()));
  if (run_.rows > 0) TF_RETURN_IF_ERROR(scanner_.Save(writer));
  for (size_t i = 0; i < stores_.size(); ++i) {
    TF_RETURN_IF_ERROR(stores_[i].Save(ColumnName(i), run_.rows, writer));
  }
  return chunk_.Save(writer);
}

Status WindowStream::Restore(const StateReader& reader) {
  TF_RETURN_IF_ERROR(reader.CheckHeader(plan_.arguments));
  TF_RETURN_IF_ERROR(reader.ReadBool(kInputEndedKey, &input_ended_));
  TF_RETURN_IF_ERROR(reader.ReadBool(kRunEndedKey, &run_.ended));
  TF_RETURN_IF_ERROR(reader.ReadInt(kRunRowsKey, 0, kMaxRunRows, &run_.rows));
  run_.windows = 0;
  TF_RETURN_IF_ERROR(
      reader.ReadInt(kRunWindowsKey, 0, run_.Ready(plan_.rule), &run_.windows));
  if (input_ended_ && !run_.ended) {
    return reader.Damaged(kRunEndedKey, "is false, but the input has ended");
  }

  int64_t code;
  std::string message;
  const auto last_code =
      static_cast<int64_t>(absl::StatusCode::kUnauthenticated);
  TF_RETURN_IF_ERROR(reader.ReadInt(
      kFaultCodeKey, 0, run_.ended && !input_ended_ ? last_code : 0, &code));
  TF_RETURN_IF_ERROR(reader.ReadText(kFaultMessageKey, &message));
  fault_ = Status(static_cast<absl::StatusCode>(code), message);

  TF_RETURN_IF_ERROR(reader.ReadInt(
      kShortStreakKey, 0, ShortRuns::kSuspiciousStreak, &short_runs_.streak));
  TF_RETURN_IF_ERROR(
      reader.ReadInt(kShortLongestKey, 0, kMaxSpan, &short_runs_.longest));
  TF_RETURN_IF_ERROR(reader.ReadBool(kSeenLongKey, &short_runs_.seen_long));

  if (run_.rows > 0) {
    TF_RETURN_IF_ERROR(scanner_.Restore(plan_.row_dtypes, reader));
  }
  for (size_t i = 0; i < stores_.size(); ++i) {
    TF_RETURN_IF_ERROR(stores_[i].Restore(
        ColumnName(i), plan_.selection.columns[i].dtype, plan_.demands[i],
        plan_.rule.Anchor(run_.windows), run_.rows, reader));
  }
  TF_RETURN_IF_ERROR(chunk_.Restore(reader));
  return chunk_.remaining() > 0 ? scanner_.CheckShapes(chunk_.components())
                                : OkStatus();
}

}  // namespace tf_sliding
