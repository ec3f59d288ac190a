#include "cc/core/geometry/offsets.h"

#include <numeric>
#include <utility>

namespace tf_sliding {
namespace {

bool WithinSpan(int64_t value) {
  return value >= -kMaxSpan && value <= kMaxSpan;
}

}  // namespace

std::optional<Offsets> Offsets::Make(std::vector<OffsetRange> ranges) {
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

Offsets Offsets::Slice(int64_t begin, int64_t count) const {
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

int64_t Offsets::Grid(int64_t origin) const {
  int64_t grid = 0;
  for (const OffsetRange& range : ranges_) {
    grid = std::gcd(grid, range.first - origin);
    if (range.count > 1) grid = std::gcd(grid, range.stride);
  }
  return grid;
}

}  // namespace tf_sliding
