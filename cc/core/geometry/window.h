#ifndef TF_SLIDING_CC_CORE_GEOMETRY_WINDOW_H_
#define TF_SLIDING_CC_CORE_GEOMETRY_WINDOW_H_

#include <algorithm>
#include <cstdint>

#include "cc/core/geometry/offsets.h"

namespace tf_sliding {

// The rows `first + j * stride` for `j < count`.
using RowRange = OffsetRange;

// An anchor row, and the run `[run_begin, run_end)` that holds it.
struct Window {
  // The rows of the run that lie within `reach` of the anchor.
  RowRange Rows(Reach reach) const {
    const int64_t first = std::max(anchor + reach.lowest, run_begin);
    return {first, std::min(anchor + reach.highest + 1, run_end) - first, 1};
  }

  int64_t anchor;
  int64_t run_begin;
  int64_t run_end;
  // Under a lookback, the rows before `run_begin` that are left out as too old.
  int64_t expired = 0;
};

// A view of some windows. Writing each one out would cost more than copying a
// small one does, so there are two shorter forms for windows that share a run.
class WindowList {
 public:
  WindowList(const Window* each) : each_(each) {}

  static WindowList Spaced(Window first, int64_t shift) {
    return {nullptr, first, shift};
  }

  // None of them may read a row outside `[0, run_end)`.
  static WindowList AtAnchors(const int64_t* anchors, int64_t run_end) {
    return {anchors, {0, 0, run_end}, 0};
  }

  // The rows from one anchor to the next if they are `Spaced`, and otherwise 0.
  int64_t shift() const { return shift_; }

  // Null unless they are `AtAnchors`.
  const int64_t* anchors() const { return anchors_; }

  // Returns `work(get)`, where `get(i)` is window `i`. A loop is best put
  // inside.
  template <typename Work>
  auto Visit(Work work) const {
    if (each_) return work([each = each_](int64_t i) { return each[i]; });
    if (anchors_) return work([*this](int64_t i) { return At(anchors_[i]); });
    return work([*this](int64_t i) { return At(first_.anchor + i * shift_); });
  }

  Window operator[](int64_t i) const {
    return Visit([i](auto get) { return get(i); });
  }

  // The windows from number `i` on, which must exist.
  WindowList From(int64_t i) const {
    if (each_) return each_ + i;
    return anchors_ ? WindowList(anchors_ + i, first_, 0)
                    : Spaced((*this)[i], shift_);
  }

 private:
  WindowList(const int64_t* anchors, Window first, int64_t shift)
      : anchors_(anchors), first_(first), shift_(shift) {}

  Window At(int64_t anchor) const {
    return {anchor, first_.run_begin, first_.run_end};
  }

  const Window* each_ = nullptr;
  const int64_t* anchors_ = nullptr;
  Window first_{};
  int64_t shift_ = 0;
};

// What stands for an offset outside the run.
enum class Pad { kNone, kEdge, kValue };

// The number of leading rows of `rows` that lie in `[begin, end)`, given that
// the first one does.
inline int64_t CountInside(RowRange rows, int64_t begin, int64_t end) {
  const int64_t last = rows.last();
  if (last >= begin && last < end) return rows.count;
  const int64_t limit = rows.stride > 0 ? end - 1 : begin;
  return (limit - rows.first) / rows.stride + 1;
}

// Splits the rows that `window` reads at `offsets` into stretches, in order.
// Calls `inside(rows)` for a stretch in the run, and `outside(edge, count)` for
// `count` offsets that lie beyond the run's first or last row, `edge`.
template <typename Inside, typename Outside>
void SplitAtEdges(const Offsets& offsets, const Window& window, Inside inside,
                  Outside outside) {
  for (RowRange rows : offsets.ranges()) {
    rows.first += window.anchor;
    while (rows.count > 0) {
      int64_t count;
      if (rows.first < window.run_begin) {
        count = CountInside(rows, INT64_MIN, window.run_begin);
        outside(window.run_begin, count);
      } else if (rows.first >= window.run_end) {
        count = CountInside(rows, window.run_end, INT64_MAX);
        outside(window.run_end - 1, count);
      } else {
        count = CountInside(rows, window.run_begin, window.run_end);
        inside(RowRange{rows.first, count, rows.stride});
      }
      rows.first += count * rows.stride;
      rows.count -= count;
    }
  }
}

// As `SplitAtEdges`, with padding applied: calls `read(rows)` for the rows to
// read, and `fill(count)` for offsets that no row stands for.
template <typename Read, typename Fill>
void VisitRows(const Offsets& offsets, Pad pad, const Window& window, Read read,
               Fill fill) {
  SplitAtEdges(offsets, window, read, [&](int64_t edge, int64_t count) {
    if (pad == Pad::kEdge) {
      read(RowRange{edge, count, 0});
    } else {
      fill(count);
    }
  });
}

// Writes, for each of `count` windows, whether each offset is inside the run.
inline void WriteMasks(const Offsets& offsets, WindowList windows,
                       int64_t count, bool* out) {
  for (int64_t i = 0; i < count; ++i) {
    SplitAtEdges(
        offsets, windows[i],
        [&](RowRange rows) { out = std::fill_n(out, rows.count, true); },
        [&](int64_t, int64_t n) { out = std::fill_n(out, n, false); });
  }
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_GEOMETRY_WINDOW_H_
