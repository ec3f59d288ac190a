#ifndef TF_SLIDING_CC_CORE_COPYING_STITCH_H_
#define TF_SLIDING_CC_CORE_COPYING_STITCH_H_

#include <cstdint>

namespace tf_sliding {

// tf_sliding/_indexed/stitching/totals.py repeats these types.
enum class Reduce : int64_t { kSum, kMin, kMax, kNearest };
// Of the values, and then of their totals.
enum class StitchTypes : int64_t { kFloatDouble, kDouble, kInt64, kUint64 };

// The offsets `first + j * stride` for `j < count`, which have the indexes from
// `index` on.
struct IndexedRange {
  int64_t first;
  int64_t count;
  int64_t stride;
  int64_t index;
};

// A model's outputs for some windows, and the rows that they are combined into.
// Python fills this in, and has checked that all of it lies within its arrays.
struct StitchJob {
  Reduce reduce;
  StitchTypes types;

  // For each window: its anchor, and the rows `[begin, end)` that it may reach.
  int64_t num_windows;
  const int64_t* anchors;
  const int64_t* begins;
  const int64_t* ends;

  int64_t num_ranges;
  const IndexedRange* ranges;
  // For each index, a positive weight. Under `kNearest`, the highest wins.
  const double* weights;

  // Each row and each output is `width` values. A window has an output for each
  // index, or else one for all.
  int64_t width;
  int64_t outputs_per_window;
  const void* values;

  // For each row, what it has so far, and the total or the highest weight that
  // has reached it. Both begin as 0. Under `kSum`, `reached` may be null.
  void* totals;
  double* reached;
};

void Stitch(const StitchJob& job);

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPYING_STITCH_H_
