#ifndef TF_SLIDING_CC_KERNELS_STREAM_OPEN_RUN_H_
#define TF_SLIDING_CC_KERNELS_STREAM_OPEN_RUN_H_

#include <algorithm>
#include <cstring>
#include <vector>

#include "cc/core/geometry/anchors.h"
#include "cc/kernels/common/checkpoint.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/element/column_rows.h"
#include "cc/kernels/stream/input_chunk.h"
#include "cc/kernels/stream/lookback.h"
#include "cc/kernels/stream/row_store.h"
#include "cc/kernels/stream/run_scanner.h"
#include "cc/kernels/stream/shuffle_buffer.h"
#include "cc/kernels/stream/stream_plan.h"

namespace tf_sliding {

// One run, from its first row until its last window is handed on: the rows that
// its windows still need, the rule for where it ends, and its saved state.
// Not thread-safe.
class OpenRun {
 public:
  explicit OpenRun(const StreamPlan& plan)
      : plan_(plan),
        scanner_(plan.run_fields, /*compares_keys=*/plan.open_keys == 1),
        stores_(
            plan.selection.columns.size(),
            plan.open_keys > 1 ? RowStore(plan.rule.full.span()) : RowStore()),
        columns_(AsColumns(stores_)) {}

  OpenRun(const OpenRun&) = delete;
  OpenRun& operator=(const OpenRun&) = delete;

  int64_t rows() const { return progress_.rows; }
  bool ended() const { return progress_.ended; }
  // The number of further windows that no later row can change.
  int64_t ready() const { return progress_.Ready(plan_.rule); }
  const RunProgress& progress() const { return progress_; }

  // Takes up to `most` rows of `chunk`, which has some, and ends if the next
  // row does not continue the run. An error ends it too, and is due after its
  // windows.
  Status Extend(Allocator* allocator, InputChunk& chunk, int64_t most) {
    const int64_t offered = std::min(chunk.MaxRowsAtOnce(), most);
    int64_t count = offered;
    Status fault;
    if (!plan_.run_fields.empty()) {
      const int64_t begin = chunk.position();
      const bool first = rows() == 0;
      if (first) scanner_.StartRun(chunk.components(), begin);
      count = scanner_.Continue(chunk.components(), begin + first,
                                begin + offered, &fault) -
              begin;
    }
    Status stored =
        CatchOutOfMemory([&] { return StoreRows(allocator, chunk, count); });
    if (!stored.ok()) {
      // These rows are lost, as if the input had failed to give them.
      chunk.Advance(chunk.remaining());
      End();
      return stored;
    }
    progress_.rows += count;
    chunk.Advance(count);
    // Their windows come before those of other keys that the next row may end.
    if (plan_.open_keys > 1 && count > 0) return OkStatus();
    if (count < offered || (plan_.input_elements == InputElements::kRuns &&
                            chunk.remaining() == 0)) {
      End();
    }
    return fault;
  }

  // A shortcut for an input of single rows that nothing splits into runs. Takes
  // `row` if it is like the one before and fits beside it. Otherwise returns
  // false, and leaves it to `Extend`.
  bool Append(const std::vector<Tensor>& row) {
    if (rows() == 0 || rows() == kMaxRunRows ||
        row.size() != plan_.row_dtypes.size())
      return false;
    for (int i : plan_.used_components) {
      if (row[i].dtype() != plan_.row_dtypes[i]) return false;
    }
    for (size_t i = 0; i < stores_.size(); ++i) {
      const Column& column = plan_.selection.columns[i];
      const TensorShape* shape = stores_[i].AppendableShape(rows());
      if (shape == nullptr) return false;
      for (int component : column.components) {
        if (!Fits(row[component].shape(), column, *shape)) return false;
      }
      const auto values = [&](int component) {
        return BytesOf(row[component]);
      };
      const int first = column.components[0];
      const int64_t size = row[first].NumElements();
      if (!column.stacked()) {
        std::memcpy(stores_[i].room(), values(first),
                    size * ValueBytes(column.dtype));
      } else if (!column.Stack(values, size, stores_[i].room()).ok()) {
        return false;
      }
    }
    // Only now is it certain that every column takes the row.
    for (RowStore& store : stores_) store.Append();
    ++progress_.rows;
    return true;
  }

  void End() { progress_.ended = true; }

  // Adds up to `count` ready windows to `output`, and lets go of their rows.
  Status CopyWindows(const Resources& resources, int64_t count,
                     LookbackFilter& output) {
    count = std::min(
        {count, output.builder().wanted(), ElementBuilder::kMaxWindowsPerAdd});
    const Window first{NextAnchor(), 0, rows()};

    const Selection* selection = &plan_.selection;
    Selection short_selection;
    if (plan_.IsShort(first)) {
      SLIDE_TRY(plan_.ShortSelection(first, &short_selection));
      selection = &short_selection;
    }
    int64_t used = 0;
    const Status status =
        output.Add(resources, *selection, columns_,
                   WindowList::Spaced(first, plan_.rule.shift), count, &used);
    HandOn(used);
    return status;
  }

