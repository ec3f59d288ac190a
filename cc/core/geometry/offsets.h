#ifndef TF_SLIDING_CC_CORE_GEOMETRY_OFFSETS_H_
#define TF_SLIDING_CC_CORE_GEOMETRY_OFFSETS_H_

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace tf_sliding {

// The most rows that a window may span, its anchor included.
inline constexpr int64_t kMaxSpan = (int64_t{1} << 31) - 1;

// The offsets `first + j * stride` for `j < count`.
struct OffsetRange {
  int64_t first;
  int64_t count;
  int64_t stride;

  int64_t last() const { return first + (count - 1) * stride; }
};

// An interval of offsets, both ends included. By default, the anchor alone.
struct Reach {
  int64_t lowest = 0;
  int64_t highest = 0;

  void Include(Reach other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }
  int64_t span() const { return highest - lowest + 1; }
};

// A non-empty sequence of offsets. It is held as ranges, so that its memory
// does not depend on the size of the window.
class Offsets {
 public:
  // Empty unless there is a range, every count is positive, and the number of
  // offsets and their span are at most `kMaxSpan`. Within those limits, no
  // arithmetic on offsets overflows.
  static std::optional<Offsets> Make(std::vector<OffsetRange> ranges) {
    if (ranges.empty()) return std::nullopt;
    Offsets offsets;
    offsets.reach_ = {ranges.front().first, ranges.front().first};
    for (OffsetRange& range : ranges) {
      // A single offset takes no step, however large its stride.
      if (range.count == 1) range.stride = 1;
      if (range.count < 1 || range.count > kMaxSpan - offsets.size_ ||
          !WithinSpan(range.first) || !WithinSpan(range.stride) ||
          !WithinSpan(range.last())) {
        return std::nullopt;
      }
      offsets.size_ += range.count;
      offsets.reach_.Include({std::min(range.first, range.last()),
                              std::max(range.first, range.last())});
    }
    Reach with_anchor;
    with_anchor.Include(offsets.reach_);
    if (with_anchor.span() > kMaxSpan) return std::nullopt;
    offsets.ranges_ = std::move(ranges);
    return offsets;
  }

  const std::vector<OffsetRange>& ranges() const { return ranges_; }
  int64_t size() const { return size_; }
  Reach reach() const { return reach_; }

  // Whether the offsets name neighbouring rows, in order.
  bool consecutive() const {
    return ranges_.size() == 1 && ranges_.front().stride == 1;
  }

  // The greatest number that divides every offset's distance from `origin`,
  // or 0 if they all equal it.
  int64_t Grid(int64_t origin) const {
    int64_t grid = 0;
    for (const OffsetRange& range : ranges_) {
      grid = std::gcd(grid, range.first - origin);
      if (range.count > 1) grid = std::gcd(grid, range.stride);
    }
    return grid;
  }

  // The `count` offsets from position `begin` on, which must exist.
  Offsets Slice(int64_t begin, int64_t count) const {
    std::vector<OffsetRange> parts;
    for (const OffsetRange& range : ranges_) {
      const int64_t skipped = std::min(begin, range.count);
      const int64_t taken = std::min(count, range.count - skipped);
      if (taken > 0)
        parts.push_back(
            {range.first + skipped * range.stride, taken, range.stride});
      begin -= skipped;
      count -= taken;
    }
    return *Make(std::move(parts));
  }

 private:
  static bool WithinSpan(int64_t value) {
    return value >= -kMaxSpan && value <= kMaxSpan;
  }

  Offsets() = default;

  std::vector<OffsetRange> ranges_;
  int64_t size_ = 0;
  Reach reach_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_GEOMETRY_OFFSETS_H_
