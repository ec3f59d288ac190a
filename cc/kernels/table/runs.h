#ifndef TF_SLIDING_CC_KERNELS_TABLE_RUNS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_RUNS_H_

#include <algorithm>
#include <optional>

#include "cc/core/geometry/window.h"
#include "cc/kernels/common/int_vector.h"

namespace tf_sliding {

// The runs of a table. They are not empty, and together hold every row.
class TableRuns {
 public:
  Status Parse(OpKernelContext* ctx, const Tensor& history);

  // For each run, the row after its last.
  absl::Span<const int64_t> ends() const { return ends_.values(); }
  int64_t num_rows() const { return ends().empty() ? 0 : ends().back(); }

  // The number of the run that holds `row`.
  int64_t RunOf(int64_t row) const {
    return std::upper_bound(ends().begin(), ends().end(), row) - ends().begin();
  }

  // Stands for the lookback in a checkpoint. Unset if there is none.
  std::optional<uint64_t> HistoryDigest() const;

  // Sets the run of each window to the one that holds its anchor, less the rows
  // that a lookback leaves out.
  void Enclose(absl::Span<Window> windows) const;

 private:
  // Returns `work(values)` for the values of `history_`, which has some.
  template <typename Work>
  void WithHistory(Work work) const;

  IntVector ends_;
  Tensor history_;  // Empty with no lookback.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_RUNS_H_
