#ifndef TF_SLIDING_CC_KERNELS_STREAM_LOOKBACK_H_
#define TF_SLIDING_CC_KERNELS_STREAM_LOOKBACK_H_

#include <utility>
#include <vector>

#include "cc/core/geometry/boundaries.h"
#include "cc/kernels/common/values.h"
#include "cc/kernels/element/element_builder.h"
#include "cc/kernels/stream/stream_plan.h"

namespace tf_sliding {

// Stands between a stream's windows and the builder. Under a `lookback`, it has
// each window's run begin at the oldest row that is young enough, and drops the
// windows that cannot do without an older one. Not thread-safe.
class LookbackFilter {
 public:
  LookbackFilter(const StreamPlan& plan, ElementBuilder& builder)
      : plan_(plan), builder_(builder) {}

  ElementBuilder& builder() { return builder_; }

  // As `ElementBuilder::Add`. A dropped window counts as used.
  Status Add(const Resources& resources, const Selection& selection,
             Columns columns, WindowList windows, int64_t count,
             int64_t* used) {
    if (!plan_.lookback)
      return builder_.Add(resources, selection, columns, windows, count, used);
    *used = count;
    Status status;
    WithRealType(selection.columns.back().dtype, [&](auto zero) {
      status = Filter<decltype(zero)>(columns.back()->blocks(), windows, count);
    });
    if (!status.ok() || kept_.empty()) return status;
    int64_t added = 0;
    // The times are no read's, and whatever their shapes, they must not matter.
    status =
        builder_.Add(resources, selection, columns.first(columns.size() - 1),
                     kept_.data(), kept_.size(), &added);
    if (!status.ok()) *used = indexes_[added - 1] + 1;
    return status;
  }

 private:
  template <typename Time>
  Status Filter(BlockFinder times, WindowList windows, int64_t count) {
    bool complete = true;
    const auto time_at = [&](int64_t row) {
      const Block* block = times.Find(row);
      complete &= block != nullptr;
      return block ? reinterpret_cast<const Time*>(
                         block->data)[row - block->first_row]
                   : Time();
    };
    kept_.clear();
    indexes_.clear();
    for (int64_t i = 0; i < count; ++i) {
      Window window = windows[i];
      const int64_t first = window.Rows(plan_.rule.full).first;
      const int64_t young =
          FirstYoungRow(first, window.anchor, time_at, *plan_.lookback);
      if (!complete) return MissingRow(window.anchor);
      if (window.anchor + plan_.rule.required.lowest < young) continue;
      window.expired = young - std::exchange(window.run_begin, young);
      kept_.push_back(window);
      indexes_.push_back(i);
    }
    return OkStatus();
  }

  const StreamPlan& plan_;
  ElementBuilder& builder_;
  // The windows that are kept, and the index of each among those offered.
  std::vector<Window> kept_;
  std::vector<int64_t> indexes_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_KERNELS_STREAM_LOOKBACK_H_
