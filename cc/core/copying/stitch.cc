#include "cc/core/copying/stitch.h"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "cc/core/geometry/window.h"
#include "cc/core/platform.h"

namespace tf_sliding {
namespace {

// Combines one value into `total`, which `reached` describes as it was before.
template <Reduce kReduce, typename Total>
SLIDE_INLINE void Combine(Total value, double weight, double reached,
                          Total& total) {
  if constexpr (kReduce == Reduce::kNearest) {
    if (weight > reached) total = value;
  } else if constexpr (kReduce != Reduce::kSum) {
    const bool wins = kReduce == Reduce::kMin ? value < total : value > total;
    // A NaN spreads, as no later value wins over it.
    if (reached == 0 || wins || value != value) total = value;
  } else if constexpr (std::is_integral_v<Total>) {
    // Unsigned, so that it wraps around as in NumPy. Weights make floats.
    total = static_cast<uint64_t>(total) + static_cast<uint64_t>(value);
  } else {
    total += weight * value;
  }
}

// Combines `count` outputs, which lie `step` values apart, into as many rows.
template <Reduce kReduce, typename Value, typename Total>
SLIDE_INLINE void CombineRows(const Value* __restrict values, int64_t step,
                              const double* __restrict weights, int64_t count,
                              int64_t stride, int64_t width,
                              Total* __restrict totals,
                              double* __restrict reached) {
  for (int64_t j = 0; j < count; ++j) {
    const double before = reached ? reached[j * stride] : 0;
    for (int64_t k = 0; k < width; ++k) {
      Combine<kReduce, Total>(values[j * step + k], weights[j], before,
                              totals[j * stride * width + k]);
    }
    if (!reached) continue;
    reached[j * stride] = kReduce == Reduce::kNearest
                              ? std::max(before, weights[j])
                              : before + weights[j];
  }
}

// Combines the outputs of window `i` at one range of offsets. The next range
// begins `ahead` rows later.
template <Reduce kReduce, typename Value, typename Total>
SLIDE_INLINE void StitchRange(const StitchJob& job, int64_t i,
                              const IndexedRange range, int64_t ahead) {
  const int64_t begin = job.begins[i], end = job.ends[i];
  RowRange rows{job.anchors[i] + range.first, range.count, range.stride};
  int64_t skipped = 0;
  if (rows.first < begin) skipped = CountInside(rows, INT64_MIN, begin);
  if (rows.first >= end) skipped = CountInside(rows, end, INT64_MAX);
  rows = {rows.first + skipped * rows.stride, rows.count - skipped,
          rows.stride};
  if (rows.count == 0 || rows.first < begin || rows.first >= end) return;
  const int64_t count = CountInside(rows, begin, end);
  const int64_t index = range.index + skipped;
  const int64_t width = job.width;
  const int64_t step = job.outputs_per_window > 1 ? width : 0;
  const Value* values = static_cast<const Value*>(job.values) +
                        i * job.outputs_per_window * width + index * step;
  Total* totals = static_cast<Total*>(job.totals) + rows.first * width;
  double* reached = job.reached ? job.reached + rows.first : nullptr;
  // With constants, the usual case is vectorised.
  if (step == 1 && rows.stride == 1) {
    // Several windows take turns, which the processor does not foresee.
    __builtin_prefetch(values + 4 * count);
    __builtin_prefetch(values + 4 * count + count / 2);
    // A patch's next line lies far from this one, often on another page.
    for (int64_t j = ahead;
         ahead > count && j - ahead < count && j < end - rows.first; j += 8) {
      __builtin_prefetch(totals + j);
      if (reached) __builtin_prefetch(reached + j);
    }
    CombineRows<kReduce>(values, 1, job.weights + index, count, 1, 1, totals,
                         reached);
  } else {
    CombineRows<kReduce>(values, step, job.weights + index, count, rows.stride,
                         width, totals, reached);
  }
}

// Adds each window's one output to the rows of a range, which are consecutive
// and have equal weights, in a time that does not grow with their number.
// Windows that share a row form a group. Before that row, a row gets those that
// have begun, and after it those that have not ended. Nothing is subtracted, so
// a NaN or a large value does not reach other rows.
template <typename Value, typename Total>
void AddToLongRange(const StitchJob& job, const IndexedRange range) {
  const auto end = [&](int64_t i) {
    return std::min(job.anchors[i] + range.first + range.count, job.ends[i]);
  };
  const auto begin = [&](int64_t i) {
    return std::max(job.anchors[i] + range.first, job.begins[i]);
  };
  const double weight = job.weights[range.index];
  std::vector<Total> sum(job.width);
  double sum_weight = 0;
  const auto add = [&](int64_t i, bool is_first, int64_t from, int64_t to) {
    if (is_first) std::fill(sum.begin(), sum.end(), sum_weight = 0);
    CombineRows<Reduce::kSum>(
        static_cast<const Value*>(job.values) + i * job.width, 0, &weight, 1, 1,
        job.width, sum.data(), &sum_weight);
    for (int64_t row = from; row < to; ++row) {
      Total* totals = static_cast<Total*>(job.totals) + row * job.width;
      for (int64_t k = 0; k < job.width; ++k)
        Combine<Reduce::kSum>(sum[k], 1, 0, totals[k]);
      if (job.reached) job.reached[row] += sum_weight;
    }
  };
  for (int64_t first = 0, last = 0; first < job.num_windows; first = ++last) {
    const int64_t shared = end(first);
    while (last + 1 < job.num_windows && begin(last + 1) < shared) ++last;
    for (int64_t i = first; i <= last; ++i)
      add(i, i == first, begin(i), i < last ? begin(i + 1) : shared);
    for (int64_t i = last; i > first; --i)
      add(i, i == last, end(i - 1), end(i));
  }
}

template <Reduce kReduce, typename Value, typename Total>
SLIDE_INLINE void StitchAs(const StitchJob job) {
  const auto is_even = [&](const IndexedRange& range) {
    const double* weights = job.weights + range.index;
    return range.stride == 1 &&
           std::equal(weights + 1, weights + range.count, weights);
  };
  if (kReduce == Reduce::kSum && job.outputs_per_window == 1 &&
      std::all_of(job.ranges, job.ranges + job.num_ranges, is_even)) {
    for (int64_t r = 0; r < job.num_ranges; ++r)
      AddToLongRange<Value, Total>(job, job.ranges[r]);
    return;
  }
  // Neighbouring patches share lines of the result, which are still in the
  // cache if they take turns. But a tie must go to the earlier window.
  constexpr int64_t kTogether = kReduce == Reduce::kNearest ? 1 : 16;
  for (int64_t first = 0; first < job.num_windows; first += kTogether) {
    const int64_t end = std::min(first + kTogether, job.num_windows);
    for (int64_t r = 0; r < job.num_ranges; ++r) {
      const IndexedRange range = job.ranges[r];
      const int64_t ahead =
          job.ranges[std::min(r + 1, job.num_ranges - 1)].first - range.first;
      for (int64_t i = first; i < end; ++i)
        StitchRange<kReduce, Value, Total>(job, i, range, ahead);
    }
  }
}

template <typename Value, typename Total>
SLIDE_INLINE void StitchTypesAs(const StitchJob& job) {
  switch (job.reduce) {
    case Reduce::kSum:
      return StitchAs<Reduce::kSum, Value, Total>(job);
    case Reduce::kMin:
      return StitchAs<Reduce::kMin, Value, Total>(job);
    case Reduce::kMax:
      return StitchAs<Reduce::kMax, Value, Total>(job);
    case Reduce::kNearest:
      return StitchAs<Reduce::kNearest, Value, Total>(job);
  }
}

// Most models give floats.
SLIDE_AVX2 void StitchFloats32(const StitchJob& job) {
  StitchTypesAs<float, double>(job);
}

}  // namespace

void Stitch(const StitchJob& job) {
  switch (job.types) {
    case StitchTypes::kFloatDouble:
      if (WidestVector() != VectorBytes::k16) return StitchFloats32(job);
      return StitchTypesAs<float, double>(job);
    case StitchTypes::kDouble:
      return StitchTypesAs<double, double>(job);
    case StitchTypes::kInt64:
      return StitchTypesAs<int64_t, int64_t>(job);
    case StitchTypes::kUint64:
      return StitchTypesAs<uint64_t, uint64_t>(job);
  }
}

}  // namespace tf_sliding
