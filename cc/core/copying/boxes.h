#ifndef TF_SLIDING_CC_CORE_COPYING_BOXES_H_
#define TF_SLIDING_CC_CORE_COPYING_BOXES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cc/core/copying/copy.h"

namespace tf_sliding {

// One axis of a box of values. The strides are in bytes, and may be negative.
struct BoxAxis {
  int64_t extent;
  int64_t in_stride;
  int64_t out_stride;
};

// The most axes that a box may have, as NumPy 2 has it too.
inline constexpr int kMaxBoxAxes = 64;

// A box of values in an array with any strides, and where they go.
class Box {
 public:
  explicit Box(int64_t value_bytes) : span_bytes_(value_bytes) {}

  // Adds an axis outside those that it has. Axes that continue each other on
  // both sides become one.
  void AddOuter(BoxAxis axis) {
    if (axis.extent == 1) return;
    const BoxAxis inner =
        rank_ > 0 ? axes_[rank_ - 1] : BoxAxis{span_bytes_, 1, 1};
    if (axis.in_stride != inner.extent * inner.in_stride ||
        axis.out_stride != inner.extent * inner.out_stride) {
      axes_[rank_++] = axis;
    } else {
      (rank_ > 0 ? axes_[rank_ - 1].extent : span_bytes_) *= axis.extent;
    }
  }

  // Calls `copy(out, in, span_bytes, count, in_step)`, as for a copier, until
  // the box is done. `out` is an address or a position.
  template <typename Out, typename Copy>
  void ForEachLine(const std::byte* in, Out out, Copy&& copy) const {
    Visit(rank_, in, out, copy);
  }

 private:
  template <typename Out, typename Copy>
  void Visit(int rank, const std::byte* in, Out out, Copy& copy) const {
    if (rank == 0) return copy(out, in, span_bytes_, 1, span_bytes_);
    const BoxAxis axis = axes_[rank - 1];
    if (rank == 1 && axis.out_stride == span_bytes_)
      return copy(out, in, span_bytes_, axis.extent, axis.in_stride);
    for (int64_t i = 0; i < axis.extent; ++i)
      Visit(rank - 1, in + i * axis.in_stride, out + i * axis.out_stride, copy);
  }

  int64_t span_bytes_;  // Of the values that lie side by side in both.
  int rank_ = 0;
  BoxAxis axes_[kMaxBoxAxes];  // The innermost first.
};

// What lies outside an array: a value of the caller's, or what `np.pad` gives.
enum class Border { kValue, kEdge, kReflect };

// The indexes `first + i * step` of one axis, for `i` below `count`.
struct Stretch {
  int64_t first, step, count;
};

// So that no index of a padded array overflows.
inline constexpr int64_t kMaxPaddedExtent = int64_t{1} << 61;

// Returns what a padded axis holds from `index` on. `extent` is positive.
inline Stretch StretchAt(int64_t index, int64_t extent, Border border) {
  if (index >= 0 && index < extent) return {index, 1, extent - index};
  if (border != Border::kReflect || extent == 1)
    return index < 0 ? Stretch{0, 0, -index}
                     : Stretch{extent - 1, 0, INT64_MAX};
  const int64_t period = 2 * (extent - 1);
  const int64_t phase = (index % period + period) % period;
  if (phase < extent - 1) return {phase, 1, extent - phase};
  return {period - phase, -1, period - phase};
}

// One axis of a crop: `count` indexes from `first` on, which may lie outside
// the array's `extent`.
struct CropAxis {
  int64_t first, count, extent, in_stride;
  int64_t done;  // Scratch for `ForEachBox`, which begins and ends as 0.
};

// Cuts a crop into boxes, one if it lies inside the array. Calls `visit(box,
// in, out)` with the positions of each in the array and in the packed crop.
// Under `kValue`, it leaves out what lies outside.
template <typename Visit>
void ForEachBox(CropAxis* axes, int rank, int64_t value_bytes, Border border,
                Visit&& visit) {
  for (bool has_next = true; has_next;) {
    Box box(value_bytes);
    int64_t in = 0, out = 0, out_stride = value_bytes;
    bool is_read = true;
    has_next = false;
    for (int i = rank; i-- > 0; out_stride *= axes[i].count) {
      CropAxis& axis = axes[i];
      const Stretch next =
          StretchAt(axis.first + axis.done, axis.extent, border);
      const int64_t count = std::min(next.count, axis.count - axis.done);
      box.AddOuter({count, next.step * axis.in_stride, out_stride});
      in += next.first * axis.in_stride;
      out += axis.done * out_stride;
      is_read &= next.step != 0 || border != Border::kValue;
      // As in an odometer, an axis moves on when those inside it start again.
      if (has_next) continue;
      has_next = axis.done + count < axis.count;
      axis.done = has_next ? axis.done + count : 0;
    }
    if (is_read) visit(box, in, out);
  }
}

// Whether all values of an array lie in `[0, limit)`, if the first is at
// `position`. Its extents are positive.
inline bool LiesWithin(int64_t position, const int64_t* extents,
                       const int64_t* strides, int rank, int64_t value_bytes,
                       int64_t limit) {
  __int128_t lowest = position, highest = position;
  for (int i = 0; i < rank && lowest >= 0 && highest <= limit; ++i) {
    const __int128_t reach = __int128_t{extents[i] - 1} * strides[i];
    (reach < 0 ? lowest : highest) += reach;
  }
  return lowest >= 0 && highest + value_bytes <= limit;
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_COPYING_BOXES_H_