  // Leaves the ready windows, and their rows, to `buffer`.
  void MoveWindows(ShuffleBuffer& buffer) {
    const int64_t count = ready();
    if (count == 0) return;
    buffer.Add({NextAnchor(), 0, rows()}, count, stores_);
    HandOn(count);
  }

  // Becomes a new run with no rows, in the same memory.
  void Reopen() {
    progress_ = RunProgress();
    for (RowStore& store : stores_) store.Clear();
  }

  Status Save(StateWriter& writer) const {
    SLIDE_TRY(writer.WriteInt(kRunRowsKey, progress_.rows));
    SLIDE_TRY(writer.WriteInt(kRunWindowsKey, progress_.windows));
    SLIDE_TRY(writer.WriteInt(kRunEndedKey, progress_.ended));
    if (rows() > 0) SLIDE_TRY(scanner_.Save(plan_.row_dtypes, writer));
    for (size_t i = 0; i < stores_.size(); ++i) {
      SLIDE_TRY(stores_[i].Save(i, rows(), writer));
    }
    return OkStatus();
  }

  Status Restore(const StateReader& reader) {
    progress_ = RunProgress();
    SLIDE_TRY(reader.ReadBool(kRunEndedKey, &progress_.ended));
    SLIDE_TRY(reader.ReadInt(kRunRowsKey, 0, kMaxRunRows, &progress_.rows));
    SLIDE_TRY(reader.ReadInt(kRunWindowsKey, 0, ready(), &progress_.windows));
    if (rows() > 0) SLIDE_TRY(scanner_.Restore(plan_.row_dtypes, reader));
    for (size_t i = 0; i < stores_.size(); ++i) {
      const Column& column = plan_.selection.columns[i];
      SLIDE_TRY(column.is_static
                    ? stores_[i].Restore(i, column, {}, 0,
                                         std::min<int64_t>(rows(), 1), reader)
                    : stores_[i].Restore(i, column, plan_.demands[i],
                                         NextAnchor(), rows(), reader));
    }
    return OkStatus();
  }

 private:
  static constexpr char kRunRowsKey[] = "run.rows";
  static constexpr char kRunWindowsKey[] = "run.windows";
  static constexpr char kRunEndedKey[] = "run.ended";

  // Whether a field of `shape` goes into rows of `column` that have
  // `row_shape`.
  static bool Fits(const TensorShape& shape, const Column& column,
                   const TensorShape& row_shape) {
    const int dims = shape.dims();
    if (dims + column.stacked() != row_shape.dims()) return false;
    for (int axis = 0; axis < dims; ++axis) {
      if (shape.dim_size(axis) != row_shape.dim_size(axis)) return false;
    }
    return true;
  }

  int64_t NextAnchor() const { return plan_.rule.Anchor(progress_.windows); }
  void HandOn(int64_t windows) {
    progress_.windows += windows;
    const int64_t anchor = NextAnchor();
    for (size_t i = 0; i < stores_.size(); ++i) {
      if (plan_.selection.columns[i].is_static) continue;
      stores_[i].DropBelow(plan_.demands[i].FirstRow(anchor));
    }
  }

  Status StoreRows(Allocator* allocator, const InputChunk& chunk,
                   int64_t count) {
    if (count > kMaxRunRows - rows()) {
      return ResourceExhausted("A run may have at most ", kMaxRunRows,
                               " rows.");
    }
    const int64_t anchor = NextAnchor();
    for (size_t i = 0; i < stores_.size(); ++i) {
      const Column& column = plan_.selection.columns[i];
      if (column.is_static) {
        if (rows() > 0) continue;
        SLIDE_TRY(chunk.Store(allocator, column, 0, 1, 0, &stores_[i]));
        continue;
      }
      const RowDemand& demand = plan_.demands[i];
      const int64_t early =
          std::max<int64_t>(demand.FirstRow(anchor) - rows(), 0);
      if (early >= count) continue;
      // Small rows off the grid are packed anyway, to keep their block whole.
      if (demand.grid > 1 && demand.Unread(anchor, rows()) >= count &&
          chunk.IsLarge(column, chunk.position())) {
        continue;
      }
      SLIDE_TRY(chunk.Store(allocator, column, chunk.position() + early,
                            count - early, rows() + early, &stores_[i]));
    }
    return OkStatus();
  }

  const StreamPlan& plan_;
  RunProgress progress_;
  RunScanner scanner_;
  // For each column, the rows that the windows still to come may read.
  std::vector<RowStore> stores_;
  const std::vector<const ColumnRows*> columns_;  // Points into `stores_`.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_OPEN_RUN_H_
