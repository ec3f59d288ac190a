#include "cc/core/geometry/grid.h"

#include <algorithm>

namespace tf_sliding {

int64_t PatchGrid::CountPositions(GridAxis axis, int64_t extent) const {
  const int64_t last = extent - axis.size;
  if (last < 0) return pads_ && extent > 0;
  const int64_t count = last / axis.shift + 1;
  if (cover_ == Cover::kNone || last % axis.shift == 0) return count;
  // Every corner lies inside the item.
  return count + (cover_ != Cover::kPad || count <= (extent - 1) / axis.shift);
}

bool PatchGrid::AddItem(const int64_t* extents, int64_t most) {
  __int128_t patches = 1;
  for (int i = 0; i < rank(); ++i) {
    extents_.push_back(extents[i]);
    counts_.push_back(CountPositions(axes_[i], extents[i]));
    // A later axis may yet have no position.
    patches = std::min(patches * counts_.back(), __int128_t{most} + 1);
  }
  if (size() + patches > most) return false;
  ends_.push_back(size() + static_cast<int64_t>(patches));
  return true;
}

int64_t PatchGrid::Locate(int64_t patch, int64_t* corner) const {
  const int64_t item =
      std::upper_bound(ends_.begin(), ends_.end(), patch) - ends_.begin();
  if (item > 0) patch -= ends_[item - 1];
  for (int i = rank(); i-- > 0;) {
    const int64_t count = counts_[item * rank() + i];
    const int64_t index = patch % count;
    const int64_t last = std::max<int64_t>(extent(item, i) - axes_[i].size, 0);
    const bool is_moved = cover_ == Cover::kLastCorner && index == count - 1;
    corner[i] = is_moved ? last : index * axes_[i].shift;
    patch /= count;
  }
  return item;
}

}  // namespace tf_sliding
