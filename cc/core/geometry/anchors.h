#ifndef TF_SLIDING_CC_CORE_GEOMETRY_ANCHORS_H_
#define TF_SLIDING_CC_CORE_GEOMETRY_ANCHORS_H_

#include <cstdint>

#include "cc/core/geometry/offsets.h"

namespace tf_sliding {

// The longest run. A row's number plus any offset still fits an int64.
inline constexpr int64_t kMaxRunRows = int64_t{1} << 62;

// Says which rows of a run are anchors. Rows count from 0 in each run.
struct AnchorRule {
  Reach required;  // The offsets that must lie inside the run.
  Reach full;      // Every offset, padded and masked ones too.
  int64_t shift = 1;

  // The row of anchor `index`, or `kMaxRunRows` if no run is that long.
  int64_t Anchor(int64_t index) const {
    int64_t distance;
    if (__builtin_mul_overflow(index, shift, &distance) ||
        distance > kMaxRunRows + required.lowest) {
      return kMaxRunRows;
    }
    return distance - required.lowest;
  }

  // The number of anchors below `row`.
  int64_t AnchorsBelow(int64_t row) const {
    const int64_t candidates = row + required.lowest;
    if (candidates <= 0) return 0;
    // Asked for each row of a stream, where a division would show.
    return shift == 1 ? candidates : (candidates - 1) / shift + 1;
  }

  // The number of windows in a whole run of `rows` rows.
  int64_t WindowsIn(int64_t rows) const {
    return AnchorsBelow(rows - required.highest);
  }
};

// The progress through a run whose rows are still arriving.
struct RunProgress {
  int64_t rows = 0;     // Rows that have arrived.
  int64_t windows = 0;  // Windows that have been handed on.
  bool ended = false;

  // The number of further windows that no later row can change. Until the run
  // ends, it is not known whether an offset beyond the last row is padding.
  int64_t Ready(const AnchorRule& rule) const {
    const int64_t settled = ended ? rule.WindowsIn(rows)
                                  : rule.AnchorsBelow(rows - rule.full.highest);
    return settled - windows;
  }

  // The rows that must still arrive for `count` further windows to be ready.
  int64_t RowsLacking(const AnchorRule& rule, int64_t count) const {
    const int64_t last = windows + std::min(count, kMaxRunRows) - 1;
    return rule.Anchor(last) + rule.full.highest + 1 - rows;
  }
};

// The rows of one column that windows read: from `lowest` rows after an anchor
// on, every `grid`th. The grid divides the shift, so it fits all later anchors.
struct RowDemand {
  int64_t lowest = 0;
  int64_t grid = 1;

  // No window from `anchor` on reads a row below this one.
  int64_t FirstRow(int64_t anchor) const { return anchor + lowest; }

  // How many rows from `row` on go unread by the windows from `anchor` on.
  int64_t Unread(int64_t anchor, int64_t row) const {
    const int64_t past_first = row - FirstRow(anchor);
    if (past_first <= 0) return -past_first;
    const int64_t off_grid = past_first % grid;
    return off_grid == 0 ? 0 : grid - off_grid;
  }
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_GEOMETRY_ANCHORS_H_
