#ifndef TF_SLIDING_CC_KERNELS_STREAM_OPEN_RUN_H_
#define TF_SLIDING_CC_KERNELS_STREAM_OPEN_RUN_H_

#include <vector>

#include "cc/core/geometry/anchors.h"
#include "cc/kernels/common/checkpoint.h"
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
  explicit OpenRun(const StreamPlan& plan);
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
  Status Extend(Allocator* allocator, InputChunk& chunk, int64_t most);
  // A shortcut for an input of single rows that nothing splits into runs. Takes
  // `row` if it is like the one before and fits beside it. Otherwise returns
  // false, and leaves it to `Extend`.
  bool Append(const std::vector<Tensor>& row);
  void End() { progress_.ended = true; }

  // Adds up to `count` ready windows to `output`, and lets go of their rows.
  Status CopyWindows(const Resources& resources, int64_t count,
                     LookbackFilter& output);

  // Leaves the ready windows, and their rows, to `buffer`.
  void MoveWindows(ShuffleBuffer& buffer);

  // Becomes a new run with no rows, in the same memory.
  void Reopen();

  Status Save(StateWriter& writer) const;
  Status Restore(const StateReader& reader);

 private:
  int64_t NextAnchor() const { return plan_.rule.Anchor(progress_.windows); }
  void HandOn(int64_t windows);
  Status StoreRows(Allocator* allocator, const InputChunk& chunk,
                   int64_t count);

  const StreamPlan& plan_;
  RunProgress progress_;
  RunScanner scanner_;
  // For each column, the rows that the windows still to come may read.
  std::vector<RowStore> stores_;
  const std::vector<const ColumnRows*> columns_;  // Points into `stores_`.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_OPEN_RUN_H_
