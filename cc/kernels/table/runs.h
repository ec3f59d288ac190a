#ifndef TF_SLIDING_CC_KERNELS_TABLE_RUNS_H_
#define TF_SLIDING_CC_KERNELS_TABLE_RUNS_H_

#include <algorithm>
#include <optional>

#include "cc/core/geometry/anchors.h"
#include "cc/core/geometry/window.h"
#include "cc/kernels/common/int_vector.h"

namespace tf_sliding {

// The runs of a table. They are not empty, and together hold every row.
class TableRuns {
 public:
  Status Parse(OpKernelContext* ctx, const Tensor& history) {
    constexpr char kRunEnds[] = "run_ends";
    SLIDE_TRY(IntVector::Parse(ctx, kRunEnds, &ends_));
    int64_t begin = 0;
    for (int64_t end : ends()) {
      if (end <= begin || end > kMaxRunRows) {
        return InvalidArgument(
            kRunEnds, " must increase from above 0 to at most ", kMaxRunRows,
            ", got ", end, " after ", begin, ".");
      }
      begin = end;
    }
    history_ = history;
    if (history.NumElements() == 0 || history.NumElements() == begin)
      return OkStatus();
    return InvalidArgument("history needs a number for each of ", begin,
                           " rows, got ", history.NumElements(), ".");
  }

  // For each run, the row after its last.
  absl::Span<const int64_t> ends() const { return ends_.values(); }
  int64_t num_rows() const { return ends().empty() ? 0 : ends().back(); }

  // The number of the run that holds `row`.
  int64_t RunOf(int64_t row) const {
    return std::upper_bound(ends().begin(), ends().end(), row) - ends().begin();
  }

  // Stands for the lookback in a checkpoint. Unset if there is none.
  std::optional<uint64_t> HistoryDigest() const {
    if (history_.NumElements() == 0) return std::nullopt;
    uint64_t digest = 0;
    WithHistory([&](const auto* history) {
      for (int64_t row = 0; row < num_rows(); ++row)
        digest = Digest({history[row]}, digest);
    });
    return digest;
  }

  // Sets the run of each window to the one that holds its anchor, less the rows
  // that a lookback leaves out.
  void Enclose(absl::Span<Window> windows) const {
    for (Window& window : windows) {
      const int64_t run = RunOf(window.anchor);
      window.run_begin = run == 0 ? 0 : ends()[run - 1];
      window.run_end = ends()[run];
    }
    if (history_.NumElements() == 0) return;
    WithHistory([&](const auto* history) {
      for (Window& window : windows) {
        window.expired = std::max<int64_t>(
            window.anchor - history[window.anchor] - window.run_begin, 0);
        window.run_begin += window.expired;
      }
    });
  }

 private:
  // Returns `work(values)` for the values of `history_`, which has some.
  template <typename Work>
  void WithHistory(Work work) const {
    switch (history_.dtype()) {
      case tensorflow::DT_UINT8:
        return work(history_.unaligned_flat<uint8_t>().data());
      case tensorflow::DT_UINT16:
        return work(history_.unaligned_flat<uint16_t>().data());
      default:
        return work(history_.unaligned_flat<uint32_t>().data());
    }
  }

  IntVector ends_;
  Tensor history_;  // Empty with no lookback.
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_TABLE_RUNS_H_
