#ifndef TF_SLIDING_CC_CORE_GEOMETRY_BOUNDARIES_H_
#define TF_SLIDING_CC_CORE_GEOMETRY_BOUNDARIES_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>

// Scans for the end of a run. Each scan returns the number of leading rows that
// continue the run.

namespace tf_sliding {

// Keys are compared by value, except that NaN is a key like any other.
template <typename T>
bool SameKey(const T& a, const T& b) {
  return a == b || (a != a && b != b);
}

// `key` and each of the `count` rows hold `width` values.
template <typename T>
int64_t CountSameKey(const T* key, const T* rows, int64_t count,
                     int64_t width) {
  if (width == 1) {
    const auto same = [key](const T& row) { return SameKey(*key, row); };
    return std::find_if_not(rows, rows + count, same) - rows;
  }
  for (int64_t i = 0; i < count; ++i, rows += width) {
    if (!std::equal(key, key + width, rows, SameKey<T>)) return i;
  }
  return count;
}

inline int64_t CountNotStarting(const bool* starts, int64_t count) {
  return std::find(starts, starts + count, true) - starts;
}

// The longest step of time within a run, for both kinds of time.
struct MaxGap {
  uint64_t integer;
  double real;

  static MaxGap FromInteger(int64_t gap) {
    return {static_cast<uint64_t>(gap), static_cast<double>(gap)};
  }
  static MaxGap FromReal(double gap) {
    const bool fits = gap >= 0 && gap < 0x1p64;
    return {fits ? static_cast<uint64_t>(gap) : UINT64_MAX, gap};
  }
};

// The step from `before` to the greater time `after`.
template <typename T>
auto Step(T before, T after) {
  if constexpr (std::numeric_limits<T>::is_integer) {
    // Unsigned, as the step between two int64 times may not fit one.
    return static_cast<uint64_t>(after) - static_cast<uint64_t>(before);
  } else {
    return static_cast<double>(after) - static_cast<double>(before);
  }
}

template <typename T>
double Magnitude(T a, T b) {
  return std::max(std::abs(static_cast<double>(a)),
                  std::abs(static_cast<double>(b)));
}

// How far rounding may move a step between floats of up to this magnitude: two
// units in their last place.
template <typename T>
double RoundingError(double magnitude) {
  using Limits = std::numeric_limits<T>;
  if (std::isinf(magnitude)) return 0;
  int exponent;
  std::frexp(magnitude, &exponent);
  return std::ldexp(
      2.0, std::max(exponent, int{Limits::min_exponent}) - Limits::digits);
}

// Whether the step from `before` to the greater time `after` ends a run.
template <typename T>
bool IsGap(T before, T after, MaxGap max_gap) {
  const auto step = Step(before, after);
  if constexpr (std::numeric_limits<T>::is_integer) {
    return step > max_gap.integer;
  } else {
    if (step <= max_gap.real) return false;
    // A missing row must not pass for rounding.
    const double error = RoundingError<T>(Magnitude(before, after));
    return step > max_gap.real + std::min(error, max_gap.real / 2);
  }
}

// Stops at a gap, and at a time that does not increase or, where ties are
// allowed, stay.
template <typename T>
int64_t CountInStep(T previous, const T* times, int64_t count, MaxGap max_gap,
                    bool allow_ties = false) {
  for (int64_t i = 0; i < count; previous = times[i++]) {
    if (allow_ties && times[i] == previous) continue;
    if (!(times[i] > previous) || IsGap(previous, times[i], max_gap)) return i;
  }
  return count;
}

// Compares the steps of a run with its first one.
class EqualSteps {
 public:
  // Stops at a step that differs, and passes over ties. No time decreases.
  template <typename T>
  int64_t Count(T previous, const T* times, int64_t count) {
    for (int64_t i = 0; i < count; previous = times[i++]) {
      const auto step = Step(previous, times[i]);
      auto& first = std::get<std::decay_t<decltype(step)>>(first_);
      if (step == first || times[i] == previous) continue;
      const double magnitude = Magnitude(previous, times[i]);
      if (first == 0) {
        first = step;
        magnitude_ = magnitude;
      } else if constexpr (std::numeric_limits<T>::is_integer) {
        return i;
      } else if (std::abs(step - first) >
                 RoundingError<T>(std::max(magnitude, magnitude_))) {
        return i;
      }
    }
    return count;
  }

  // `Length` is the type that `Step` gives for these times.
  template <typename Length>
  Length first() const {
    return std::get<Length>(first_);
  }

 private:
  std::tuple<uint64_t, double> first_;  // 0 until the run has a step.
  double magnitude_ = 0;                // Of the first step's times.
};

// The first of the rows `[first, anchor]` that is at most `lookback` older than
// the anchor. `time_at(row)` never decreases.
template <typename TimeAt>
int64_t FirstYoungRow(int64_t first, int64_t anchor, TimeAt time_at,
                      MaxGap lookback) {
  const auto now = time_at(anchor);
  for (int64_t young = anchor, row = first; first < young;
       row = first + (young - first) / 2) {
    const auto time = time_at(row);
    if (time != now && IsGap(time, now, lookback)) {
      first = row + 1;
    } else {
      young = row;
    }
  }
  return first;
}

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_GEOMETRY_BOUNDARIES_H_
